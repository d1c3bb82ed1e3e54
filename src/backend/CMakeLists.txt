find_package(hwy 1.0.3 REQUIRED)
evinet_module(backend LINK hwy::hwy)
# Highway includes this file once for each instruction set. -O3 unrolls the loops over registers.
set_source_files_properties(cpu/cpu_kernels.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
