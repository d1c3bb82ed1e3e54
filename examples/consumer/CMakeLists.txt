# A program of your own that uses an installed Evinet:
#
#   cmake -S examples/consumer -B build-consumer -DCMAKE_PREFIX_PATH=<where Evinet is installed>
#   cmake --build build-consumer && build-consumer/consumer
cmake_minimum_required(VERSION 3.22)
project(EvinetConsumer LANGUAGES CXX)

find_package(Evinet 0.1 REQUIRED)

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE Evinet::evinet)
