#pragma once

#include <gtest/gtest.h>

#include "harness/timing/clock.hpp"

namespace hipgauge {

/// For tests in which an operation takes an exact time.
class OnVirtualClock : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(clock_is_virtual()) << "set HIPGAUGE_SIM_CLOCK=virtual, as ctest does";
  }

  static void pass(Nanoseconds time) {
    for (const auto start = now(); now() - start < time;) {
    }
  }
};

}  // namespace hipgauge
