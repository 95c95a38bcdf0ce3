// What a thread executed while it was stepped.
#pragma once

#include <cstdint>
#include <vector>

#include "harness/work/mapped_memory.hpp"

namespace hipgauge {

/// One instruction. A repeated string instruction is one, and so is a call that was made at full speed.
struct Step {
  enum class Kind : std::uint8_t { plain, call, atomic, syscall };

  std::uintptr_t address = 0;
  /// The stack pointer before it.
  std::uintptr_t stack = 0;
  Kind kind = Kind::plain;
  /// Whether `tally` counted it as each of these.
  bool counts_as_atomic = false;
  bool counts_as_allocation = false;
  bool counts_as_syscall = false;
  bool in_allocator = false;
  std::uint16_t syscall_number = 0;
  /// The packets and dependencies that it hands to HSA.
  std::uint16_t packets = 0;
  /// Of a system call or a function that starts here: an ioctl's is its request.
  std::uint32_t second_argument = 0;
};

struct Trace {
  /// Why stepping ended before the region did.
  enum class Cut : std::uint8_t { none, cap, new_process, trap_taken };

  std::pmr::vector<Step> steps{mapped_memory()};
  Cut cut = Cut::none;
};

}  // namespace hipgauge
