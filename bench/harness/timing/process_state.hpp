// What this process holds, and what its other threads do. Reading either leaves the heap as it was.
#pragma once

#include <cstddef>
#include <optional>

#include "harness/timing/clock.hpp"

namespace hipgauge {

/// Under a sanitizer the heap is not the C library's, and freed memory is kept for a while.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool heap_is_readable = false;
#else
inline constexpr bool heap_is_readable = true;
#endif

struct Holdings {
  /// Bytes that malloc has handed out.
  double heap = 0;
  /// Bytes of address space, apart from malloc's.
  double mappings = 0;
  /// Descriptors and threads.
  double handles = 0;
  /// Bytes in use on the device, which the caller must fill in.
  double device = 0;
};

/// Throws Failure if the process has no descriptor left to look with.
Holdings read_holdings();

/// Lifts the limit on descriptors as far as it goes. A leak that met it would look like a full pool.
void allow_many_descriptors();

/// How long this thread has been ready to run while others had its core. Zero if the kernel does not say.
Nanoseconds time_waited_for_a_core();

/// CPU time that threads other than the caller have used so far.
struct OtherThreads {
  Nanoseconds all{};
  /// Without the threads that have ended.
  Nanoseconds alive{};
};

OtherThreads read_other_threads();

/// Waits while other threads work off a backlog. If they `were_busy`, one that naps between its jobs is
/// waited for too. Threads that never rest are waited for once, and not again until they have rested.
void let_other_threads_finish(bool were_busy);

}  // namespace hipgauge
