#include "harness/timing/sampling.hpp"

#include <gtest/gtest.h>

#include "harness/errors.hpp"
#include "virtual_clock.hpp"

namespace hipgauge {
namespace {

using namespace std::chrono_literals;

using Sampling = OnVirtualClock;

Summary of_counting(std::size_t samples, std::size_t batch) {
  Timer timer;
  for (std::size_t i = samples; i > 0; --i) {
    timer.record(Nanoseconds(i * batch), batch);
  }
  return timer.summarise({});
}

TEST_F(Sampling, SummarisesPerOperation) {
  const Summary summary = of_counting(4, 16);
  EXPECT_DOUBLE_EQ(summary.mean, 2.5);
  EXPECT_DOUBLE_EQ(summary.p50, 2.5);
  EXPECT_EQ(summary.samples, 4U);
}

TEST_F(Sampling, P99NeedsTwoHundredUnbatchedSamples) {
  EXPECT_NEAR(of_counting(200, 1).p99.value_or(0), 198.01, 1e-9);
  EXPECT_FALSE(of_counting(199, 1).p99);
  EXPECT_FALSE(of_counting(1000, 2).p99);
}

TEST_F(Sampling, LeavesOutTheWarmUpAndTheUntimedPart) {
  bool cold = true;
  const Summary summary = sample({.min_time = 100us}, [&](Timer& timer) {
    pass(5us);
    timer.time([&] { pass(std::exchange(cold, false) ? 900us : 10us); });
  });
  EXPECT_NEAR(summary.mean, 10'000, 100);
  EXPECT_EQ(summary.samples, 10U);
}

TEST_F(Sampling, CapsWallTimeWhenLittleOfItIsTimed) {
  const Summary summary = sample({.min_time = 1ms}, [&](Timer& timer) {
    pass(99us);
    timer.time([&] { pass(1us); });
  });
  EXPECT_EQ(summary.samples, 30U);
}

TEST_F(Sampling, GoesOnForAMinimumOfSamples) {
  EXPECT_EQ(sample({.min_time = 1us, .min_samples = 200}, [](Timer& timer) { timer.time([] { pass(2us); }); })
                .samples,
            200U);
}

TEST_F(Sampling, TakesAFixedNumberWhenAsked) {
  EXPECT_EQ(sample({.min_time = 1us, .fixed_samples = 7}, [](Timer& timer) { timer.record(1s); }).samples,
            7U);
}

TEST_F(Sampling, TimingNothingIsAFailure) {
  EXPECT_THROW(sample({}, [](Timer&) {}), Failure);
}

}  // namespace
}  // namespace hipgauge
