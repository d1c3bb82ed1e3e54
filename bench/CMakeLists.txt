add_executable(bench_reading reading.cpp)
target_link_libraries(bench_reading PRIVATE evinet)
