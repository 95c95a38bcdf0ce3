// A code object whose kernel needs scratch memory. It runs with one thread.
#include <hip/hip_runtime.h>

extern "C" __global__ void count_at(unsigned long long* counter) {
  // Volatile, and written at places that the compiler cannot know, so that it stays out of registers.
  constexpr unsigned words = 64;
  volatile unsigned numbers[words];
#pragma unroll 1
  for (unsigned i = 0; i < words; ++i) {
    numbers[(i + threadIdx.x) % words] = i;
  }
  atomicAdd(counter, static_cast<unsigned long long>(numbers[threadIdx.x + 1]));
}
