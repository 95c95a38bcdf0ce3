// A code object whose kernel allocates on the device. It counts only if the allocation works.
#include <hip/hip_runtime.h>

extern "C" __global__ void count_at(unsigned long long* counter) {
  if (void* block = malloc(sizeof(unsigned long long))) {
    auto* amount = static_cast<volatile unsigned long long*>(block);
    *amount = 1;
    atomicAdd(counter, *amount);
    free(block);
  }
}
