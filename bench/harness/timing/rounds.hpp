// Calling a benchmark's sampling function again and again, on a machine that may have other things to do.
#pragma once

#include "harness/timing/sampling.hpp"

namespace hipgauge {

/// Keeps the samples of all rounds, less the time for which this thread waited for a core. That would look
/// like a stall of the runtime's. Only one may exist at a time.
class Rounds {
 public:
  /// With room for this many samples, so that taking them leaves the heap as it is.
  Rounds(const std::function<void(Timer&)>& take_sample, std::size_t room);

  /// Before the first round, and after any pause.
  void resume();

  /// Returns how long it took, with its untimed parts and without its wait for a core.
  Nanoseconds take();

  /// Forgets the samples so far.
  void clear();

  /// In nanoseconds for each call.
  [[nodiscard]] std::span<const double> samples() const { return samples_; }
  [[nodiscard]] std::size_t calls() const { return calls_; }
  /// Whether this thread took the samples, as opposed to other threads or the device.
  [[nodiscard]] bool timed_here() const { return timed_here_; }

 private:
  void shorten(std::span<double> samples, Nanoseconds waited) const;

  const std::function<void(Timer&)>& take_sample_;
  std::vector<double>& samples_;
  Timer timer_;
  std::size_t calls_ = 0;
  bool timed_here_ = false;
  std::chrono::nanoseconds began_{};
  Nanoseconds waited_{};
  std::optional<Nanoseconds> shortest_round_;
  std::optional<double> shortest_sample_;
};

}  // namespace hipgauge
