// The kernels, as host code sees them. kernels.hip implements this for GPUs, and sim/ for the CPU.
// Keep it C++17: that is what the GPU compilers are given.
#pragma once

#include <hip/hip_runtime_api.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace hipgauge::kernels {

struct Launch {
  hipStream_t stream = nullptr;
  unsigned blocks = 1;
  unsigned threads = 1;
  unsigned shared_bytes = 0;
};

/// The sizes of argument that the counting kernel comes in.
inline constexpr std::array<std::size_t, 5> argument_sizes{0, 16, 256, 1024, 4000};

/// Adds one to a counter on the device, and does nothing else. Launched with triple chevrons.
hipError_t count(const Launch& launch, std::size_t argument_bytes = 0);

/// The counting kernel without arguments, for the launch calls that take an address.
const void* count_function();
const void* counter_symbol();

/// A kernel that adds the last byte of its one argument to the counter.
const void* add_function();
inline constexpr std::size_t add_argument_bytes = 16;

/// A code object whose one kernel adds one to the counter at the address that it is given.
const void* module_image();
inline constexpr const char* module_kernel = "count_at";

inline constexpr std::size_t symbol_bytes = 1 << 20;

/// A device variable of `symbol_bytes`, and a little more for guard bytes.
const void* buffer_symbol();

/// Raises a flag in mapped host memory.
hipError_t raise(hipStream_t stream, std::uint32_t* flag);

/// Holds the stream until `release` is raised. After `limit_ticks` it raises `timed_out` and ends.
hipError_t block(hipStream_t stream, const std::uint32_t* release, std::uint32_t* timed_out,
                 std::uint64_t limit_ticks);

/// Each block runs for `ticks`. The first raises `started`, unless that is null.
hipError_t spin(const Launch& launch, std::uint64_t ticks, std::uint32_t* started);

hipError_t read_clock(hipStream_t stream, std::uint64_t* ticks);

/// Copies with loads and stores instead of a copy engine. `bytes` is a multiple of 16.
hipError_t copy(const Launch& launch, void* destination, const void* source, std::size_t bytes);

}  // namespace hipgauge::kernels
