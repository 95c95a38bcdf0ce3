// The sustained repetition: a benchmark at full speed, for long enough to show what a median hides.
//
// It runs in windows of up to some thousand calls. Chance only adds to a stall, to other threads' time and
// to growth, so a first window that shows none of them is the last. Otherwise more follow, and the quietest
// counts.
#pragma once

#include <array>
#include <string_view>

#include "harness/timing/sampling.hpp"

namespace hipgauge {

/// One of the counters in `Summary::sustained`. Each is per operation, but for those of a stall.
struct SustainedCounter {
  enum class Unit : std::uint8_t { nanoseconds, plain };
  const char* name;
  Unit unit;
};

inline constexpr auto sustained_counters = [] {
  constexpr auto nanoseconds = SustainedCounter::Unit::nanoseconds;
  constexpr auto plain = SustainedCounter::Unit::plain;
  return std::to_array<SustainedCounter>({{"mean", nanoseconds},
                                          {"window_p50", nanoseconds},
                                          {"stall_time", nanoseconds},
                                          {"stall_period", plain},
                                          {"other_thread_cpu", nanoseconds},
                                          {"retained_bytes", plain},
                                          {"retained_device_bytes", plain},
                                          {"retained_handles", plain}});
}();

/// What the repetition asks of the runtime, apart from the benchmark's calls.
struct RuntimeCalls {
  /// The bytes in use on the device, or none if it does not say.
  std::function<std::optional<std::size_t>()> device_memory;
  /// Waits for all work, after which a runtime has no cause to keep what belonged to it.
  std::function<void()> finish;
};

/// Of the result only `samples` and `sustained` are set.
Summary sustain(const Budget& budget, const std::function<void(Timer&)>& take_sample,
                const RuntimeCalls& runtime);

}  // namespace hipgauge
