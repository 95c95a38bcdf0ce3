// Counting the work in a benchmark's timed regions.
#pragma once

#include <map>
#include <string>

#include "harness/work/stepper.hpp"
#include "harness/work/tally.hpp"
#include "harness/work/thread_waits.hpp"

namespace hipgauge {

/// At about 10 us a step, this is 3 s.
inline constexpr std::size_t default_max_steps = 300'000;
/// Under the emulator an operation that is not counted has no time to be judged by either. This takes in a
/// cold stream's creation and a module's loading.
inline constexpr std::size_t emulated_max_steps = 1'000'000;

using Counters = std::map<std::string, std::size_t>;

/// What one operation executes, or why that is not known.
struct Work {
  Counters counters{};
  std::string why_not{};
  /// For `call_trees_json`. It is one line of printable ASCII.
  std::string tree{};

  [[nodiscard]] bool counted() const { return !counters.empty(); }
  [[nodiscard]] std::size_t instructions() const { return counters.at("instructions"); }
};

/// Steps the regions that it is shown, and sums them up.
class WorkCounter {
 public:
  enum class Regions : std::uint8_t { until_settled, all };

  explicit WorkCounter(std::size_t max_steps, Regions regions = Regions::until_settled);

  /// Whether the next region is to be stepped. If so, the thread is ready for the trap flag.
  bool begin();
  /// After that region, with the trap flag clear again.
  void end();

  /// How many have ended.
  [[nodiscard]] std::size_t regions() const { return ended_; }
  /// Whether the next region is to be counted, and so wants the runtime in the state in which it is timed.
  [[nodiscard]] bool counts_next() const;
  /// Whether further regions of the same operation would not be worth their time.
  [[nodiscard]] bool settled() const;

  /// Where all regions were the same operation.
  [[nodiscard]] Work typical() const;
  /// Where each was another.
  [[nodiscard]] Work work(std::size_t region) const;

 private:
  std::size_t max_steps_;
  Regions regions_;
  std::size_t ended_ = 0;
  /// Whether HSA's packets can be seen from this thread.
  bool sees_hsa_ = false;
  /// An operation that may wait for a held kernel cannot be tried at full speed.
  bool held_a_kernel_ = false;
  std::vector<Trace> traces_;
  /// One for each trace. None for one that was cut.
  std::vector<std::optional<Tally>> tallies_;
  ThreadWaitTest thread_wait_test_;
};

}  // namespace hipgauge
