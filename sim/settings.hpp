// The HIPGAUGE_SIM_* variables. As a CALL, triple chevrons are hipLaunchKernelGGL.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>

namespace sim {

using Time = std::chrono::nanoseconds;

/// A number for each of some calls, by name.
using ByCall = std::map<std::string, long long, std::less<>>;

/// A regression in one call. KIND=CALL:AMOUNT[:N],... plants the amount in every Nth use of the call, or in
/// each. So DELAY=hipEventRecord:70000:100 is a stall of 70 us once in 100 calls.
struct Plant {
  enum class Kind : std::uint8_t {
    delay,            ///< nanoseconds
    work,             ///< instructions
    scan,             ///< instructions for each live object, and a nanosecond for each
    helper,           ///< nanoseconds of another thread's CPU time
    helper_wait,      ///< the same, and the call waits for that thread
    leak,             ///< bytes of heap
    leak_mapping,     ///< bytes of touched pages
    leak_device,      ///< bytes of device memory
    leak_descriptor,  ///< open files
    leak_thread,      ///< sleeping threads
    pool,             ///< bytes of heap, kept in each of the first N uses only
    backlog,          ///< bytes of heap, kept until hipDeviceSynchronize
    syscall,          ///< calls of mprotect
    lock,             ///< locks taken and released, at two locked instructions each
    allocation,       ///< pairs of malloc and free
  };

  Kind kind;
  long long amount;
  long long uses;
};

using Plants = std::multimap<std::string, Plant, std::less<>>;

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
  /// By call. Each kind's variable is its name in capitals.
  Plants plants;
  /// FAIL, DROP or CRASH=CALL[:N],...: from its Nth use on, counting from one, the call fails, does nothing,
  /// or kills the process.
  ByCall fail;
  ByCall drop;
  ByCall crash;
};

/// A value that makes no sense ends the process with exit code 2.
const Settings& settings();

}  // namespace sim
