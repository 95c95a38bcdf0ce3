// Compiled to a code object of its own, which module_image.cpp embeds.
#include <hip/hip_runtime.h>

extern "C" __global__ void count_at(unsigned long long* counter) { atomicAdd(counter, 1ULL); }
