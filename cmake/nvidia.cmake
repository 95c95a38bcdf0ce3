# HIP on NVIDIA is a set of headers over CUDA. Without HIP_PATH or CUDAToolkit_ROOT, what
# `scripts/toolchain.sh nvidia` has unpacked comes first.
set(toolchain ${PROJECT_SOURCE_DIR}/build/toolchain)
if(DEFINED ENV{HIPGAUGE_TOOLCHAIN})
  set(toolchain $ENV{HIPGAUGE_TOOLCHAIN})
endif()
set(advice "`scripts/toolchain.sh nvidia` unpacks a pair that matches (HIP 5.7 and CUDA 12.9), without root. Or set "
  "HIP_PATH and CUDAToolkit_ROOT. Then configure again in an empty build folder.")

find_path(HIPGAUGE_HIP_INCLUDE hip/nvidia_detail/nvidia_hip_runtime_api.h PATH_SUFFIXES include
  HINTS ${HIP_PATH} $ENV{HIP_PATH} ${toolchain}/hip-trixie ${ROCM_PATH} $ENV{ROCM_PATH} /opt/rocm)
if(NOT CUDAToolkit_ROOT AND NOT DEFINED ENV{CUDAToolkit_ROOT} AND EXISTS ${toolchain}/cuda/bin/nvcc)
  set(CUDAToolkit_ROOT ${toolchain}/cuda)
endif()
find_program(HIPGAUGE_NVCC nvcc HINTS ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_PATH} PATHS /usr/local/cuda
  PATH_SUFFIXES bin)
if(HIPGAUGE_NVCC)
  # Not FindCUDAToolkit, which misses conda-forge's layout before CMake 3.29.
  file(REAL_PATH ${HIPGAUGE_NVCC} nvcc)
  get_filename_component(cuda ${nvcc}/../.. ABSOLUTE)
  file(GLOB cuda_targets ${cuda}/targets/*)
  find_path(HIPGAUGE_CUDA_INCLUDE cuda_runtime.h HINTS ${cuda_targets} ${cuda} PATH_SUFFIXES include)
  find_library(HIPGAUGE_CUDART NAMES cudart libcudart.so.13 libcudart.so.12 NAMES_PER_DIR
    HINTS ${cuda_targets} ${cuda} PATH_SUFFIXES lib lib64)
endif()
if(NOT HIPGAUGE_HIP_INCLUDE OR NOT HIPGAUGE_CUDA_INCLUDE OR NOT HIPGAUGE_CUDART)
  message(FATAL_ERROR "HIP's NVIDIA headers or the CUDA toolkit were not found. " ${advice})
endif()

set(includes ${HIPGAUGE_HIP_INCLUDE} ${HIPGAUGE_CUDA_INCLUDE})
file(WRITE ${PROJECT_BINARY_DIR}/pair/pair.cpp "#include <hip/hip_runtime_api.h>\nint main() {}\n")
try_compile(pair_matches ${PROJECT_BINARY_DIR}/pair ${PROJECT_BINARY_DIR}/pair/pair.cpp
  CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${includes}" COMPILE_DEFINITIONS -D__HIP_PLATFORM_NVIDIA__ -w
  LINK_LIBRARIES ${HIPGAUGE_CUDART} OUTPUT_VARIABLE log)
if(NOT pair_matches)
  file(WRITE ${PROJECT_BINARY_DIR}/pair/log.txt "${log}")
  file(STRINGS ${HIPGAUGE_HIP_INCLUDE}/hip/hip_version.h hip_version REGEX "define HIP_VERSION_M..OR")
  string(REGEX MATCHALL "[0-9]+" hip_version "${hip_version}")
  list(JOIN hip_version . hip_version)
  execute_process(COMMAND ${HIPGAUGE_NVCC} --version OUTPUT_VARIABLE cuda_version)
  string(REGEX REPLACE ".*release ([0-9.]+).*" "\\1" cuda_version "${cuda_version}")
  message(FATAL_ERROR "HIP ${hip_version} (${HIPGAUGE_HIP_INCLUDE}) does not match CUDA ${cuda_version} (${cuda}). "
    ${advice} " The compiler's output is in ${PROJECT_BINARY_DIR}/pair/log.txt.")
endif()

# Machine code for each, so that no figure includes compiling at load time, and PTX for later GPUs.
set(architectures ${CMAKE_CUDA_ARCHITECTURES})
if(NOT architectures)
  execute_process(COMMAND ${HIPGAUGE_NVCC} --list-gpu-code OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "sm_(75|[7-9]0|1[0-9]0)" architectures "${known}")
  list(TRANSFORM architectures REPLACE "sm_" "")
endif()
list(SORT architectures COMPARE NATURAL)
list(GET architectures -1 newest)
message(STATUS "HIP: ${HIPGAUGE_HIP_INCLUDE} over ${HIPGAUGE_NVCC}, for ${architectures}")
list(TRANSFORM architectures REPLACE "^(.+)$" "-gencode=arch=compute_\\1,code=sm_\\1")

hipgauge_gpu_platform(
  COMPILE ${HIPGAUGE_NVCC} -x cu -ccbin ${CMAKE_CXX_COMPILER} -D__HIP_PLATFORM_NVIDIA__ -isystem ${HIPGAUGE_HIP_INCLUDE}
    -Wno-deprecated-gpu-targets ${architectures} -gencode=arch=compute_${newest},code=compute_${newest}
  OBJECT_FLAGS -Xcompiler=-fPIC MODULE_FLAGS -fatbin)
target_sources(hipgauge_platform PRIVATE bench/harness/hip/nvidia/driver.cpp)
target_include_directories(hipgauge_platform SYSTEM PUBLIC ${includes})
target_compile_definitions(hipgauge_platform PUBLIC __HIP_PLATFORM_NVIDIA__)
target_link_libraries(hipgauge_platform PUBLIC ${HIPGAUGE_CUDART} ${CMAKE_DL_LIBS})

if(HIPGAUGE_BUNDLE) # NVIDIA's Python package, seen from hipgauge/native/nvidia/bin
  set(HIPGAUGE_RUNTIME_FOLDERS $ORIGIN/../../../../nvidia/cuda_runtime/lib)
endif()
