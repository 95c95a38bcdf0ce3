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

 private:
  Result attempt(const Entry& entry, bool first_repetition);

  Target& target_;
  Budget budget_;
  std::map<const Entry*, Result> latest_;
};

/// Whether the benchmark can run here, as a result without figures.
Result try_precondition(const Entry& entry);

}  // namespace hipgauge
