#pragma once

#include <chrono>
#include <ctime>

#ifdef HIPGAUGE_SIM
#include <hip/sim.hpp>
#endif

namespace hipgauge {

using Nanoseconds = std::chrono::duration<double, std::nano>;

/// The clock behind every host-timed figure. The simulated runtime brings its own, which can be virtual.
inline std::chrono::nanoseconds now() {
#ifdef HIPGAUGE_SIM
  return sim::now();
#else
  return std::chrono::steady_clock::now().time_since_epoch();
#endif
}

/// On a virtual clock every sample is like the last, and the host's own work takes no time.
inline bool clock_is_virtual() {
#ifdef HIPGAUGE_SIM
  return sim::clock_is_virtual();
#else
  return false;
#endif
}

inline Nanoseconds process_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

template <class Operation>
Nanoseconds elapsed(Operation&& operation) {
  const auto start = now();
  operation();
  return now() - start;
}

}  // namespace hipgauge
