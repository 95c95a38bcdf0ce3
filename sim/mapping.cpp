// Virtual memory, and memory that is shared between processes.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "runtime.hpp"

using sim::call;
using sim::releasing_call;
using sim::require;

struct ihipMemGenericAllocationHandle {};

// The bytes belong to the reserved range, so a mapping is only a record that the calls came in order.
hipError_t hipMemGetAllocationGranularity(size_t* granularity, const hipMemAllocationProp* /*properties*/,
                                          hipMemAllocationGranularity_flags /*option*/) {
  return call(__func__, [&] { *granularity = 4096; });
}

hipError_t hipMemAddressReserve(void** address, size_t bytes, size_t /*alignment*/, void* /*wanted*/,
                                unsigned long long /*flags*/) {
  return call(__func__, [&] { *address = sim::allocate(bytes, "address range"); });
}

hipError_t hipMemAddressFree(void* address, size_t /*bytes*/) {
  return releasing_call(__func__, [&] {
    require(!sim::is_held(address, "mapping"));
    sim::release(address, "address range");
  });
}

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t* memory, size_t /*bytes*/,
                        const hipMemAllocationProp* /*properties*/, unsigned long long /*flags*/) {
  return call(__func__, [&] { *memory = sim::create<ihipMemGenericAllocationHandle>("physical memory"); });
}

hipError_t hipMemRelease(hipMemGenericAllocationHandle_t memory) {
  return releasing_call(__func__, [&] { sim::destroy(memory, "physical memory"); });
}

hipError_t hipMemMap(void* address, size_t /*bytes*/, size_t /*offset*/,
                     hipMemGenericAllocationHandle_t memory, unsigned long long /*flags*/) {
  return call(__func__, [&] {
    require(sim::is_held(address, "address range") && sim::is_held(memory, "physical memory"));
    sim::hold(address, "mapping");
  });
}

hipError_t hipMemSetAccess(void* address, size_t /*bytes*/, const hipMemAccessDesc* /*access*/,
                           size_t /*count*/) {
  return call(__func__, [&] { require(sim::is_held(address, "mapping")); });
}

hipError_t hipMemUnmap(void* address, size_t /*bytes*/) {
  return releasing_call(__func__, [&] { sim::let_go(address, "mapping"); });
}

// The other process sees the memory as it was when the handle was made, through a file that lives as long as
// this process.
hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t* handle, void* memory) {
  return call(__func__, [&] {
    require(sim::settings().optional_features, hipErrorNotSupported);
    const size_t bytes = sim::allocated_bytes(memory);
    const int file = memfd_create("hipgauge-sim", MFD_CLOEXEC);
    require(bytes != 0 && write(file, memory, bytes) == static_cast<ssize_t>(bytes), hipErrorOutOfMemory);
    *handle = {getpid(), file, bytes};
  });
}

namespace {
std::map<void*, size_t> imported;
}

hipError_t hipIpcOpenMemHandle(void** memory, hipIpcMemHandle_t handle, unsigned /*flags*/) {
  return call(__func__, [&] {
    require(handle.process != getpid());
    const std::string path = "/proc/" + std::to_string(handle.process) + "/fd/" + std::to_string(handle.file);
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    require(file >= 0);
    void* pages = mmap(nullptr, handle.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    close(file);
    require(pages != MAP_FAILED, hipErrorOutOfMemory);
    sim::hold(pages, "imported memory");
    imported[pages] = handle.bytes;
    *memory = pages;
  });
}

hipError_t hipIpcCloseMemHandle(void* memory) {
  return releasing_call(__func__, [&] {
    sim::finish_all();
    sim::let_go(memory, "imported memory");
    munmap(memory, imported.extract(memory).mapped());
  });
}

hipError_t hipIpcGetEventHandle(hipIpcEventHandle_t* handle, hipEvent_t event) {
  return call(__func__, [&] {
    require(sim::settings().optional_features, hipErrorNotSupported);
    require(sim::is_held(event, "event"));
    *handle = {getpid()};
  });
}
