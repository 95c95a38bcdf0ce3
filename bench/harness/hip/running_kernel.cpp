#include "harness/hip/running_kernel.hpp"

#include "harness/machine/emulator.hpp"
#include "harness/work/stepper.hpp"
#include "kernels/kernels.hpp"

namespace hipgauge {
namespace {

/// Ten seconds on a real GPU. The emulator's clock has no rate that could be measured.
constexpr std::uint64_t longest_hold_ticks = 1'000'000'000;

}  // namespace

RunningKernel::RunningKernel(Device& device)
    : held_(emulator().has_value()),
      ticks_(held_ ? longest_hold_ticks : device.ticks(std::chrono::microseconds(20))) {}

RunningKernel::~RunningKernel() { release(); }

void RunningKernel::start(hipStream_t stream) {
  if (held_) {
    release_.lower();
    HIP_CHECK(kernels::block(stream, release_.on_device(), timed_out_.on_device(), ticks_));
    release_when_waiting(release_.on_device());  // on AMD the host sees it at the same address
  } else {
    started_.lower();
    HIP_CHECK(kernels::spin({.stream = stream}, ticks_, started_.on_device()));
    started_.await("the kernel to start");
  }
}

void RunningKernel::release() {
  if (held_) {
    release_.raise();
    release_when_waiting(nullptr);
  }
}

}  // namespace hipgauge
