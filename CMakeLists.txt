cmake_minimum_required(VERSION 3.22)
project(Evinet VERSION 0.1.0 LANGUAGES CXX)

option(EVINET_TESTS "Build the tests" ON)
option(EVINET_BENCH "Build the benchmarks" OFF)
option(EVINET_CUDA "Build the CUDA plug-in if the toolkit is found" ON)
option(EVINET_PYTHON "Build the Python extension" OFF)
set(EVINET_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Toolchain.cmake)

add_subdirectory(src)
add_subdirectory(cuda)
add_subdirectory(tools/cli)
if(EVINET_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
