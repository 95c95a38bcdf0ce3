#include "harness/timing/sustain.hpp"

#include <gtest/gtest.h>

#include "harness/timing/process_state.hpp"
#include "virtual_clock.hpp"

namespace hipgauge {
namespace {

using namespace std::chrono_literals;

/// The heap under a call so slow that a window has only three of them.
class SlowCalls : public OnVirtualClock {
 protected:
  void SetUp() override {
    OnVirtualClock::SetUp();
    if (!heap_is_readable) {
      GTEST_SKIP() << "a sanitizer has its own heap";
    }
    kept_.reserve(1000);
  }

  /// `bytes` says how much the call with a given number keeps.
  double retained(const std::function<std::size_t(std::size_t)>& bytes) {
    const auto take_sample = [&](Timer& timer) {
      timer.time([] { pass(1ms); });
      kept_.emplace_back(bytes(calls()));
    };
    const RuntimeCalls runtime{.device_memory = [] { return std::nullopt; }, .finish = [] {}};
    return sustain({}, take_sample, runtime).sustained.at("retained_bytes");
  }

  [[nodiscard]] std::size_t calls() const { return kept_.size(); }

 private:
  std::vector<std::vector<char>> kept_;
};

TEST_F(SlowCalls, AHeapThatWaversUpwardForAWhileIsNoLeak) {
  EXPECT_EQ(retained([](std::size_t call) { return call < 60 && call % 4 == 0 ? 2000 : 0; }), 0);
}

TEST_F(SlowCalls, AFewKibibytesOfUnevenGrowthAreNoLeak) {
  EXPECT_EQ(retained([](std::size_t call) { return call % 4 == 0 ? 400 : 0; }), 0);
}

TEST_F(SlowCalls, AnUnevenLeakStillShows) {
  EXPECT_NEAR(retained([](std::size_t call) { return call % 4 == 0 ? 2000 : 0; }), 504, 10);
}

TEST_F(SlowCalls, AnEvenLeakShowsInEightWindowsHoweverLittleItComesTo) {
  EXPECT_NEAR(retained([](std::size_t) { return 1096; }), 1104, 10);
  EXPECT_LT(calls(), 9U * 3 + 3);
}

}  // namespace
}  // namespace hipgauge
