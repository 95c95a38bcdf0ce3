#include "harness/runner/runner.hpp"

#include <sched.h>

#include "harness/machine/emulator.hpp"
#include "harness/runner/watch.hpp"
#include "harness/timing/process_state.hpp"

namespace hipgauge {
namespace {

constexpr std::size_t gated_tail_samples = 500;

/// Work that a failed benchmark left queued, and failures in its clean-up, must not be blamed on the next.
void discard_leftovers() {
  check_later(hipDeviceSynchronize(), "hipDeviceSynchronize");
  try {
    throw_deferred_failure();
  } catch (const Failure&) {  // the benchmark has already failed
  }
}

/// Moves this thread, and at once lets it go again: threads that it starts later must not inherit one core.
void move_to(int core) {
  cpu_set_t allowed;
  if (core < 0 || core >= CPU_SETSIZE || core == sched_getcpu() ||
      sched_getaffinity(0, sizeof(allowed), &allowed) != 0 || !CPU_ISSET(core, &allowed)) {
    return;
  }
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(core, &one);
  sched_setaffinity(0, sizeof(one), &one);
  sched_setaffinity(0, sizeof(allowed), &allowed);
}

template <class Attempt>
Result guarded(const Entry& entry, Attempt attempt) {
  try {
    if (entry.traits.why_not_emulable != nullptr && emulator()) {
      if (const std::string_view reason = entry.traits.why_not_emulable(); !reason.empty()) {
        throw Skip(std::string(reason));
      }
    }
    if (entry.traits.precondition != nullptr) {
      entry.traits.precondition();
    }
    return attempt();
  } catch (const NotCounted& reason) {
    return {.summary = of_work({.why_not = reason.what()})};
  } catch (const Skip& reason) {
    return {.status = Result::Status::skipped, .message = reason.what()};
  } catch (const std::exception& failure) {
    discard_leftovers();
    return failed_with(failure.what());
  }
}

}  // namespace

Result failed_with(std::string message) {
  return {.status = Result::Status::failed, .message = std::move(message)};
}

Result try_precondition(const Entry& entry) {
  return guarded(entry, [] { return Result{}; });
}

Result Runner::run(const Entry& entry) { return repeat(entry, false); }

Result Runner::take_turn(const Entry& entry, int core) {
  move_to(core);
  return repeat(entry, true);
}

Result Runner::sustain(const Entry& entry, int core) {
  Result& latest = latest_[&entry];
  if (latest.status != Result::Status::ok) {
    return latest;
  }
  move_to(core);
  allow_many_descriptors();
  Budget budget = budget_;
  budget.sustain = true;
  const Result result = guarded(entry, [&] { return attempt(entry, budget, false, false); });
  watch::leave();
  if (result.status == Result::Status::failed) {
    latest = result;
  } else {
    latest.summary.sustained = result.summary.sustained;
  }
  return latest;
}

void Runner::prepare() {
  guarded({}, [&] {
    Bench(target_, budget_, false).device();
    return Result{};
  });
}

Result Runner::repeat(const Entry& entry, bool after_neighbour) {
  const auto [latest, first_repetition] = latest_.try_emplace(&entry);
  if (latest->second.status == Result::Status::ok) {
    latest->second = guarded(
        entry, [&, first = first_repetition] { return attempt(entry, budget_, first, after_neighbour); });
    watch::leave();
  }
  return latest->second;
}

Result Runner::attempt(const Entry& entry, Budget budget, bool first_repetition, bool after_neighbour) {
  if (budget.count && !entry.traits.load_counter.empty()) {
    throw NotCounted("timed on other threads");
  }
  if (entry.traits.tail != Tail::optional) {
    budget.min_samples = entry.traits.tail == Tail::gated ? gated_tail_samples : samples_for_p99;
  }
  Bench bench(target_, budget, first_repetition);
  if (!entry.cold) {
    Device& device = bench.device();
    watch::enter(entry);    // only now, since no benchmark is to blame for what they all need
    if (after_neighbour) {  // a GPU changes over to this process only when it is given work
      run_one_kernel(device.stream());
    }
    // Looking an address up takes longer the more allocations there are, so a count starts with none.
    if (budget.count && !budget.sustain) {
      device.scratch().clear();
    }
    // On NVIDIA, waiting for or destroying any stream costs more from the moment that any kernel is launched
    // until the whole device is next waited for. So every repetition starts on the same side of that.
    HIP_CHECK(hipDeviceSynchronize());
  }
  entry.body(bench);
  throw_deferred_failure();
  if (bench.result().summary.samples == 0) {
    throw Failure("the benchmark timed nothing");
  }
  return bench.result();
}

}  // namespace hipgauge
