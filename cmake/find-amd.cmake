# For a project that uses the wheel's CMake package: the ROCm on its machine.
find_library(hipgauge_RUNTIME NAMES amdhip64 libamdhip64.so.7 libamdhip64.so.6 NAMES_PER_DIR REQUIRED
  HINTS ${ROCM_PATH} $ENV{ROCM_PATH} $ENV{HIP_PATH} ${_hipgauge_prefix}/../../../_rocm_sdk_core
    ${_hipgauge_prefix}/../../../torch $ENV{CONDA_PREFIX} /opt/rocm
  PATH_SUFFIXES lib lib64)
