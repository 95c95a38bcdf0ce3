// HIP's host interface, with checked calls and the few places where its platforms differ.
#pragma once

#include <hip/hip_runtime_api.h>

#include <string_view>

#include "harness/errors.hpp"

#define HIP_CHECK(call) ::hipgauge::check((call), #call)

#ifdef __HIP_PLATFORM_NVIDIA__
#include "harness/hip/nvidia/host_calls.hpp"
#define HIPGAUGE_HAS_AMD_EXTENSIONS 0
#else
#define HIPGAUGE_HAS_AMD_EXTENSIONS 1
#endif

#define HIPGAUGE_HIP_AT_LEAST(major, minor) \
  (HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR >= (major)*100 + (minor))

namespace hipgauge {

/// The simulated runtime counts as AMD's, so that tests take the paths that no GPU at hand can.
inline constexpr bool on_amd = HIPGAUGE_HAS_AMD_EXTENSIONS != 0;

[[noreturn]] void throw_failure(hipError_t status, std::string_view call);

inline void check(hipError_t status, std::string_view call) {
  if (status != hipSuccess) [[unlikely]] {
    throw_failure(status, call);
  }
}

/// For destructors, which cannot throw: keeps the first failure until `throw_deferred_failure`.
void check_later(hipError_t status, std::string_view call) noexcept;
void throw_deferred_failure();

inline void synchronise(hipStream_t stream) { HIP_CHECK(hipStreamSynchronize(stream)); }

/// A device address as the driver-style calls take it: an integer on NVIDIA, a pointer on AMD.
inline hipDeviceptr_t device_address(void* pointer) { return reinterpret_cast<hipDeviceptr_t>(pointer); }

}  // namespace hipgauge
