// A code object of 128 kernels, as a library has.
#include <hip/hip_runtime.h>

#define KERNEL(name) \
  extern "C" __global__ void name(unsigned long long* counter) { atomicAdd(counter, 1ULL); }
#define KERNELS_2(name) KERNEL(name) KERNEL(name##_a)
#define KERNELS_4(name) KERNELS_2(name) KERNELS_2(name##_b)
#define KERNELS_8(name) KERNELS_4(name) KERNELS_4(name##_c)
#define KERNELS_16(name) KERNELS_8(name) KERNELS_8(name##_d)
#define KERNELS_32(name) KERNELS_16(name) KERNELS_16(name##_e)
#define KERNELS_64(name) KERNELS_32(name) KERNELS_32(name##_f)
#define KERNELS_128(name) KERNELS_64(name) KERNELS_64(name##_g)

KERNELS_128(count_at)
