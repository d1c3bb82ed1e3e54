# libevinet exports only the public API. Tests and benchmarks link libevinet_whole: the same objects, with nothing hidden.
add_library(evinet SHARED)
add_library(Evinet::evinet ALIAS evinet)
add_library(evinet_whole SHARED EXCLUDE_FROM_ALL)
target_include_directories(evinet PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(evinet PUBLIC cxx_std_20)
target_link_libraries(evinet PRIVATE evinet_internal ${CMAKE_DL_LIBS})
target_link_libraries(evinet_whole PUBLIC evinet_internal PRIVATE ${CMAKE_DL_LIBS})
target_link_options(evinet PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(evinet PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Otherwise a caller that is built without optimisation would lend the library its own slow copies of inline functions.
# bench/cores.cpp replaces one function, to trace the parallel loops.
target_link_options(evinet_whole PRIVATE LINKER:-Bsymbolic-functions LINKER:--export-dynamic-symbol=*share_with_crew*)
# The structs of options and results gain members, so each minor version has a binary interface of its own. A wheel
# cannot hold links, and holds its only users.
if(NOT SKBUILD)
  set_target_properties(evinet PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()

# Compiles every source under the calling folder as the object library evinet_<name>, a part of libevinet.
function(evinet_module name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(evinet_${name} OBJECT ${sources})
  target_link_libraries(evinet_${name} PRIVATE evinet_internal ${ARG_LINK})
  foreach(library evinet evinet_whole)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:evinet_${name}>)
    target_link_libraries(${library} PRIVATE ${ARG_LINK})
  endforeach()
endfunction()

file(GLOB modules CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(module ${modules})
  get_filename_component(folder ${module} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

# Under sanitizers the back ends must be optimised to run in good time. To compile in good time too, they keep their
# vectors in registers and go without two of the instruction sets.
if(CMAKE_BUILD_TYPE STREQUAL Sanitize)
  target_compile_options(evinet_backend PRIVATE -O1 -fno-sanitize-address-use-after-scope)
  target_compile_definitions(evinet_backend PRIVATE EIGEN_NO_DEBUG "HWY_BROKEN_TARGETS=(HWY_SSE4|HWY_AVX3)")
  if(NOT EVINET_SANITIZE_SIMD)
    set_source_files_properties(backend/cpu/cpu_kernels.cpp TARGET_DIRECTORY evinet_backend
                                PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=all")
  endif()
endif()
