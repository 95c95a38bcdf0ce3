#include "harness/work/typical.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "harness/machine/emulator.hpp"

namespace hipgauge {
namespace {

using Count = std::size_t Tally::*;

/// Counts that differ are repeated until this many steps are spent, so short operations get more of them.
constexpr std::size_t enough_steps = 36'000;
constexpr std::size_t most_counts = 11;

/// In these a difference of one is a finding. An operation of any length is counted up to this many times to
/// settle them.
constexpr std::array small_counts{&Tally::syscalls, &Tally::atomics, &Tally::allocations, &Tally::packets};
constexpr std::size_t most_for_small_counts = 5;

/// Under the emulator only the runtime's own are judged. The rest vary with the heap that it shares.
Count judged() { return emulator() ? &Tally::runtime_instructions : &Tally::instructions; }

/// Each operation's, where one that could not be counted is above all others.
std::vector<std::size_t> values(Tallies tallies, Count count) {
  std::vector<std::size_t> found;
  for (const std::optional<Tally>& tally : tallies) {
    found.push_back(tally ? (*tally).*count : SIZE_MAX);
  }
  return found;
}

bool any_uncounted(Tallies tallies) {
  return std::ranges::find(tallies, false, &std::optional<Tally>::has_value) != tallies.end();
}

bool paused(const std::optional<Tally>& tally) { return tally && tally->paused; }

bool instructions_settled(Tallies tallies) {
  if (any_uncounted(tallies) || tallies.size() < 2) {
    return any_uncounted(tallies);
  }
  const std::vector<std::size_t> counts = values(tallies, judged());
  const auto [low, high] = std::minmax(counts[0], counts[1]);
  // Two that are far apart need a third to say which is the odd one.
  const bool undecided = counts.size() == 2 && 100 * high > 102 * low;
  // Under the emulator a contended lock adds a few now and then, which must not decide how many are taken.
  const std::size_t slack = emulator() ? counts[0] / 200 : 0;
  const std::size_t steps = std::reduce(counts.begin(), counts.end());
  return high - low <= slack || (steps >= enough_steps && !undecided) || counts.size() == most_counts;
}

/// The first ones, up to where their instructions had settled. Later ones are only for the small counts.
std::optional<Tallies> for_instructions(Tallies tallies) {
  for (std::size_t size = 1; size <= tallies.size(); ++size) {
    if (instructions_settled(tallies.first(size))) {
      return tallies.first(size);
    }
  }
  return std::nullopt;
}

/// The index of the operation with this rank, from the lowest.
std::size_t ranked(Tallies tallies, Count count, std::size_t rank) {
  const std::vector<std::size_t> counts = values(tallies, count);
  std::vector<std::size_t> order(counts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return counts[index]; });
  return order.at(rank);
}

}  // namespace

bool enough_counts(Tallies tallies) {
  if (!for_instructions(tallies)) {
    return false;
  }
  if (any_uncounted(tallies) || tallies.size() >= most_for_small_counts) {
    return true;
  }
  const auto all_agree = [&](Count count) {
    const auto [low, high] = std::ranges::minmax(values(tallies, count));
    return low == high;
  };
  return !std::ranges::all_of(tallies, paused) && std::ranges::all_of(small_counts, all_agree);
}

Typical choose_typical(Tallies tallies) {
  const Tallies first = for_instructions(tallies).value_or(tallies);
  const std::size_t main = ranked(first, judged(), (first.size() - 1) / 2);
  // One operation stands for as many counts as it can, so that they make one call tree.
  const auto choose = [&](Count count, std::size_t rank) {
    const std::vector<std::size_t> counts = values(tallies, count);
    const std::size_t index = ranked(tallies, count, rank);
    return counts[index] == counts[main] ? main : index;
  };
  const bool any_paused = std::ranges::any_of(tallies, paused);
  const std::size_t middle = (tallies.size() - 1) / 2;
  return {.instructions = main,
          .syscalls = choose(&Tally::syscalls, any_paused ? 0 : middle),
          .atomics = choose(&Tally::atomics, middle),
          .allocations = choose(&Tally::allocations, middle),
          .packets = choose(&Tally::packets, middle)};
}

}  // namespace hipgauge
