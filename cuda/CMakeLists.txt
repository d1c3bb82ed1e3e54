# The CUDA back end, as the plug-in libevinet_cuda.so. Without a toolkit the build is CPU-only and says why.

option(EVINET_CUDA_REFUSE_SPILLS "Fail the build if a kernel spills registers" OFF)

set(oldest_toolkit 12.6.77)  # The nvcc of CUDA 12.6.2, which brought cusolverDnXsyevBatched.
if(EVINET_CUDA)
  find_package(CUDAToolkit QUIET)
endif()
if(NOT EVINET_CUDA)
  set(absence "This build has EVINET_CUDA turned off.")
elseif(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  set(absence "This build found no CUDA toolkit. Install CUDA 12.6.2 or later and build again.")
elseif(CUDAToolkit_VERSION VERSION_LESS oldest_toolkit)
  set(absence "This build found CUDA ${CUDAToolkit_VERSION}, which is too old. Install 12.6.2 or later and build again.")
elseif(NOT TARGET CUDA::cublas OR NOT TARGET CUDA::cusolver)
  set(absence "This build found a CUDA toolkit without cuBLAS and cuSOLVER. Install them and build again.")
else()
  include(CheckLanguage)
  set(ENV{PATH} "${CUDAToolkit_BIN_DIR}:$ENV{PATH}")
  check_language(CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    set(absence "This build found an nvcc that does not work with its C++ compiler. Set CUDAHOSTCXX and build again.")
    unset(CMAKE_CUDA_COMPILER CACHE)
  endif()
endif()

if(absence)
  message(STATUS "Building without the CUDA back end. ${absence}")
else()
  include(Sources.cmake)
  if(EVINET_SANITIZE)  # Sanitizers cannot see into a GPU, but the tests run the same sources under emulation.
    set(absence "A build with sanitizers has none.")
  else()
    set(absence "It was built, so copy or install it there.")
    include(Plugin.cmake)
  endif()
endif()

# What `evinet devices` says when it finds no plug-in.
set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/backend/cuda_loader.cpp DIRECTORY ${PROJECT_SOURCE_DIR}/src/backend
             PROPERTY COMPILE_DEFINITIONS EVINET_PLUGIN_VERSION="${PROJECT_VERSION}" EVINET_PLUGIN_ABSENCE="${absence}")
