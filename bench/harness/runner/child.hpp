// Measuring in a fresh copy of this executable: for cold figures, and for benchmarks that leave lasting
// state.
#pragma once

#include <map>

#include "harness/runner/options.hpp"

namespace hipgauge {

using Repetitions = std::map<const Entry*, std::vector<Result>>;

inline int repetitions(const Entry& entry, const Options& options) {
  return entry.cold ? 1 : options.repetitions;
}

/// Starts the children that the selection needs, one at a time. Each benchmark that belongs in one gets a
/// result for every repetition, also when its child dies.
Repetitions measure_in_children(const Selection& selection, const Options& options);

/// The child's side: runs the selection in turns, and sends each result to the parent.
void measure_as_child(const Selection& selection, const Options& options);

}  // namespace hipgauge
