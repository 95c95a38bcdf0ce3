// Allocation. All memory is the host's, so sanitizers watch every copy.
#include <cstdlib>
#include <numeric>

#include "runtime.hpp"

using sim::allocate;
using sim::call;
using sim::release;
using sim::releasing_call;
using sim::require;

struct ihipMemPoolHandle_t {};

namespace {

struct Allocation {
  size_t bytes;
  std::string_view kind;
};
std::map<void*, Allocation> allocations;

size_t free_bytes() {
  return std::accumulate(allocations.begin(), allocations.end(), sim::settings().memory_bytes,
                         [](size_t left, const auto& one) {
                           return left - (one.second.kind == "device memory" ? one.second.bytes : 0);
                         });
}

hipError_t allocate_on_device(const char* name, void** memory, size_t bytes) {
  return call(name, [&] {
    require(bytes <= free_bytes(), hipErrorOutOfMemory);
    *memory = allocate(bytes, "device memory");
  });
}

hipError_t free_on_device(const char* name, void* memory) {
  return releasing_call(name, [&] {
    if (memory != nullptr) {
      release(memory, "device memory");
    }
  });
}

}  // namespace

void* sim::allocate(size_t bytes, const char* kind) {
  void* memory = std::calloc(1, bytes);
  require(memory != nullptr, hipErrorOutOfMemory);
  hold(memory, kind);
  allocations[memory] = {bytes, kind};
  return memory;
}

void sim::release(void* memory, const char* kind) {
  finish_all();
  let_go(memory, kind);
  allocations.erase(memory);
  std::free(memory);
}

size_t sim::allocated_bytes(void* memory) {
  const auto found = allocations.find(memory);
  return found != allocations.end() ? found->second.bytes : 0;
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* pointer) {
  return call(__func__, [&] {
    void* address = const_cast<void*>(pointer);
    const auto after = allocations.upper_bound(address);
    require(after != allocations.begin());
    const auto& [start, allocation] = *std::prev(after);
    require(address < static_cast<std::byte*>(start) + allocation.bytes);
    *attributes = {address, allocation.kind == "pinned memory" ? address : nullptr};
  });
}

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

hipError_t hipDeviceGraphMemTrim(int device) {
  return call(__func__, [&] { require(device < sim::settings().devices, hipErrorInvalidDevice); });
}
