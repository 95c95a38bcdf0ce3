#pragma once

#include <map>

#include "harness/runner/catalogue.hpp"

namespace hipgauge {

/// Runs repetitions in this process, and turns whatever they throw into results.
class Runner {
 public:
  Runner(Target& target, const Budget& budget) : target_(target), budget_(budget) {}

  /// Once a benchmark has failed or been skipped, its later repetitions say the same without running.
  Result run(const Entry& entry);

  /// The same after another process has had the GPU, and this core.
  Result take_turn(const Entry& entry, int core);

  /// The latest repetition again, with what a sustained one finds, or the failure of that.
  Result sustain(const Entry& entry, int core = -1);

  /// Brings the device to its starting state now. A failure is left for the benchmarks to meet.
  void prepare();

 private:
  Result repeat(const Entry& entry, bool after_neighbour);
  Result attempt(const Entry& entry, Budget budget, bool first_repetition, bool after_neighbour);

  Target& target_;
  Budget budget_;
  std::map<const Entry*, Result> latest_;
};

Result failed_with(std::string message);

/// Whether the benchmark can run here, as a result without figures.
Result try_precondition(const Entry& entry);

}  // namespace hipgauge
