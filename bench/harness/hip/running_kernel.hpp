#pragma once

#include "harness/hip/device.hpp"
#include "harness/timing/sampling.hpp"

namespace hipgauge {

/// For calls that take another path while the device is busy: a kernel that has not ended when the timed call
/// begins. On a GPU it runs for 20 us, so a call that is being counted, which is far slower, finds it done.
/// Under the emulator it is held until the counted call waits.
class RunningKernel {
 public:
  explicit RunningKernel(Device& device);
  RunningKernel(const RunningKernel&) = delete;
  RunningKernel& operator=(const RunningKernel&) = delete;
  ~RunningKernel();

  void start(hipStream_t stream);

  template <class Operation>
  void time(Timer& timer, Operation operation) {
    timer.time([&] {
      if (held_ && !trap_flag::is_set()) {
        release_.raise();
      }
      operation();
    });
    release();
  }

 private:
  void release();

  bool held_;
  std::uint64_t ticks_;
  Flag started_;
  Flag release_;
  Flag timed_out_;
};

}  // namespace hipgauge
