find_package(hwy 1.0.3 REQUIRED)
evinet_module(backend LINK hwy::hwy)
target_compile_options(evinet_backend PRIVATE $<$<CONFIG:Release>:-O3>)
# Highway includes this file once for each instruction set.
set_source_files_properties(cpu/cpu_kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
