// Following the calling thread instruction by instruction, with no debugger, privilege or hardware counter.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hipgauge {

/// What a thread executed while it was stepped.
struct Trace {
  /// Why stepping ended before the region did.
  enum class Cut : std::uint8_t { none, cap, new_process, trap_taken };

  /// One for each instruction. A repeated string instruction, and a call into the vDSO, are one each.
  std::vector<std::uintptr_t> addresses;
  /// The number of each system call.
  std::vector<std::uint32_t> syscalls;
  std::size_t atomics = 0;
  Cut cut = Cut::none;
};

/// Why this process cannot step itself, if it cannot.
std::optional<std::string> why_not_steppable();

/// Readies the calling thread. From then on, whatever it executes with the trap flag set is traced.
void begin_trace(std::size_t max_steps);

/// The trap flag must be clear again. The result lasts until the next trace begins.
const Trace& end_trace();

}  // namespace hipgauge
