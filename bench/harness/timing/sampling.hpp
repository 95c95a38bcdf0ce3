// Taking samples and summing them up. Nothing here knows HIP.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/timing/clock.hpp"
#include "harness/work/counter.hpp"
#include "harness/work/trap_flag.hpp"

namespace hipgauge {

/// Fewer samples than this say nothing about the 99th percentile.
inline constexpr std::size_t samples_for_p99 = 200;

struct Budget {
  Nanoseconds min_time = std::chrono::microseconds(clock_is_virtual() ? 0 : 500);
  Nanoseconds min_warmup_time{};
  /// If not zero, take this many samples and ignore `min_time`.
  std::size_t fixed_samples = 0;
  std::size_t min_samples = 1;
  /// Count work in place of timing it. Only the fields below then matter.
  bool count = false;
  std::size_t max_steps = default_max_steps;
  /// Samples at full speed before each count. They bind symbols, load kernels and grow pools, and bring the
  /// runtime to the state in which it is timed. A fixed number, which no machine's speed changes.
  std::size_t lead_in = 16;
  /// This is the sustained repetition, which sustain.hpp describes. With `count` it reports no times.
  bool sustain = false;
};

/// Counters for a benchmark's row, by name.
using RowCounters = std::map<std::string, double>;

/// One repetition. Times are in nanoseconds per operation.
struct Summary {
  double mean = 0;
  double p50 = 0;
  std::optional<double> p99;
  double cpu = 0;
  std::size_t samples = 0;
  /// Only where work was to be counted. The times then mean nothing.
  std::optional<Work> work{};
  /// What the sustained repetition found, which goes with the last of the others.
  RowCounters sustained{};
};

/// With a nominal time, since Google Benchmark's format must have one.
Summary of_work(const Work& work);

/// Handed to a benchmark's sampling function, which marks with it the part to time, or to count.
class Timer {
 public:
  explicit Timer(WorkCounter* counter = nullptr) : counter_(counter) {}

  template <class Operation>
  void time(Operation&& operation) {
    time_batch(1, operation);
  }

  /// For benchmarks that share their steps, and each time another.
  template <class Operation>
  void time_if(bool timed, Operation&& operation) {
    timed ? time(operation) : operation();
  }

  /// For calls too short to time alone. The batch's last operation is the one whose work is counted.
  template <class Operation>
  [[gnu::always_inline]] void time_batch(std::size_t size, Operation&& operation) {
    const bool counts = counter_ != nullptr && counter_->begin();
    const auto start = now();
    {
      const LastStep last_step{counts};
      for (std::size_t left = size; left != 0; --left) {
        if (counts && left == 1) [[unlikely]] {
          trap_flag::set();
        }
        operation();
      }
    }
    record(now() - start, size);
    ++regions_;
    if (counts) {
      counter_->end();
    }
  }

  /// A batch with one operation for each item.
  template <class Items, class Operation>
  void time_each(Items& items, Operation&& operation) {
    time_batch(std::size(items), [&, item = std::begin(items)]() mutable { operation(*item++); });
  }

  /// A time taken elsewhere, for this many operations. It has no work to count.
  void record(Nanoseconds time, std::size_t operations = 1);

  /// Forgets the samples, and makes room for this many.
  void clear(std::size_t room = 0) {
    samples_.clear();
    samples_.reserve(room);
    regions_ = operations_ = 0;
    total_ = {};
  }

  [[nodiscard]] std::size_t operations() const { return operations_; }
  [[nodiscard]] std::size_t samples() const { return samples_.size(); }
  /// How many of the samples were taken here, and not just recorded.
  [[nodiscard]] std::size_t regions() const { return regions_; }
  [[nodiscard]] double sample(std::size_t index) const { return samples_.at(index); }
  [[nodiscard]] Nanoseconds total() const { return total_; }

  [[nodiscard]] Summary summarise(Nanoseconds cpu_time) const;

 private:
  /// Ends stepping, also where the operation throws.
  struct LastStep {
    bool stepping;
    [[gnu::always_inline]] ~LastStep() {
      if (stepping) [[unlikely]] {
        trap_flag::clear();
      }
    }
  };

  WorkCounter* counter_;
  std::vector<double> samples_;
  std::size_t regions_ = 0;
  std::size_t operations_ = 0;
  Nanoseconds total_{};
};

/// Warms up, then calls `take_sample` until the budget is met or the cap on wall time is reached.
Summary sample(const Budget& budget, const std::function<void(Timer&)>& take_sample);

/// Calls `measure` once, with no warm-up. Each region that it times is a figure of its own.
std::vector<Summary> sample_once(const Budget& budget, const std::function<void(Timer&)>& measure);

/// Linear interpolation between the order statistics of a sorted sequence.
double quantile(std::span<const double> sorted, double fraction);

}  // namespace hipgauge
