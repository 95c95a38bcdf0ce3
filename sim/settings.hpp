// The HIPGAUGE_SIM_* variables, which docs/architecture.md lists.
#pragma once

#include <chrono>
#include <map>
#include <string>

namespace sim {

using Time = std::chrono::nanoseconds;

/// A number for each of some calls, by name.
using ByCall = std::map<std::string, long long, std::less<>>;

struct Settings {
  bool virtual_clock;
  int devices;
  std::size_t memory_bytes;
  bool launches_block;
  bool spins_when_idle;
  bool optional_features;
  double event_scale;
  /// Nanoseconds added to each call.
  ByCall delay;
  /// Instructions added to each call.
  ByCall work;
  /// From this call on, counting from one, the call fails, does nothing, or kills the process.
  ByCall fail;
  ByCall drop;
  ByCall crash;
};

/// A value that makes no sense ends the process with exit code 2.
const Settings& settings();

}  // namespace sim
