// The counts of one operation. They leave out what depends on the heap or on another thread's timing, so that
// equal builds count the same, and one more system call, lock or allocation shows.
#pragma once

#include "harness/work/trace.hpp"

namespace hipgauge {

struct Tally {
  std::size_t instructions = 0;
  std::size_t runtime_instructions = 0;
  /// Those inside malloc, free and their kin, which depend on the state of the heap.
  std::size_t allocator_instructions = 0;
  /// Without those that wake a thread or wait to be woken. A wait's yielding, sleeping or polling is one,
  /// however many rounds it takes.
  std::size_t syscalls = 0;
  /// Locked instructions, without those of the allocator, condition variables and semaphores. To take or
  /// release a mutex is at most one.
  std::size_t atomics = 0;
  /// Calls of malloc, operator new and their kin.
  std::size_t allocations = 0;
  std::size_t packets = 0;
  /// Whether it yielded, slept or polled.
  bool paused = false;
};

/// Also marks the steps that it counts.
Tally tally(Trace& trace);

}  // namespace hipgauge
