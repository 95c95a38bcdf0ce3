// From a trace to the counters of a result file.
#pragma once

#include <map>
#include <string>

#include "harness/work/stepper.hpp"

namespace hipgauge {

using Counters = std::map<std::string, std::size_t>;

/// `instructions`, `runtime_instructions`, `syscalls` and `atomics`, and their parts by library, function
/// and system call.
Counters attribute(const Trace& trace);

/// Whether a library, named as in `instructions_in:`, is part of a GPU vendor's runtime or driver.
bool is_vendor_library(std::string_view name);

}  // namespace hipgauge
