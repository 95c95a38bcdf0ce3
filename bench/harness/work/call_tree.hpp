// Who called what, rebuilt from each step's address and stack pointer. docs/formats.md has the format.
#pragma once

#include <map>
#include <string>

#include "harness/work/trace.hpp"

namespace hipgauge {

/// For each of a tree's counts, the tallied trace that it comes from. Mostly they are one and the same.
struct TreeSources {
  const Trace& instructions;
  const Trace& atomics;
  const Trace& allocations;
  const Trace& syscalls;
};

/// One benchmark's, as JSON with `frames` and `nodes`.
std::string call_tree(const TreeSources& sources);

/// The JSON of a result file's `call_trees`, in which the benchmarks share their frames. Empty trees are left
/// out.
std::string call_trees_json(const std::map<std::string, std::string>& tree_by_benchmark);

}  // namespace hipgauge
