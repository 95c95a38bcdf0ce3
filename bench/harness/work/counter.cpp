#include "harness/work/counter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/machine/emulator.hpp"

namespace hipgauge {
namespace {

/// Counts that differ are repeated until this many steps are spent, so short operations get more of them.
constexpr std::size_t enough_steps = 36'000;
constexpr std::size_t most_counts = 11;

/// Under the emulator only the runtime's own are judged. The rest vary with the heap that it shares.
std::size_t judged(const Work& work) {
  return emulator() ? work.counters.at("runtime_instructions") : work.instructions();
}

}  // namespace

Work typical(std::vector<Work> counts) {
  const auto size = [](const Work& work) { return work.counted() ? judged(work) : SIZE_MAX; };
  std::stable_sort(counts.begin(), counts.end(),
                   [&](const Work& one, const Work& other) { return size(one) < size(other); });
  return counts.at((counts.size() - 1) / 2);
}

bool settled(const std::vector<Work>& counts) {
  if (counts.size() < 2) {
    return !counts.empty() && !counts.front().counted();
  }
  std::size_t steps = 0;
  for (const Work& work : counts) {
    if (!work.counted()) {
      return true;
    }
    steps += judged(work);
  }
  const std::size_t one = judged(counts[0]);
  const std::size_t other = judged(counts[1]);
  // Two that are far apart need a third to say which is the odd one.
  const bool undecided = counts.size() == 2 && 100 * std::max(one, other) > 102 * std::min(one, other);
  // Under the emulator a contended lock adds a few now and then, which must not decide how many are taken.
  const std::size_t slack = emulator() ? one / 200 : 0;
  const bool agree = std::max(one, other) - std::min(one, other) <= slack;
  return agree || (steps >= enough_steps && !undecided) || counts.size() == most_counts;
}

bool WorkCounter::begin() {
  if (regions_ == Regions::until_settled && settled(counts_)) {
    return false;
  }
  begin_trace(max_steps_);
  return true;
}

void WorkCounter::end() {
  switch (const Trace& trace = end_trace(); trace.cut) {
    case Trace::Cut::none:
      counts_.push_back({.counters = attribute(trace)});
      break;
    case Trace::Cut::cap:
      counts_.push_back({.why_not = fmt::format("past the cap of {} steps", max_steps_)});
      break;
    case Trace::Cut::new_process:
      counts_.push_back({.why_not = "it starts a process"});
      break;
    case Trace::Cut::trap_taken:
      counts_.push_back({.why_not = "it installs a handler for SIGTRAP"});
      break;
  }
}

}  // namespace hipgauge
