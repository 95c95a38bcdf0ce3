#include "harness/work/typical.hpp"

#include <gtest/gtest.h>

namespace hipgauge {
namespace {

using Counts = std::vector<std::optional<Tally>>;

/// 0 stands for one that could not be counted.
Counts counts(std::initializer_list<std::size_t> instructions) {
  Counts found;
  for (const std::size_t value : instructions) {
    found.push_back(value != 0 ? std::optional(Tally{.instructions = value}) : std::nullopt);
  }
  return found;
}

TEST(Counts, SpikesEitherWayDoNotMoveTheTypicalOne) {
  EXPECT_EQ(choose_typical(counts({9000, 1000, 700, 1001, 1000})).instructions, 4U);
  EXPECT_EQ(choose_typical(counts({90000, 50000})).instructions, 1U);
  EXPECT_EQ(choose_typical(counts({1000, 0})).instructions, 0U);
}

TEST(Counts, AreRepeatedOnlyWhileTheyDifferAndAreShort) {
  EXPECT_FALSE(enough_counts(counts({})));
  EXPECT_FALSE(enough_counts(counts({100000})));
  EXPECT_FALSE(enough_counts(counts({1000, 1001})));
  EXPECT_TRUE(enough_counts(counts({1000, 1000})));
  EXPECT_TRUE(enough_counts(counts({100000, 100001})));
  EXPECT_FALSE(enough_counts(counts({28000, 23000})));
  EXPECT_TRUE(enough_counts(counts({28000, 23000, 28100})));
  EXPECT_TRUE(enough_counts(counts({0})));
}

TEST(Counts, SmallOnesThatDifferAreRepeatedWithoutMovingTheInstructions) {
  Counts found{Tally{.instructions = 50'000, .atomics = 7}, Tally{.instructions = 50'010, .atomics = 9}};
  while (!enough_counts(found)) {
    found.push_back(Tally{.instructions = 50'020, .atomics = 9});
  }
  EXPECT_EQ(found.size(), 5U);
  EXPECT_EQ(choose_typical(found).instructions, 0U);
  EXPECT_EQ(found[choose_typical(found).atomics].value_or(Tally{}).atomics, 9U);
}

TEST(Counts, ASystemCallThatOneOperationIsSparedStillCounts) {
  const Counts found{Tally{.instructions = 900, .syscalls = 0}, Tally{.instructions = 1000, .syscalls = 1},
                     Tally{.instructions = 1000, .syscalls = 1}};
  EXPECT_EQ(choose_typical(found).syscalls, 1U);
}

}  // namespace
}  // namespace hipgauge
