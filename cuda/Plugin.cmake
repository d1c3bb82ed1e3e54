if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # The code for 8.6 also runs on 8.7 and 8.9. Later GPUs compile the PTX of 9.0.
  set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;86-real;90" CACHE STRING "GPUs to compile for")
endif()
enable_language(CUDA)
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # These do not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)  # Named below, so that programs outside this folder link it too.
message(STATUS "Building the CUDA back end with CUDA ${CUDAToolkit_VERSION} for ${CMAKE_CUDA_ARCHITECTURES}")

add_library(evinet_cuda_backend STATIC ${host_sources} ${CMAKE_CURRENT_BINARY_DIR}/all_kernels.cu)
set_target_properties(evinet_cuda_backend PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(evinet_cuda_backend PUBLIC nvidia)
target_link_libraries(evinet_cuda_backend PUBLIC evinet_cuda_sources CUDA::cudart_static CUDA::cublas CUDA::cusolver)
target_compile_options(evinet_cuda_backend PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
if(EVINET_CUDA_REFUSE_SPILLS)
  target_compile_options(evinet_cuda_backend PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--warn-on-spills --Werror=all-warnings>)
endif()

# The plug-in has its own copy of the few helpers that it shares with libevinet, and exports only its entry.
function(evinet_cuda_plugin name)
  set(helpers network/network.cpp backend/host/laplace.cpp backend/host/unit_climb.cpp)
  list(TRANSFORM helpers PREPEND ${PROJECT_SOURCE_DIR}/src/)
  add_library(${name} MODULE ${PROJECT_SOURCE_DIR}/cuda/plugin.cpp ${helpers})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  target_compile_definitions(${name} PRIVATE EVINET_PLUGIN_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cuda/exports.map LINKER:--no-undefined)
endfunction()
evinet_cuda_plugin(evinet_cuda evinet_cuda_backend)

include(GNUInstallDirs)
install(TARGETS evinet_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
