#include "harness/hip/device.hpp"

#include "harness/machine/emulator.hpp"
#include "kernels/kernels.hpp"

namespace hipgauge {

void fill_signal_pool(hipStream_t stream) {
  constexpr int waits = on_amd ? 80 : 0;
  for (int i = 0; i < waits; ++i) {
    run_one_kernel(stream);
    let_emulator_catch_up();
  }
}

std::string_view name(Priority priority) {
  constexpr std::array<std::string_view, priorities.size()> names{"low", "normal", "high"};
  return names.at(static_cast<std::size_t>(priority));
}

int priority_number(Priority priority) {
  int least = 0;
  int greatest = 0;
  HIP_CHECK(hipDeviceGetStreamPriorityRange(&least, &greatest));
  return std::array{least, 0, greatest}.at(static_cast<std::size_t>(priority));
}

int count_devices() {
  int count = 0;
  const hipError_t status = hipGetDeviceCount(&count);
  if (status == hipErrorNoDevice || status == hipErrorInvalidDevice || status == hipErrorInsufficientDriver ||
      (status == hipSuccess && count == 0)) {
    throw NoGpu(
        fmt::format("no GPU: hipGetDeviceCount found none ({}). Check the driver, access to the device "
                    "files, and any *_VISIBLE_DEVICES variable.",
                    hipGetErrorName(status)));
  }
  check(status, "hipGetDeviceCount");
  return count;
}

void start_runtime(int index) {
  HIP_CHECK(hipSetDevice(index));
  HIP_CHECK(hipFree(nullptr));
}

hipDeviceProp_t device_properties(int index) {
  hipDeviceProp_t properties{};  // NVIDIA leaves AMD's fields unwritten
  HIP_CHECK(hipGetDeviceProperties(&properties, index));
  return properties;
}

void run_one_kernel(hipStream_t stream) {
  HIP_CHECK(kernels::count({.stream = stream}));
  synchronise(stream);
}

std::vector<Stream> make_used_streams(std::size_t count, unsigned flags, Priority priority) {
  const int number = priority_number(priority);
  std::vector<Stream> streams(count);
  for (Stream& stream : streams) {
    stream = make_stream(flags, number);
    HIP_CHECK(kernels::count({.stream = stream.get()}));
  }
  HIP_CHECK(hipDeviceSynchronize());
  return streams;
}

Device::Device(int index) : index_(index), properties_(device_properties(index)) {
  start_runtime(index);
  for (hipStream_t implicit : {hipStream_t{}, hipStreamPerThread}) {
    HIP_CHECK(kernels::count({.stream = implicit}));
  }
  stream_ = make_stream();
  for (const Priority priority : priorities) {
    if (!needs_own_queues(priority)) {
      fill_queue_pool(priority);
    }
  }
  fill_signal_pool(nullptr);
  fill_signal_pool(stream());
}

std::uint64_t Device::ticks_per_second() {
  return ticks_per_second_.get([&] { return measure_kernel_clock(stream()); });
}

const DeviceTimer& Device::timer() {
  return timer_.get([&] { return DeviceTimer(ticks_per_second()); });
}

std::uint64_t Device::ticks(Nanoseconds duration) { return to_ticks(duration, ticks_per_second()); }

void Device::require(hipDeviceAttribute_t attribute, std::string_view feature) const {
  int supported = 0;
  HIP_CHECK(hipDeviceGetAttribute(&supported, attribute, index_));
  if (supported == 0) {
    throw Skip(fmt::format("the device does not support {}", feature));
  }
}

void Device::fill_queue_pool(Priority priority) {
  // AMD keeps four hardware queues for each priority, and NVIDIA eight channels.
  constexpr std::size_t streams = 8;
  if (filled_pools_.insert(priority).second) {
    make_used_streams(streams, hipStreamNonBlocking, priority);
  }
}

void Device::prepare_for_many_streams() {
  if (!std::exchange(had_many_streams_, true)) {
    make_used_streams(most_streams, hipStreamDefault);
  }
}

}  // namespace hipgauge
