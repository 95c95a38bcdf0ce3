#include "harness/work/counter.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include "harness/work/attribution.hpp"
#include "harness/work/call_tree.hpp"
#include "harness/work/typical.hpp"

namespace hipgauge {
namespace {

/// Until a process has had a second thread, glibc takes a mutex without a locked instruction.
bool start_a_thread() {
  pthread_t thread{};
  return pthread_create(
             &thread, nullptr, [](void*) -> void* { return nullptr; }, nullptr) == 0 &&
         pthread_join(thread, nullptr) == 0;
}

std::string why_cut(Trace::Cut cut, std::size_t max_steps) {
  switch (cut) {
    case Trace::Cut::cap:
      return fmt::format("past the cap of {} steps", max_steps);
    case Trace::Cut::new_process:
      return "it starts a process";
    case Trace::Cut::trap_taken:
      return "it installs a handler for SIGTRAP";
    case Trace::Cut::none:
      break;
  }
  return "";
}

Work sum_up(const std::vector<Trace>& traces, Tallies tallies, const Typical& chosen, bool sees_hsa) {
  const auto tally_of = [&](std::size_t index) { return tallies[index].value_or(Tally{}); };
  Counters counters{{"instructions", tally_of(chosen.instructions).instructions},
                    {"runtime_instructions", tally_of(chosen.instructions).runtime_instructions},
                    {"allocator_instructions", tally_of(chosen.instructions).allocator_instructions},
                    {"syscalls", tally_of(chosen.syscalls).syscalls},
                    {"atomics", tally_of(chosen.atomics).atomics},
                    {"allocations", tally_of(chosen.allocations).allocations}};
  if (sees_hsa) {
    counters["packets"] = tally_of(chosen.packets).packets;
  }
  counters.merge(parts_of_instructions(traces[chosen.instructions]));
  counters.merge(parts_of_syscalls(traces[chosen.syscalls]));
  return {.counters = std::move(counters),
          .tree = call_tree({.instructions = traces[chosen.instructions],
                             .atomics = traces[chosen.atomics],
                             .allocations = traces[chosen.allocations],
                             .syscalls = traces[chosen.syscalls]})};
}

}  // namespace

WorkCounter::WorkCounter(std::size_t max_steps, Regions regions) : max_steps_(max_steps), regions_(regions) {
  [[maybe_unused]] static const bool has_had_threads = start_a_thread();
  find_hsa();
}

bool WorkCounter::counts_next() const { return regions_ == Regions::all || !enough_counts(tallies_); }

bool WorkCounter::settled() const {
  return !counts_next() && (!sees_hsa_ || held_a_kernel_ || !tallies_.back() || thread_wait_test_.done());
}

bool WorkCounter::begin() {
  if (settled()) {
    return false;
  }
  if (counts_next()) {
    begin_trace(max_steps_);
  } else {
    begin_trace(0);  // so that the region runs at full speed from its first step
    thread_wait_test_.begin();
  }
  return true;
}

void WorkCounter::end() {
  Trace trace = end_trace();
  ++ended_;
  if (!counts_next()) {
    thread_wait_test_.end();
    return;
  }
  sees_hsa_ = caller_drives_hsa();
  held_a_kernel_ = holds_a_kernel();
  tallies_.push_back(trace.cut == Trace::Cut::none ? std::optional(tally(trace)) : std::nullopt);
  traces_.push_back(std::move(trace));
}

Work WorkCounter::typical() const {
  const Typical chosen = choose_typical(tallies_);
  if (!tallies_.at(chosen.instructions)) {
    return work(chosen.instructions);
  }
  Work result = sum_up(traces_, tallies_, chosen, sees_hsa_);
  if (const std::optional<bool> waits = thread_wait_test_.waits()) {
    result.counters["thread_waits"] = *waits ? 1 : 0;
  }
  return result;
}

Work WorkCounter::work(std::size_t region) const {
  if (!tallies_.at(region)) {
    return {.why_not = why_cut(traces_[region].cut, max_steps_)};
  }
  return sum_up(traces_, tallies_, {region, region, region, region, region}, sees_hsa_);
}

}  // namespace hipgauge
