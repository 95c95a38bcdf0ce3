// bench/kernels/kernels.hpp on the CPU.
#include "kernels/kernels.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/modules.hpp"
#include "runtime.hpp"

/// Triple-chevron launches, under HIP's name for them, so that faults can be injected there too.
extern "C" hipError_t hipLaunchKernelGGL(hipStream_t stream, const sim::Work& work) {
  return sim::call(__func__, [&] { sim::launch(stream, work); });
}

namespace hipgauge::kernels {
namespace {

using sim::kernel_time;
using sim::Time;

/// The kernels' clock runs at 100 MHz, so a host that took ticks for nanoseconds would show.
constexpr Time tick{10};

std::uint64_t counter = 0;
std::array<std::byte, symbol_bytes + 4096> buffer;

sim::Work count_at(std::uint64_t* address, std::uint64_t amount = 1) {
  return {kernel_time, [=](Time) { *address += amount; }};
}

constexpr sim::Kernel counting{[](void**) { return count_at(&counter); }};
constexpr sim::Kernel adding{[](void** arguments) {
  return count_at(&counter, static_cast<unsigned char*>(arguments[0])[add_argument_bytes - 1]);
}};
constexpr sim::Kernel counting_at{
    [](void** arguments) { return count_at(*static_cast<std::uint64_t**>(arguments[0])); }};

}  // namespace

hipError_t count(const Launch& launch, std::size_t /*argument_bytes*/) {
  return hipLaunchKernelGGL(launch.stream, count_at(&counter));
}

const void* count_function() { return &counting; }
const void* add_function() { return &adding; }
const void* counter_symbol() { return &counter; }
const void* module_image() { return &counting_at; }
const void* many_kernels_image() { return &counting_at; }
const void* scratch_image() { return &counting_at; }
const void* heap_image() { return &counting_at; }
const void* buffer_symbol() { return buffer.data(); }

hipError_t raise(hipStream_t stream, std::uint32_t* flag) {
  return hipLaunchKernelGGL(stream, {kernel_time, [flag](Time) { *flag = 1; }});
}

hipError_t block(hipStream_t stream, const std::uint32_t* release, std::uint32_t* timed_out,
                 std::uint64_t limit_ticks) {
  const auto gate = [=](Time start, Time present) -> std::optional<Time> {
    if (*release == 0) {
      if (present - start <= tick * static_cast<Time::rep>(limit_ticks)) {
        return std::nullopt;
      }
      *timed_out = 1;
    }
    return present;
  };
  // It lasts until the work behind it could have started, as it does on a device that has all of it at hand.
  return hipLaunchKernelGGL(stream, {.duration = 4 * kernel_time, .gate = gate});
}

hipError_t spin(const Launch& launch, std::uint64_t ticks, std::uint32_t* started) {
  const hipError_t status = started != nullptr ? raise(launch.stream, started) : hipSuccess;
  return status != hipSuccess
             ? status
             : hipLaunchKernelGGL(launch.stream,
                                  {std::max(kernel_time, tick * static_cast<Time::rep>(ticks))});
}

hipError_t read_clock(hipStream_t stream, std::uint64_t* ticks) {
  return hipLaunchKernelGGL(
      stream, {kernel_time, [ticks](Time end) { *ticks = static_cast<std::uint64_t>(end / tick); }});
}

hipError_t copy(const Launch& launch, void* destination, const void* source, std::size_t bytes) {
  return hipLaunchKernelGGL(
      launch.stream, {sim::transfer_time(bytes), [=](Time) { std::memcpy(destination, source, bytes); }});
}

}  // namespace hipgauge::kernels
