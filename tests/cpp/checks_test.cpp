// Each check that a benchmark relies on, shown to pass and to fail.
#include <gtest/gtest.h>

#include "harness/hip/counted_kernel.hpp"
#include "harness/runner/runner.hpp"

namespace hipgauge {
namespace {

using namespace std::chrono_literals;

class Rows : public testing::TestWithParam<Memory> {
 protected:
  // Larger than one piece of the pattern, so that a row straddles two.
  static constexpr Shape shape{1000, 1100, 1027};

  void SetUp() override {
    write(source_, shape, Pattern::varied());
    write(target_, shape, Pattern::poison());
    copy(0);
  }

  void copy(std::size_t shift) {
    HIP_CHECK(hipMemcpy2D(address(target_), shape.pitch, address(source_) + shift, shape.pitch, shape.width,
                          shape.rows, hipMemcpyHostToHost));
  }
  void flip(std::size_t position) { address(target_)[position] ^= std::byte{1}; }
  void check() { verify(target_, shape, Pattern::varied()); }

 private:
  Scratch scratch_;
  View source_ = scratch_.any(Memory::pageable, shape.extent(), Slot::second);
  View target_ = scratch_.any(GetParam(), shape.extent());
};

TEST_P(Rows, ThatWereCopiedPass) { EXPECT_NO_THROW(check()); }

TEST_P(Rows, FailOnOneWrongByteInARowAGapOrTheGuard) {
  for (const std::size_t position : {std::size_t{0}, shape.width, shape.extent() - 28, shape.extent(), MiB}) {
    flip(position);
    EXPECT_THROW(check(), Failure) << position;
    flip(position);
  }
}

TEST_P(Rows, FailWhenShifted) {
  copy(1);
  EXPECT_THROW(check(), Failure);
}

INSTANTIATE_TEST_SUITE_P(OnEitherSide, Rows, testing::Values(Memory::pinned, Memory::device));

TEST(CountedKernel, NoticesALaunchThatDidNotRun) {
  CountedKernel kernel;
  kernel.launch({});
  EXPECT_NO_THROW(kernel.verify());
  kernel.expect(1);
  EXPECT_THROW(kernel.verify(), Failure);
}

/// Lets simulated time pass without a clock read for every 20 ns of it.
void stall(Device& device, Nanoseconds time) {
  HIP_CHECK(kernels::spin({}, device.ticks(time), nullptr));
  synchronise(nullptr);
}

TEST(DeviceTimer, LeavesOutGapsOnTheHost) {
  Device device(0);
  const auto spin = [&] { HIP_CHECK(kernels::spin({device.stream()}, device.ticks(50us), nullptr)); };
  const Nanoseconds time = device.timer().time(device.stream(), [&] {
    spin();
    stall(device, 5ms);
    spin();
  });
  EXPECT_NEAR(time / 1us, 100, 2);
}

TEST(DeviceTimer, ATimedOutSampleIsAFailure) {
  Device device(0);
  const DeviceTimer& timer = device.timer();
  EXPECT_THROW(timer.time(device.stream(), [&] { stall(device, 2 * wait_limit); }), Failure);
}

TEST(Runner, RepeatsAFailureWithoutRunningAgainAndGoesOnWithOthers) {
  Target target;
  Runner runner(target, {});
  int runs = 0;
  const Entry flaky{"flaky", {}, [&](Bench& bench) {
                      if (++runs == 2) {
                        throw Failure("the second time");
                      }
                      bench.time([] {});
                    }};
  const Entry steady{"steady", {}, [](Bench& bench) { bench.time([] {}); }};
  EXPECT_EQ(runner.run(flaky).status, Result::Status::ok);
  EXPECT_EQ(runner.run(flaky).status, Result::Status::failed);
  EXPECT_EQ(runner.run(steady).status, Result::Status::ok);
  EXPECT_EQ(runner.run(flaky).message, "the second time");
  EXPECT_EQ(runs, 2);
}

TEST(Runner, ABenchmarkThatMeasuresNothingFails) {
  Target target;
  EXPECT_EQ(Runner(target, {}).run({"idle", {}, [](Bench&) {}}).status, Result::Status::failed);
}

}  // namespace
}  // namespace hipgauge
