# Language level, warnings and dependencies that every target shares, as the interface target evinet_internal.

if(NOT CMAKE_BUILD_TYPE AND EVINET_SANITIZE)
  set(CMAKE_BUILD_TYPE Sanitize CACHE STRING "Build type" FORCE)
elseif(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Compiling each target as one unit parses the libraries' headers once. A folder that is already configured keeps its way.
if(NOT EXISTS ${CMAKE_BINARY_DIR}/CMakeCache.txt)
  option(CMAKE_UNITY_BUILD "Compile each target as one unit: faster from cold, slower after an edit" ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# The hot loops are vectorised by hand, so -O2 runs as fast as -O3 and builds sooner. The back ends ask for -O3.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
# Instrumented code is slow to optimise, so src/CMakeLists.txt optimises only the modules that need it.
set(CMAKE_CXX_FLAGS_SANITIZE "-g1 -D_GLIBCXX_ASSERTIONS")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(PkgConfig REQUIRED)

add_library(evinet_internal INTERFACE)
target_include_directories(evinet_internal INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(evinet_internal INTERFACE EIGEN_DONT_PARALLELIZE)
target_compile_options(evinet_internal INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Werror=switch -Wno-sign-compare -Wno-missing-field-initializers
                            -fopenmp-simd -fno-math-errno -fno-semantic-interposition>)
# With this pass, g++ 12.2 has dropped the writes to an object that a callee only passes on by value.
target_compile_options(evinet_internal INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-ipa-modref>)
# Clang reports each `omp simd` loop that it leaves scalar, and a deprecated call inside libstdc++ 12's own stable_sort.
target_compile_options(evinet_internal INTERFACE
  $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-pass-failed -Wno-deprecated-declarations>)
# On Arm, g++ notes every function that passes a std::pair of doubles, which it did differently before version 10.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  target_compile_options(evinet_internal INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-psabi>)
endif()
target_link_libraries(evinet_internal INTERFACE
  fmt::fmt Threads::Threads Boost::headers Eigen3::Eigen nlohmann_json::nlohmann_json)

if(EVINET_SANITIZE)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${EVINET_SANITIZE}>
                      $<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize-recover=all>)
  # UBSan's checks on every pointer are slow to compile, and AddressSanitizer finds most of the same faults.
  add_compile_options($<$<CONFIG:Sanitize>:-fno-sanitize=null,alignment,pointer-overflow,object-size,vptr>)
  add_link_options(-fsanitize=${EVINET_SANITIZE})
endif()
