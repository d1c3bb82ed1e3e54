# Each NAME.cpp here is the program bench_NAME.
find_package(hwy REQUIRED)
find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(bench_${name} ${source})
  set_target_properties(bench_${name} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(bench_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(bench_${name} PRIVATE evinet_whole CLI11::CLI11)
endforeach()

add_library(bench_core_peak STATIC support/core_peak.cpp)
target_include_directories(bench_core_peak PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bench_core_peak PRIVATE evinet_internal PUBLIC hwy::hwy)
target_link_libraries(bench_throughput PRIVATE bench_core_peak)
target_link_libraries(bench_backends PRIVATE bench_core_peak)

add_subdirectory(peers)
