#include "harness/runner/runner.hpp"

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

template <class Attempt>
Result guarded(const Entry& entry, Attempt attempt) {
  try {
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
    return {.status = Result::Status::failed, .message = failure.what()};
  }
}

}  // namespace

Result try_precondition(const Entry& entry) {
  return guarded(entry, [] { return Result{}; });
}

Result Runner::run(const Entry& entry) {
  const auto [latest, first_repetition] = latest_.try_emplace(&entry);
  if (latest->second.status == Result::Status::ok) {
    latest->second = guarded(entry, [&, first = first_repetition] { return attempt(entry, first); });
  }
  return latest->second;
}

Result Runner::attempt(const Entry& entry, bool first_repetition) {
  if (budget_.count && !entry.traits.load_counter.empty()) {
    throw NotCounted("timed on other threads");
  }
  Budget budget = budget_;
  if (entry.traits.tail != Tail::optional) {
    budget.min_samples = entry.traits.tail == Tail::gated ? gated_tail_samples : samples_for_p99;
  }
  Bench bench(target_, budget, first_repetition);
  if (!entry.cold) {
    Device& device = bench.device();
    // Looking an address up takes longer the more allocations there are, so a count starts with none.
    if (budget.count) {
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
