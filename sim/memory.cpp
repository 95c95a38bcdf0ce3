// Allocation. All memory is the host's, so sanitizers watch every copy.
#include <algorithm>
#include <cstdlib>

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

size_t device_bytes_taken = 0;

size_t free_bytes() {
  return sim::settings().memory_bytes - std::min(device_bytes_taken, sim::settings().memory_bytes);
}

/// The allocation that holds this address.
const auto& allocation_around(const void* pointer) {
  const auto after = allocations.upper_bound(const_cast<void*>(pointer));
  require(after != allocations.begin());
  const auto& found = *std::prev(after);
  require(pointer < static_cast<std::byte*>(found.first) + found.second.bytes);
  return found;
}

hipError_t allocate_on_device(const char* name, void** memory, size_t bytes) {
  return call(name, [&] {
    require(bytes <= free_bytes(), hipErrorOutOfMemory);
    *memory = allocate(bytes, "device memory");
    device_bytes_taken += bytes;
  });
}

hipError_t free_on_device(const char* name, void* memory) {
  return releasing_call(name, [&] {
    if (memory != nullptr) {
      const size_t bytes = sim::allocated_bytes(memory);
      release(memory, "device memory");
      device_bytes_taken -= bytes;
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

void sim::lose_device_memory(size_t bytes) { device_bytes_taken += bytes; }

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* pointer) {
  return call(__func__, [&] {
    void* address = const_cast<void*>(pointer);
    *attributes = {address, allocation_around(pointer).second.kind == "pinned memory" ? address : nullptr};
  });
}

hipError_t hipPointerGetAttribute(void* value, hipPointer_attribute /*attribute*/, hipDeviceptr_t pointer) {
  return call(__func__, [&] {
    allocation_around(pointer);
    *static_cast<hipDeviceptr_t*>(value) = pointer;
  });
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t* start, size_t* bytes, hipDeviceptr_t pointer) {
  return call(__func__, [&] {
    const auto& [address, allocation] = allocation_around(pointer);
    *start = address;
    *bytes = allocation.bytes;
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
