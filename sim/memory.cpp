// Allocation. All memory is the host's, so sanitizers watch every copy.
#include <cstdlib>
#include <numeric>

#include "runtime.hpp"

using sim::call;
using sim::releasing_call;
using sim::require;

struct ihipMemPoolHandle_t {};

namespace {

std::map<void*, size_t> device_allocations;

size_t free_bytes() {
  return std::accumulate(device_allocations.begin(), device_allocations.end(), sim::settings().memory_bytes,
                         [](size_t left, const auto& allocation) { return left - allocation.second; });
}

void* allocate(size_t bytes, const char* kind) {
  void* memory = std::calloc(1, bytes);
  require(memory != nullptr, hipErrorOutOfMemory);
  sim::hold(memory, kind);
  return memory;
}

/// Waits for the device first, since queued work may use the memory.
void release(void* memory, const char* kind) {
  sim::finish_all();
  sim::let_go(memory, kind);
  std::free(memory);
}

hipError_t allocate_on_device(const char* name, void** memory, size_t bytes) {
  return call(name, [&] {
    require(bytes <= free_bytes(), hipErrorOutOfMemory);
    *memory = allocate(bytes, "device memory");
    device_allocations[*memory] = bytes;
  });
}

hipError_t free_on_device(const char* name, void* memory) {
  return releasing_call(name, [&] {
    if (memory != nullptr) {
      device_allocations.erase(memory);
      release(memory, "device memory");
    }
  });
}

}  // namespace

hipError_t hipMalloc(void** memory, size_t bytes) { return allocate_on_device(__func__, memory, bytes); }

hipError_t hipExtMallocWithFlags(void** memory, size_t bytes, unsigned /*flags*/) {
  return allocate_on_device(__func__, memory, bytes);
}

hipError_t hipMallocManaged(void** memory, size_t bytes, unsigned /*flags*/) {
  return allocate_on_device(__func__, memory, bytes);
}

hipError_t hipMallocAsync(void** memory, size_t bytes, hipStream_t /*stream*/) {
  return allocate_on_device(__func__, memory, bytes);
}

hipError_t hipMallocFromPoolAsync(void** memory, size_t bytes, hipMemPool_t /*pool*/,
                                  hipStream_t /*stream*/) {
  return allocate_on_device(__func__, memory, bytes);
}

hipError_t hipFree(void* memory) { return free_on_device(__func__, memory); }

hipError_t hipFreeAsync(void* memory, hipStream_t /*stream*/) { return free_on_device(__func__, memory); }

hipError_t hipMemGetInfo(size_t* free, size_t* total) {
  return call(__func__, [&] {
    *free = free_bytes();
    *total = sim::settings().memory_bytes;
  });
}

hipError_t hipMemPrefetchAsync(const void* /*memory*/, size_t bytes, int /*device*/, hipStream_t stream) {
  return call(__func__, [&] { sim::submit(stream, {.duration = sim::transfer_time(bytes)}); });
}

hipError_t hipHostMalloc(void** memory, size_t bytes, unsigned /*flags*/) {
  return call(__func__, [&] { *memory = allocate(bytes, "pinned memory"); });
}

hipError_t hipHostFree(void* memory) {
  return releasing_call(__func__, [&] { release(memory, "pinned memory"); });
}

hipError_t hipHostRegister(void* memory, size_t /*bytes*/, unsigned /*flags*/) {
  return call(__func__, [&] { sim::hold(memory, "registration"); });
}

hipError_t hipHostUnregister(void* memory) {
  return releasing_call(__func__, [&] {
    sim::finish_all();
    sim::let_go(memory, "registration");
  });
}

hipError_t hipHostGetDevicePointer(void** mapped, void* memory, unsigned /*flags*/) {
  return call(__func__, [&] { *mapped = memory; });
}

hipError_t hipGetSymbolAddress(void** address, const void* symbol) {
  return call(__func__, [&] { *address = const_cast<void*>(symbol); });
}

hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t* pool, int /*device*/) {
  static ihipMemPoolHandle_t default_pool;
  return call(__func__, [&] { *pool = &default_pool; });
}

hipError_t hipMemPoolCreate(hipMemPool_t* pool, const hipMemPoolProps* /*properties*/) {
  return call(__func__, [&] { *pool = sim::create<ihipMemPoolHandle_t>("memory pool"); });
}

hipError_t hipMemPoolDestroy(hipMemPool_t pool) {
  return releasing_call(__func__, [&] { sim::destroy(pool, "memory pool"); });
}

// Pools here keep no memory, so there is nothing to set or to trim.
hipError_t hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr /*attribute*/, void* /*value*/) {
  return call(__func__, [&] { require(pool != nullptr); });
}

hipError_t hipMemPoolTrimTo(hipMemPool_t pool, size_t /*keep*/) {
  return call(__func__, [&] { require(pool != nullptr); });
}
