// What the simulated runtime offers beyond HIP.
#pragma once

#include <chrono>

namespace sim {

/// The time on the runtime's clock. Reading it lets queued work that is due take place, so a host that
/// polls memory between reads sees the device make progress.
std::chrono::nanoseconds now();

bool clock_is_virtual();

/// The CPU time of all jobs that calls have handed to the runtime's helper thread. On the virtual clock those
/// jobs take no real time, so only this shows them.
std::chrono::nanoseconds other_thread_cpu();

}  // namespace sim
