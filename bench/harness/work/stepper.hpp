// Following the calling thread instruction by instruction, with no debugger, privilege or hardware counter.
#pragma once

#include <optional>
#include <string>

#include "harness/work/trace.hpp"

namespace hipgauge {

/// Why this process cannot step itself, if it cannot.
std::optional<std::string> why_not_steppable();

/// Readies the calling thread. From then on, whatever it executes with the trap flag set is traced.
void begin_trace(std::size_t max_steps);

/// The trap flag must be clear again.
Trace end_trace();

/// For an operation that must find the GPU still busy, as it does at full speed. A kernel waits for this word
/// of host memory to be 1. The stepped thread sets it when it first waits, or has handed HSA a transfer. Null
/// ends the arrangement.
void release_when_waiting(std::uint32_t* word);

/// Whether there is such a word.
bool holds_a_kernel();

}  // namespace hipgauge
