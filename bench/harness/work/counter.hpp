// Counting the work in a benchmark's timed regions.
#pragma once

#include "harness/work/attribution.hpp"

namespace hipgauge {

/// At about 10 us a step, this is 3 s.
inline constexpr std::size_t default_max_steps = 300'000;

/// What one operation executes, or why that is not known.
struct Work {
  Counters counters{};
  std::string why_not{};

  [[nodiscard]] bool counted() const { return !counters.empty(); }
  [[nodiscard]] std::size_t instructions() const { return counters.at("instructions"); }
};

/// The median count, or the lower of the middle two. Not the least: a pool that grows or a wait that polls
/// again adds to a count, but a runtime that has just tidied up in the background takes from it.
Work typical(std::vector<Work> counts);

/// Whether further counts of the same operation would not be worth their time.
bool settled(const std::vector<Work>& counts);

/// Keeps a count for each region that is stepped.
class WorkCounter {
 public:
  enum class Regions : std::uint8_t { until_settled, all };

  explicit WorkCounter(std::size_t max_steps, Regions regions = Regions::until_settled)
      : max_steps_(max_steps), regions_(regions) {}

  /// Whether the next region is to be stepped. If so, the thread is ready for the trap flag.
  bool begin();
  /// After that region, with the trap flag clear again.
  void end();

  [[nodiscard]] const std::vector<Work>& counts() const { return counts_; }

 private:
  std::size_t max_steps_;
  Regions regions_;
  std::vector<Work> counts_;
};

}  // namespace hipgauge
