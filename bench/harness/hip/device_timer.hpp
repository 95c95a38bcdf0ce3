#pragma once

#include <functional>

#include "harness/hip/flag.hpp"

namespace hipgauge {

/// Times work between two events on the device. The work is queued behind a kernel that blocks until
/// all of it is there, so that no gap on the host gets in.
class DeviceTimer {
 public:
  /// Throws unless kernels can block the stream and event times agree with the host's clock.
  explicit DeviceTimer(std::uint64_t ticks_per_second);

  /// `enqueue` must not wait for the stream, and its kernels must have run before: loading one would wait.
  Nanoseconds time(hipStream_t stream, const std::function<void()>& enqueue) const;

 private:
  void check_launches_return(hipStream_t stream) const;
  void check_event_times(hipStream_t stream) const;

  std::uint64_t ticks_per_second_;
  Flag release_;
  Flag timed_out_;
  Event start_ = make_event();
  Event stop_ = make_event();
};

/// The rate of the clock that kernels read, measured against the host's: not every runtime reports it.
std::uint64_t measure_kernel_clock(hipStream_t stream);

inline std::uint64_t to_ticks(Nanoseconds duration, std::uint64_t ticks_per_second) {
  return static_cast<std::uint64_t>(std::chrono::duration<double>(duration).count() *
                                    static_cast<double>(ticks_per_second));
}

}  // namespace hipgauge
