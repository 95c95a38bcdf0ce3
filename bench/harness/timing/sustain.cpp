#include "harness/timing/sustain.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "harness/errors.hpp"
#include "harness/machine/emulator.hpp"
#include "harness/timing/process_state.hpp"
#include "harness/timing/rounds.hpp"

namespace hipgauge {
namespace {

using namespace std::chrono_literals;
using TakeSample = std::function<void(Timer&)>;

/// A window has the most of these calls that fit into its time. So a call of up to 24 us shows a stall in one
/// call of 1,000, and a call of up to 190 us a stall in one of 100.
constexpr std::array<std::size_t, 4> window_calls{4096, 2048, 1024, 128};
constexpr Nanoseconds window_time = 25ms;
/// The first is usually the last, so it goes beyond the thousand calls only where that is cheap.
constexpr std::size_t calls_in_first_window = 1024;
constexpr Nanoseconds cheap_window_time = 10ms;
/// However fast the call, a helper thread that naps must get its turn.
constexpr Nanoseconds least_window_time = 2ms;
constexpr std::size_t least_rounds = 3;
/// The emulator takes up to seconds for one call, and all windows together must not be taken for a hang.
constexpr Nanoseconds most_window_time = 2s;
constexpr std::size_t most_samples_in_window = 8192;

constexpr std::size_t most_windows_for_time = 4;
constexpr std::size_t least_windows_for_growth = 4;
constexpr std::size_t usual_windows_for_growth = 8;
/// Blocks that wait in malloc's caches count as in use, so the heap wavers by some KiB where threads free
/// each other's. A few slow calls cannot tell that from a leak, so uneven growth doubles the windows.
constexpr std::size_t most_windows_for_growth = 32;
/// Twice this must not be taken for a hang.
constexpr Nanoseconds most_time_to_double = 20s;
/// Uneven growth that comes to less than this in the later half of the windows is such wavering.
constexpr double heap_wavering = 1 << 14;
/// In even growth, no window has more than this many times another's.
constexpr double evenness = 1.25;

/// A mean this near its median, and other threads' time this small beside the call's, need no second window.
constexpr double quiet_share = 0.05;

/// Growth beyond these is not followed further, lest the machine run out.
constexpr Holdings most_growth{.heap = 1 << 29, .mappings = 1LL << 33, .handles = 1024, .device = 1 << 29};

constexpr std::array kinds{&Holdings::heap, &Holdings::mappings, &Holdings::handles, &Holdings::device};

/// A window lasts until it has all of these.
struct Length {
  /// Calls of the benchmark's sampling function.
  std::size_t rounds = least_rounds;
  std::size_t calls = 0;
  Nanoseconds time{};
};

struct Window {
  /// Its samples, among those of all rounds.
  std::size_t begin = 0;
  std::size_t end = 0;
  double calls = 0;
  /// In nanoseconds for each call.
  double mean = 0;
  double p50 = 0;
  double other_threads = 0;
  Holdings growth{};

  /// A host that changes speed can also put the mean below the median.
  [[nodiscard]] double unrest() const { return mean > 0 && p50 > 0 ? std::abs(std::log(mean / p50)) : 0; }
  [[nodiscard]] double batch() const { return calls / static_cast<double>(end - begin); }
};

using Windows = std::span<const Window>;

Windows later_half(Windows windows) { return windows.subspan(windows.size() / 2); }

double total_calls(Windows windows) {
  double calls = 0;
  for (const Window& window : windows) {
    calls += window.calls;
  }
  return calls;
}

double total_growth(Windows windows, double Holdings::*kind) {
  double growth = 0;
  for (const Window& window : windows) {
    growth += window.growth.*kind;
  }
  return growth;
}

/// Growth for each call that is still going on at the end: the smaller of the last two quarters'. A pool
/// fills early, or in one step.
double lasting_growth(Windows windows, double Holdings::*kind) {
  const auto rate = [&](Windows part) { return std::max(total_growth(part, kind) / total_calls(part), 0.0); };
  const Windows late = later_half(windows);
  const std::size_t half = late.size() / 2;
  return half == 0 ? rate(late) : std::min(rate(late.first(half)), rate(late.subspan(half)));
}

bool heap_grows_unevenly(Windows windows) {
  const auto rate = [](const Window& window) { return window.growth.heap / window.calls; };
  const auto [least, most] = std::ranges::minmax(later_half(windows), {}, rate);
  return lasting_growth(windows, &Holdings::heap) > 0 && rate(most) > evenness * rate(least);
}

double lasting_heap_growth(Windows windows) {
  const double rate = lasting_growth(windows, &Holdings::heap);
  return heap_grows_unevenly(windows) && rate * total_calls(later_half(windows)) < heap_wavering ? 0 : rate;
}

class Sustainer {
 public:
  Sustainer(const Budget& budget, const TakeSample& take_sample, const RuntimeCalls& runtime)
      : budget_(budget),
        rounds_(take_sample, 2 * most_windows_for_growth * most_samples_in_window),
        runtime_(runtime) {
    windows_.reserve(most_windows_for_growth);
    sorted_.reserve(most_samples_in_window);
  }

  Summary run() {
    warm_up();
    // What earlier benchmarks left to other threads is theirs.
    let_other_threads_finish(false);
    holdings();  // the first look may allocate, in the runtime and in the C library
    held_ = holdings();
    do {
      add_window();
      if (plan_is_too_short()) {
        planned_windows_ *= 2;
      }
    } while (time_is_in_doubt() || growth_is_in_doubt());
    return {.p99 = {}, .samples = rounds_.samples().size(), .sustained = readings()};
  }

 private:
  /// Finds what a call costs with its untimed set-up, when nothing stalls.
  void warm_up() {
    rounds_.resume();
    rounds_.take();
    if (rounds_.samples().empty()) {
      throw Failure("the benchmark timed nothing");
    }
    Nanoseconds spent{};
    for (int round = 0; round < 4 && spent < least_window_time; ++round) {
      rounds_.clear();
      const Nanoseconds time = rounds_.take();
      call_cost_ =
          std::min(call_cost_, time / static_cast<double>(std::max<std::size_t>(rounds_.calls(), 1)));
      spent += time;
    }
    rounds_.clear();
  }

  [[nodiscard]] Length next_length() const {
    if (emulator()) {  // where no time means anything
      return {.rounds = std::max(budget_.lead_in, least_rounds)};
    }
    Length length{.time = clock_is_virtual() ? Nanoseconds{} : least_window_time};
    for (const std::size_t calls : window_calls) {
      const bool optional = windows_.empty() && calls > calls_in_first_window;
      if (call_cost_ * static_cast<double>(calls) <= (optional ? cheap_window_time : window_time)) {
        length.calls = std::max(length.calls, calls);
      }
    }
    return length;
  }

  /// Returns how long it took.
  Nanoseconds run_for(const Length& length) {
    const std::size_t first_sample = rounds_.samples().size();
    const std::size_t first_call = rounds_.calls();
    Nanoseconds time{};
    rounds_.resume();
    for (std::size_t rounds = 1;; ++rounds) {
      time += rounds_.take();
      const std::size_t samples = rounds_.samples().size() - first_sample;
      const bool complete = rounds_.calls() - first_call >= length.calls && time >= length.time;
      const bool overlong = time >= 8 * window_time || samples >= most_samples_in_window;
      const std::size_t due = time < most_window_time ? length.rounds : least_rounds;
      if (rounds >= due && (complete || overlong)) {
        if (samples == 0) {
          throw Failure("the benchmark timed nothing");
        }
        return time;
      }
    }
  }

  [[nodiscard]] std::span<const double> samples_of(const Window& window) const {
    return rounds_.samples().subspan(window.begin, window.end - window.begin);
  }

  void add_window() {
    Window window{.begin = rounds_.samples().size()};
    const std::size_t first_call = rounds_.calls();
    const Nanoseconds others_before = other_threads();
    const Nanoseconds time = run_for(next_length());
    let_other_threads_finish(other_threads() - others_before > time / 100);
    const Nanoseconds others = other_threads() - others_before;

    window.end = rounds_.samples().size();
    window.calls = static_cast<double>(rounds_.calls() - first_call);
    window.other_threads = std::max(others.count(), 0.0) / window.calls;
    const auto samples = samples_of(window);
    sorted_.assign(samples.begin(), samples.end());
    std::ranges::sort(sorted_);
    window.mean = std::reduce(sorted_.begin(), sorted_.end()) / static_cast<double>(sorted_.size());
    window.p50 = quantile(sorted_, 0.5);

    window.growth = growth();
    windows_.push_back(window);
  }

  /// Since the last look.
  Holdings growth() {
    const Holdings before = std::exchange(held_, holdings());
    Holdings growth;
    for (const auto kind : kinds) {
      growth.*kind = held_.*kind - before.*kind;
    }
    if (!finishes_first_ && std::ranges::any_of(kinds, [&](auto kind) { return growth.*kind > 0; })) {
      finishes_first_ = true;
      held_ = holdings();
    }
    return growth;
  }

  /// A benchmark that is timed elsewhere may start and end threads of its own, which are not the runtime's.
  [[nodiscard]] Nanoseconds other_threads() const {
    const OtherThreads others = read_other_threads();
    return rounds_.timed_here() ? others.all : others.alive;
  }

  Holdings holdings() {
    if (finishes_first_) {
      runtime_.finish();
    }
    let_emulator_catch_up();
    const std::optional<std::size_t> device = runtime_.device_memory();
    device_answers_ = device_answers_ && device.has_value();
    Holdings held = read_holdings();
    held.device = static_cast<double>(device.value_or(0));
    if (!heap_is_readable) {
      held.heap = held.mappings = 0;
    }
    return held;
  }

  [[nodiscard]] const Window& quietest() const {
    return *std::ranges::min_element(windows_, {}, &Window::unrest);
  }

  [[nodiscard]] double least_of_other_threads() const {
    return std::ranges::min(windows_, {}, &Window::other_threads).other_threads;
  }

  [[nodiscard]] bool time_is_in_doubt() const {
    return !budget_.count && windows_.size() < most_windows_for_time &&
           ((rounds_.timed_here() && quietest().unrest() > quiet_share) ||
            least_of_other_threads() > quiet_share * quietest().mean);
  }

  [[nodiscard]] bool growth_is_in_doubt() const {
    const auto grows = [&](auto kind) { return total_growth(later_half(windows_), kind) > 0; };
    const auto too_much = [&](auto kind) {
      return total_growth(std::span(windows_).subspan(1), kind) > most_growth.*kind;
    };
    return windows_.size() < planned_windows_ && std::ranges::any_of(kinds, grows) &&
           (windows_.size() < least_windows_for_growth || std::ranges::none_of(kinds, too_much));
  }

  [[nodiscard]] bool plan_is_too_short() const {
    return windows_.size() == planned_windows_ && planned_windows_ < most_windows_for_growth &&
           now() - began_ <= most_time_to_double && heap_grows_unevenly(windows_);
  }

  /// By how much each sample of a window, as a whole, took longer than the typical one.
  [[nodiscard]] std::vector<double> delays(const Window& window) const {
    std::vector<double> delays;
    for (const double sample : samples_of(window)) {
      delays.push_back((sample - window.p50) * window.batch());
    }
    return delays;
  }

  /// Where stalls of about one length recur, and make up most of what the mean has over the median.
  void add_stalls(RowCounters& readings) const {
    const Window& window = quietest();
    const double excess = (window.mean - window.p50) * window.calls;
    if (window.mean < (1 + 2 * quiet_share) * window.p50) {
      return;
    }
    // The typical length is that of the delay in which half of the excess has been passed.
    std::vector<double> longest = delays(window);
    std::ranges::sort(longest, std::greater{});
    double length = 0;
    double passed = 0;
    for (auto delay = longest.begin(); delay != longest.end() && passed < excess / 2; ++delay) {
      passed += length = *delay;
    }
    std::vector<double> stalls;
    for (const Window& each : windows_) {
      std::ranges::copy_if(delays(each), std::back_inserter(stalls),
                           [&](double delay) { return delay > length / 2 && delay < 2 * length; });
    }
    const bool stands_out = length > window.p50 * window.batch() / 2;
    if (stands_out && stalls.size() >= windows_.size()) {
      std::ranges::sort(stalls);
      readings["stall_time"] = quantile(stalls, 0.5);
      readings["stall_period"] = total_calls(windows_) / static_cast<double>(stalls.size());
    }
  }

  [[nodiscard]] RowCounters readings() const {
    const auto retained = [&](auto kind) { return lasting_growth(windows_, kind); };
    RowCounters readings{{"retained_handles", retained(&Holdings::handles)}};
    if (heap_is_readable) {
      readings["retained_bytes"] = lasting_heap_growth(windows_) + retained(&Holdings::mappings);
    }
    if (device_answers_) {
      readings["retained_device_bytes"] = retained(&Holdings::device);
    }
    if (!budget_.count) {
      readings["window_p50"] = quietest().p50;
      readings["other_thread_cpu"] = least_of_other_threads();
    }
    // Among contending threads the mean is the scheduler's, and the device's timer sees no stall of the host.
    if (!budget_.count && rounds_.timed_here()) {
      readings["mean"] = quietest().mean;
      add_stalls(readings);
    }
    return readings;
  }

  const Budget& budget_;
  Rounds rounds_;
  const RuntimeCalls& runtime_;
  // Both have their room from the start, since the heap is among the things measured.
  std::vector<double> sorted_;
  std::vector<Window> windows_;
  std::size_t planned_windows_ = usual_windows_for_growth;
  const Nanoseconds began_ = now();
  Nanoseconds call_cost_ = window_time;
  Holdings held_;
  /// A runtime may keep finished commands until the device is next waited for, which is no leak. Waiting also
  /// changes the state that a benchmark has set up, so it begins only once something has grown.
  bool finishes_first_ = false;
  bool device_answers_ = true;
};

}  // namespace

Summary sustain(const Budget& budget, const TakeSample& take_sample, const RuntimeCalls& runtime) {
  return Sustainer(budget, take_sample, runtime).run();
}

}  // namespace hipgauge
