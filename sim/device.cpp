// Devices, versions and errors.
#include <cstdio>
#include <cstring>
#include <utility>

#include "plants.hpp"
#include "runtime.hpp"

using sim::call;
using sim::require;

namespace {

thread_local int current_device = 0;

void require_device(int device) {
  require(device >= 0 && device < sim::settings().devices, hipErrorInvalidDevice);
}

}  // namespace

const char* hipGetErrorName(hipError_t error) {
  switch (error) {
    case hipSuccess:
      return "hipSuccess";
    case hipErrorInvalidValue:
      return "hipErrorInvalidValue";
    case hipErrorOutOfMemory:
      return "hipErrorOutOfMemory";
    case hipErrorInsufficientDriver:
      return "hipErrorInsufficientDriver";
    case hipErrorNoDevice:
      return "hipErrorNoDevice";
    case hipErrorInvalidDevice:
      return "hipErrorInvalidDevice";
    case hipErrorNotReady:
      return "hipErrorNotReady";
    case hipErrorPeerAccessAlreadyEnabled:
      return "hipErrorPeerAccessAlreadyEnabled";
    case hipErrorNotSupported:
      return "hipErrorNotSupported";
    case hipErrorStreamCaptureUnsupported:
      return "hipErrorStreamCaptureUnsupported";
    case hipErrorStreamCaptureInvalidated:
      return "hipErrorStreamCaptureInvalidated";
    case hipErrorUnknown:
      break;
  }
  return "hipErrorUnknown";
}

// Every call returns its own status, kernel launches too, so none is kept.
hipError_t hipGetLastError() {
  return call(__func__, [] {});
}

hipError_t hipGetDeviceCount(int* count) {
  return call(__func__, [&] {
    *count = sim::settings().devices;
    require(*count > 0, hipErrorNoDevice);
  });
}

hipError_t hipGetDevice(int* device) {
  return call(__func__, [&] { *device = current_device; });
}

hipError_t hipSetDevice(int device) {
  return call(__func__, [&] {
    require_device(device);
    current_device = device;
  });
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  return call(__func__, [&] {
    require_device(device);
    *properties = {"Simulated device", "sim", sim::settings().memory_bytes, 2, 1024};
  });
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  return call(__func__, [&] {
    require_device(device);
    *value = attribute == hipDeviceAttributeMaxThreadsPerBlock
                 ? 1024
                 : static_cast<int>(sim::settings().optional_features);
  });
}

hipError_t hipDeviceGetUuid(hipUUID* uuid, int device) {
  return call(__func__, [&] {
    require_device(device);
    std::memset(uuid->bytes, '0' + device, sizeof(uuid->bytes));
  });
}

hipError_t hipDeviceGetPCIBusId(char* text, int length, int device) {
  return call(__func__, [&] { std::snprintf(text, static_cast<size_t>(length), "sim:%d", device); });
}

hipError_t hipRuntimeGetVersion(int* version) {
  return call(__func__, [&] { *version = HIP_VERSION_MAJOR * 10'000'000 + HIP_VERSION_MINOR * 100'000; });
}

hipError_t hipDriverGetVersion(int* version) {
  return call(__func__, [&] { *version = 1; });
}

hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call(__func__, [&] {
    *least = 1;
    *greatest = -1;
  });
}

hipError_t hipDeviceSynchronize() {
  return call(__func__, [] {
    sim::forbid_captures();
    sim::finish_all();
    sim::free_backlog();
  });
}

hipError_t hipDeviceCanAccessPeer(int* possible, int device, int peer) {
  return call(__func__, [&] { *possible = static_cast<int>(device != peer); });
}

hipError_t hipDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  return call(__func__, [&] {
    static bool enabled = false;
    require_device(peer);
    require(!std::exchange(enabled, true), hipErrorPeerAccessAlreadyEnabled);
  });
}
