# Each NAME.cpp here is the program bench_NAME.
find_package(hwy REQUIRED)
find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(bench_${name} ${source})
  set_target_properties(bench_${name} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(bench_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(bench_${name} PRIVATE evinet evinet_internal CLI11::CLI11)
endforeach()

target_sources(bench_throughput PRIVATE support/core_peak.cpp)
target_link_libraries(bench_throughput PRIVATE hwy::hwy)

add_subdirectory(peers)
