// How many times to count an operation, and which of those counts to report.
#pragma once

#include <optional>
#include <span>

#include "harness/work/tally.hpp"

namespace hipgauge {

/// Of the same operation, in order. None stands for one that could not be counted.
using Tallies = std::span<const std::optional<Tally>>;

/// Whether further counts would not be worth their time.
bool enough_counts(Tallies tallies);

/// For each count, the index of the operation that is typical in it.
struct Typical {
  std::size_t instructions = 0;
  std::size_t syscalls = 0;
  std::size_t atomics = 0;
  std::size_t allocations = 0;
  std::size_t packets = 0;
};

/// The median, or the lower of the middle two. Not the least: a pool that grows or a wait that polls again
/// adds to a count, but a runtime that has just tidied up in the background takes from it. Only where a wait
/// paused, which it may do in most operations or in few, are the system calls the least.
Typical choose_typical(Tallies tallies);

}  // namespace hipgauge
