# For a project that uses the wheel's CMake package: the CUDA 12 on its machine.
set(_hipgauge_cuda ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_PATH} $ENV{CONDA_PREFIX} /usr/local/cuda)
find_path(hipgauge_CUDA_INCLUDE cuda_runtime.h REQUIRED
  HINTS ${_hipgauge_cuda} PATH_SUFFIXES include targets/x86_64-linux/include)
find_library(hipgauge_RUNTIME libcudart.so.12 REQUIRED
  HINTS ${_hipgauge_prefix}/../../../nvidia/cuda_runtime ${_hipgauge_cuda} PATH_SUFFIXES lib lib64 targets/x86_64-linux/lib)

file(STRINGS ${hipgauge_CUDA_INCLUDE}/cuda_runtime_api.h _hipgauge_cuda_12 REGEX "define CUDART_VERSION +12")
if(NOT _hipgauge_cuda_12)
  message(FATAL_ERROR "hipgauge's wheel was built for CUDA 12, and ${hipgauge_CUDA_INCLUDE} is of another version. "
    "Set CUDAToolkit_ROOT, and configure again in an empty build folder.")
endif()
