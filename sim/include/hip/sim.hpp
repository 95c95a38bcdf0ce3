// What the simulated runtime offers beyond HIP.
#pragma once

#include <chrono>

namespace sim {

/// The time on the runtime's clock. Reading it lets queued work that is due take place, so a host that
/// polls memory between reads sees the device make progress.
std::chrono::nanoseconds now();

bool clock_is_virtual();

}  // namespace sim
