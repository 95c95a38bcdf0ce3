#include "harness/hip/device_timer.hpp"

#include "kernels/kernels.hpp"

namespace hipgauge {
namespace {

using namespace std::chrono_literals;

/// A busy host or a shared GPU can spoil one attempt at a self-check. A broken timer spoils them all.
constexpr int attempts = 5;

struct ClockReading {
  Nanoseconds host;
  std::uint64_t device;
};

/// Reads both clocks several times, and keeps the reading that the host brackets most tightly.
ClockReading read_clocks(hipStream_t stream) {
  const PinnedMemory memory =
      allocate_pinned(sizeof(std::uint64_t), hipHostMallocMapped | hipHostMallocCoherent);
  auto* on_device = static_cast<std::uint64_t*>(mapped_address({static_cast<std::byte*>(memory.get())}));
  *static_cast<std::uint64_t*>(memory.get()) = 0;
  ClockReading best{};
  Nanoseconds tightest = Nanoseconds::max();
  for (int i = 0; i < 4 * attempts; ++i) {
    const auto before = now();
    HIP_CHECK(kernels::read_clock(stream, on_device));
    synchronise(stream);
    const Nanoseconds bracket = now() - before;
    if (bracket < tightest) {
      tightest = bracket;
      best = {before + bracket / 2, *static_cast<std::uint64_t*>(memory.get())};
    }
  }
  return best;
}

}  // namespace

std::uint64_t measure_kernel_clock(hipStream_t stream) {
  const ClockReading first = read_clocks(stream);
  while (now() < first.host + 10ms) {
  }
  const ClockReading second = read_clocks(stream);
  if (second.device <= first.device) {
    throw Failure("the clock that kernels read does not advance, so their waits could not time out");
  }
  const std::chrono::duration<double> between = second.host - first.host;
  return static_cast<std::uint64_t>(static_cast<double>(second.device - first.device) / between.count());
}

DeviceTimer::DeviceTimer(std::uint64_t ticks_per_second) : ticks_per_second_(ticks_per_second) {
  const Stream stream = make_stream();
  check_launches_return(stream.get());
  check_event_times(stream.get());
}

Nanoseconds DeviceTimer::time(hipStream_t stream, const std::function<void()>& enqueue) const {
  release_.lower();
  timed_out_.lower();
  HIP_CHECK(kernels::block(stream, release_.on_device(), timed_out_.on_device(),
                           to_ticks(wait_limit, ticks_per_second_)));
  try {
    HIP_CHECK(hipEventRecord(start_.get(), stream));
    enqueue();
    HIP_CHECK(hipEventRecord(stop_.get(), stream));
  } catch (...) {
    release_.raise();
    check_later(hipStreamSynchronize(stream), "hipStreamSynchronize");
    throw;
  }
  release_.raise();
  synchronise(stream);
  if (timed_out_.raised()) {
    throw Failure("the blocking kernel timed out before the work was queued");
  }
  float milliseconds = 0;
  HIP_CHECK(hipEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
  if (!(milliseconds > 0)) {
    throw Failure(fmt::format("event times are out of order: {} ms from start to stop", milliseconds));
  }
  return std::chrono::duration<double, std::milli>(milliseconds);
}

void DeviceTimer::check_launches_return(hipStream_t stream) const {
  for (int i = 0; i < attempts; ++i) {
    release_.lower();
    timed_out_.lower();
    HIP_CHECK(kernels::block(stream, release_.on_device(), timed_out_.on_device(),
                             to_ticks(20ms, ticks_per_second_)));
    release_.raise();
    synchronise(stream);
    if (!timed_out_.raised()) {
      return;
    }
  }
  throw Failure(
      "a launch waits for its kernel, so work cannot be queued for the device's timer "
      "(is CUDA_LAUNCH_BLOCKING, HIP_LAUNCH_BLOCKING or AMD_SERIALIZE_KERNEL set?)");
}

void DeviceTimer::check_event_times(hipStream_t stream) const {
  constexpr Nanoseconds length = 1ms;
  constexpr double tolerance = 0.1;
  const auto spin = [&] {
    HIP_CHECK(kernels::spin({.stream = stream}, to_ticks(length, ticks_per_second_), nullptr));
  };
  spin();
  synchronise(stream);
  Nanoseconds by_events{};
  Nanoseconds by_host{};
  for (int i = 0; i < attempts; ++i) {
    by_host = elapsed([&] { by_events = time(stream, spin); });
    if (by_events <= by_host && std::abs(by_events / length - 1) <= tolerance) {
      return;
    }
  }
  throw Failure(
      fmt::format("event times disagree with the host's clock: a kernel of {:.0f} us took {:.0f} us by "
                  "events and {:.0f} us on the host",
                  length / 1us, by_events / 1us, by_host / 1us));
}

}  // namespace hipgauge
