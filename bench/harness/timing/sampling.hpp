// Taking samples and summing them up. Nothing here knows HIP.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "harness/timing/clock.hpp"

namespace hipgauge {

/// Fewer samples than this say nothing about the 99th percentile.
inline constexpr std::size_t samples_for_p99 = 200;

struct Budget {
  Nanoseconds min_time = std::chrono::microseconds(clock_is_virtual() ? 0 : 500);
  Nanoseconds min_warmup_time{};
  /// If not zero, take this many samples and ignore `min_time`.
  std::size_t fixed_samples = 0;
  std::size_t min_samples = 1;
};

/// One repetition. Times are in nanoseconds per operation.
struct Summary {
  double mean = 0;
  double p50 = 0;
  std::optional<double> p99;
  double cpu = 0;
  std::size_t samples = 0;
};

/// Handed to a benchmark's sampling function, which marks with it the part to time.
class Timer {
 public:
  template <class Operation>
  void time(Operation&& operation) {
    record(elapsed(operation));
  }

  /// For calls too short to time alone.
  template <class Operation>
  void time_batch(std::size_t size, Operation&& operation) {
    record(elapsed([&] {
             for (std::size_t i = 0; i < size; ++i) {
               operation();
             }
           }),
           size);
  }

  /// A batch with one operation for each item.
  template <class Items, class Operation>
  void time_each(Items& items, Operation&& operation) {
    record(elapsed([&] {
             for (auto& item : items) {
               operation(item);
             }
           }),
           std::size(items));
  }

  /// A time taken elsewhere, for this many operations.
  void record(Nanoseconds time, std::size_t operations = 1);

  [[nodiscard]] std::size_t samples() const { return samples_.size(); }
  [[nodiscard]] Nanoseconds total() const { return total_; }

  [[nodiscard]] Summary summarise(Nanoseconds cpu_time) const;

 private:
  std::vector<double> samples_;
  std::size_t operations_ = 0;
  Nanoseconds total_{};
};

/// Warms up, then calls `take_sample` until the budget is met or the cap on wall time is reached.
Summary sample(const Budget& budget, const std::function<void(Timer&)>& take_sample);

/// Linear interpolation between the order statistics of a sorted sequence.
double quantile(std::span<const double> sorted, double fraction);

}  // namespace hipgauge
