add_library(evinet SHARED)
add_library(Evinet::evinet ALIAS evinet)
target_include_directories(evinet PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(evinet PUBLIC cxx_std_20)
target_link_libraries(evinet PRIVATE evinet_internal ${CMAKE_DL_LIBS})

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

target_compile_options(evinet_backend PRIVATE $<$<CONFIG:Sanitize>:-O1>)
