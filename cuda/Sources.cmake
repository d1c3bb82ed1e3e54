# What the back end is made of, for the plug-in and for the tests that run it under emulation.

file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM host_sources ${CMAKE_CURRENT_SOURCE_DIR}/plugin.cpp)

# All kernels are one translation unit: nvcc spends most of its time on headers, once for each architecture.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cu)
list(TRANSFORM kernels REPLACE ".+" "#include \"\\0\"\n")
list(JOIN kernels "" all_kernels)
file(CONFIGURE OUTPUT all_kernels.cu CONTENT "${all_kernels}")
file(CONFIGURE OUTPUT all_kernels.cpp CONTENT "${all_kernels}")

add_library(evinet_cuda_sources INTERFACE)
set_target_properties(evinet_cuda_sources PROPERTIES
  EVINET_EMULATED_SOURCES "${host_sources};${CMAKE_CURRENT_BINARY_DIR}/all_kernels.cpp")
target_include_directories(evinet_cuda_sources INTERFACE
  ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
foreach(folder ${CUDAToolkit_INCLUDE_DIRS})
  target_include_directories(evinet_cuda_sources SYSTEM INTERFACE ${folder})
endforeach()
target_compile_options(evinet_cuda_sources INTERFACE $<TARGET_PROPERTY:evinet_internal,INTERFACE_COMPILE_OPTIONS>)
find_package(Threads REQUIRED)
target_link_libraries(evinet_cuda_sources INTERFACE Threads::Threads)
