add_library(evinet SHARED)
add_library(Evinet::evinet ALIAS evinet)
target_include_directories(evinet PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(evinet PUBLIC cxx_std_20)
target_link_libraries(evinet PRIVATE evinet_internal ${CMAKE_DL_LIBS})
# Otherwise a caller that is built without optimisation would lend the library its own slow copies of inline functions.
target_link_options(evinet PRIVATE LINKER:-Bsymbolic-functions)

# Compiles every source under the calling folder as the object library evinet_<name>, a part of libevinet.
function(evinet_module name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(evinet_${name} OBJECT ${sources})
  target_link_libraries(evinet_${name} PRIVATE evinet_internal ${ARG_LINK})
  target_sources(evinet PRIVATE $<TARGET_OBJECTS:evinet_${name}>)
  target_link_libraries(evinet PRIVATE ${ARG_LINK})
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
endif()
