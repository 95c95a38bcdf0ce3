#include <hip/hip_runtime.h>

#include <utility>

#include "kernels/kernels.hpp"

// At global scope, since some runtimes look device variables up by their plain names.
__device__ unsigned long long hipgauge_counter;
__device__ unsigned char hipgauge_buffer[hipgauge::kernels::symbol_bytes + 4096];

namespace hipgauge::kernels {
namespace device {

/// A clock whose rate does not follow the core's.
__device__ std::uint64_t ticks() {
#ifdef __HIP_PLATFORM_NVIDIA__
  std::uint64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
#elif defined(__HIP_DEVICE_COMPILE__)
  return static_cast<std::uint64_t>(wall_clock64());
#else
  return 0;  // never runs: HIP 5.2 hides wall_clock64 from the pass that compiles for the host
#endif
}

__device__ bool is_first_thread() { return blockIdx.x == 0 && threadIdx.x == 0; }

__device__ void raise_now(volatile std::uint32_t* flag) {
  *flag = 1;
  __threadfence_system();
}

template <std::size_t Bytes>
struct Payload {
  unsigned char bytes[Bytes];
};

__global__ void count() {
  if (is_first_thread()) {
    atomicAdd(&hipgauge_counter, 1ULL);
  }
}

/// The increment is the payload's last byte, so the count is right only if all of it arrived.
template <std::size_t Bytes>
__global__ void count_with(Payload<Bytes> payload) {
  if (is_first_thread()) {
    atomicAdd(&hipgauge_counter, static_cast<unsigned long long>(payload.bytes[Bytes - 1]));
  }
}

/// No template, since clang 15 cannot link the address of a template's kernel.
__global__ void add(Payload<add_argument_bytes> payload) {
  if (is_first_thread()) {
    atomicAdd(&hipgauge_counter, static_cast<unsigned long long>(payload.bytes[add_argument_bytes - 1]));
  }
}

__global__ void raise(std::uint32_t* flag) { raise_now(flag); }

__global__ void block(const volatile std::uint32_t* release, std::uint32_t* timed_out, std::uint64_t limit) {
  const std::uint64_t start = ticks();
  while (*release == 0) {
    if (ticks() - start > limit) {
      raise_now(timed_out);
      return;
    }
  }
}

__global__ void spin(std::uint64_t length, std::uint32_t* started) {
  const std::uint64_t start = ticks();
  if (started != nullptr && is_first_thread()) {
    raise_now(started);
  }
  while (ticks() - start < length) {
  }
}

__global__ void read_clock(std::uint64_t* result) { *result = ticks(); }

__global__ void copy(uint4* destination, const uint4* source, std::size_t count) {
  const std::size_t stride = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += stride) {
    destination[i] = source[i];
  }
}

}  // namespace device

namespace {

template <std::size_t Bytes>
hipError_t count_with(const Launch& launch) {
  if constexpr (Bytes == 0) {
    device::count<<<launch.blocks, launch.threads, launch.shared_bytes, launch.stream>>>();
  } else {
    static const device::Payload<Bytes> payload = [] {
      device::Payload<Bytes> ending_in_one{};
      ending_in_one.bytes[Bytes - 1] = 1;
      return ending_in_one;
    }();
    device::count_with<Bytes><<<launch.blocks, launch.threads, launch.shared_bytes, launch.stream>>>(payload);
  }
  return hipGetLastError();
}

template <std::size_t Index = 0>
hipError_t count_by_size(const Launch& launch, std::size_t bytes) {
  if constexpr (Index == argument_sizes.size()) {
    return hipErrorInvalidValue;
  } else {
    constexpr std::size_t size = argument_sizes[Index];
    return bytes == size ? count_with<size>(launch) : count_by_size<Index + 1>(launch, bytes);
  }
}

}  // namespace

hipError_t count(const Launch& launch, std::size_t argument_bytes) {
  return count_by_size(launch, argument_bytes);
}

const void* count_function() { return reinterpret_cast<const void*>(&device::count); }
const void* add_function() { return reinterpret_cast<const void*>(&device::add); }
const void* counter_symbol() { return &hipgauge_counter; }
const void* buffer_symbol() { return &hipgauge_buffer; }

hipError_t raise(hipStream_t stream, std::uint32_t* flag) {
  device::raise<<<1, 1, 0, stream>>>(flag);
  return hipGetLastError();
}

hipError_t block(hipStream_t stream, const std::uint32_t* release, std::uint32_t* timed_out,
                 std::uint64_t limit_ticks) {
  device::block<<<1, 1, 0, stream>>>(release, timed_out, limit_ticks);
  return hipGetLastError();
}

hipError_t spin(const Launch& launch, std::uint64_t ticks, std::uint32_t* started) {
  device::spin<<<launch.blocks, launch.threads, 0, launch.stream>>>(ticks, started);
  return hipGetLastError();
}

hipError_t read_clock(hipStream_t stream, std::uint64_t* ticks) {
  device::read_clock<<<1, 1, 0, stream>>>(ticks);
  return hipGetLastError();
}

hipError_t copy(const Launch& launch, void* destination, const void* source, std::size_t bytes) {
  device::copy<<<launch.blocks, launch.threads, 0, launch.stream>>>(
      static_cast<uint4*>(destination), static_cast<const uint4*>(source), bytes / sizeof(uint4));
  return hipGetLastError();
}

}  // namespace hipgauge::kernels
