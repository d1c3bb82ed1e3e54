add_executable(bench_reading reading.cpp)
target_link_libraries(bench_reading PRIVATE evinet)

add_executable(bench_predicting predicting.cpp)
target_link_libraries(bench_predicting PRIVATE evinet)
