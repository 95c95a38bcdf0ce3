// Regressions that the settings plant in a call.
#pragma once

#include <cstddef>

#include "settings.hpp"

namespace sim {

/// Executes this many instructions, to within one, on top of a fixed few.
[[gnu::always_inline]] inline void execute(long long instructions) {
#ifdef __x86_64__
  long long rounds = instructions / 2 + 1;
  asm volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#else
  for (long long round = instructions / 2; round > 0; --round) {
    asm volatile("");
  }
#endif
}

/// What is planted in one use of a call, and is left for the calling thread to do where it can be counted.
struct Planted {
  long long instructions = 0;
  long long syscalls = 0;
  long long locks = 0;
  long long allocations = 0;
  /// The length of a job for the helper thread, which the call waits for.
  Time awaited{};
};

/// For the `use`th use of a call, counting from one: carries out delays, leaks and jobs for the helper
/// thread, and returns the rest. The runtime's lock must be held.
Planted plant(const char* call, long long use, std::size_t live_objects);

void perform(const Planted& planted);

/// The runtime's lock must be held.
void free_backlog();

}  // namespace sim
