#include "harness/timing/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/errors.hpp"
#include "harness/machine/emulator.hpp"

namespace hipgauge {
namespace {

/// Untimed set-up may stretch a repetition to this many times its minimum time.
constexpr int wall_factor = 3;

/// How much longer a repetition may go on to reach its minimum number of samples.
constexpr std::chrono::seconds grace{1};

/// Wall time since its creation. Where the clock is virtual, real time takes over once it is far ahead.
class WallTime {
 public:
  [[nodiscard]] Nanoseconds passed() const {
    const Nanoseconds by_clock = now() - start_;
    return clock_is_virtual()
               ? std::max<Nanoseconds>(by_clock, std::chrono::steady_clock::now() - real_start_ - 2 * grace)
               : by_clock;
  }

 private:
  std::chrono::nanoseconds start_ = now();
  std::chrono::steady_clock::time_point real_start_ = std::chrono::steady_clock::now();
};

void warm_up(const Budget& budget, const std::function<void(Timer&)>& take_sample) {
  Timer discarded;
  // The first call may load a kernel or grow a pool, so the clock starts after it.
  const Nanoseconds first = elapsed([&] { take_sample(discarded); });
  if (discarded.samples() == 0) {
    throw Failure("the benchmark timed nothing");
  }
  const Nanoseconds wanted =
      std::max(budget.min_warmup_time, first < budget.min_time ? budget.min_time / 4 : Nanoseconds{});
  for (const WallTime wall; wall.passed() < wanted;) {
    take_sample(discarded);
  }
}

bool enough(const Budget& budget, const Timer& timer, Nanoseconds wall) {
  if (budget.fixed_samples != 0) {
    return timer.samples() >= budget.fixed_samples;
  }
  const Nanoseconds cap = wall_factor * budget.min_time;
  if (timer.samples() < budget.min_samples) {
    return wall >= cap + grace;
  }
  return wall >= cap || timer.total() >= budget.min_time;
}

Summary count(const Budget& budget, const std::function<void(Timer&)>& take_sample) {
  Timer discarded;
  take_sample(discarded);
  if (discarded.samples() == 0) {
    throw Failure("the benchmark timed nothing");
  }
  if (discarded.regions() == 0) {
    return of_work({.why_not = "timed on other threads"});
  }
  WorkCounter counter(budget.max_steps);
  Timer timer(&counter);
  while (!counter.settled()) {
    for (std::size_t i = 0; counter.counts_next() && i < budget.lead_in; ++i) {
      let_emulator_catch_up();
      take_sample(discarded);
    }
    const std::size_t before = counter.regions();
    take_sample(timer);
    if (counter.regions() == before) {
      throw Failure("the benchmark timed nothing");
    }
  }
  return of_work(counter.typical());
}

}  // namespace

Summary of_work(const Work& work) {
  return {.mean = 1, .p50 = 1, .p99 = {}, .cpu = 1, .samples = 1, .work = work};
}

void Timer::record(Nanoseconds time, std::size_t operations) {
  samples_.push_back(time.count() / static_cast<double>(operations));
  operations_ += operations;
  total_ += time;
}

Summary Timer::summarise(Nanoseconds cpu_time) const {
  std::vector<double> sorted = samples_;
  std::sort(sorted.begin(), sorted.end());
  const bool has_tail = operations_ == sorted.size() && sorted.size() >= samples_for_p99;
  return {.mean = std::reduce(sorted.begin(), sorted.end()) / static_cast<double>(sorted.size()),
          .p50 = quantile(sorted, 0.5),
          .p99 = has_tail ? std::optional(quantile(sorted, 0.99)) : std::nullopt,
          .cpu = cpu_time.count() / static_cast<double>(operations_),
          .samples = sorted.size()};
}

Summary sample(const Budget& budget, const std::function<void(Timer&)>& take_sample) {
  if (budget.count) {
    return count(budget, take_sample);
  }
  warm_up(budget, take_sample);
  Timer timer;
  const Nanoseconds cpu_start = process_cpu_time();
  const WallTime wall;
  do {
    take_sample(timer);
  } while (!enough(budget, timer, wall.passed()));
  return timer.summarise(process_cpu_time() - cpu_start);
}

std::vector<Summary> sample_once(const Budget& budget, const std::function<void(Timer&)>& measure) {
  const auto counter =
      budget.count ? std::make_unique<WorkCounter>(budget.max_steps, WorkCounter::Regions::all) : nullptr;
  Timer timer(counter.get());
  measure(timer);
  std::vector<Summary> figures;
  for (std::size_t i = 0; i < timer.samples(); ++i) {
    const double time = timer.sample(i);
    figures.push_back(counter ? of_work(counter->work(i))
                              : Summary{.mean = time, .p50 = time, .p99 = {}, .cpu = time, .samples = 1});
  }
  return figures;
}

double quantile(std::span<const double> sorted, double fraction) {
  const double rank = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   rank - static_cast<double>(below));
}

}  // namespace hipgauge
