// The HIPGAUGE_SIM_* variables. As a CALL, triple chevrons are hipLaunchKernelGGL.
#pragma once

#include <chrono>
#include <map>
#include <string>

namespace sim {

using Time = std::chrono::nanoseconds;

/// A number for each of some calls, by name.
using ByCall = std::map<std::string, long long, std::less<>>;

struct Settings {
  /// CLOCK=virtual: figures repeat exactly.
  bool virtual_clock;
  /// DEVICES=N, up to two, each with MEMORY_MIB=N.
  int devices;
  std::size_t memory_bytes;
  /// LAUNCH_BLOCKING=1: launches wait.
  bool launches_block;
  /// IDLE_SPIN=1: an idle thread spins.
  bool spins_when_idle;
  /// FEATURES=0 takes them away.
  bool optional_features;
  /// EVENT_SCALE=X: event times are wrong by this factor.
  double event_scale;
  /// DELAY=CALL:NS,...: nanoseconds added to each call.
  ByCall delay;
  /// WORK=CALL:N,...: instructions added to each call.
  ByCall work;
  /// FAIL, DROP or CRASH=CALL[:N],...: from its Nth use on, counting from one, the call fails, does nothing,
  /// or kills the process.
  ByCall fail;
  ByCall drop;
  ByCall crash;
};

/// A value that makes no sense ends the process with exit code 2.
const Settings& settings();

}  // namespace sim
