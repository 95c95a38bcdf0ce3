// The parts of a trace's counts, as counters of a result file.
#pragma once

#include "harness/work/counter.hpp"

namespace hipgauge {

/// `instructions_in:` each library, and `instructions_of:` the larger functions of a vendor's library that
/// has all its symbols.
Counters parts_of_instructions(const Trace& trace);

/// `syscalls_of:` each name.
Counters parts_of_syscalls(const Trace& trace);

}  // namespace hipgauge
