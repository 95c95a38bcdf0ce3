#include "runtime.hpp"

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <hip/sim.hpp>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "harness/work/trap_flag.hpp"
#include "plants.hpp"

namespace sim {
namespace {

constexpr Time call_cost{500};
constexpr Time clock_read_cost{20};
constexpr Time submit_cost{1500};
/// From submitting work until an idle device starts it.
constexpr Time start_latency{3000};
constexpr Time polling_step{1000};
/// Instructions, which are as made up as the times.
constexpr long long call_work = 60;
constexpr long long submit_work = 20;
constexpr int exit_code_for_leaks = 70;

/// Each thread has its own virtual clock, so that figures do not depend on how threads were scheduled.
thread_local Time virtual_time{};

/// How much the call in progress on this thread has submitted.
thread_local long long submitted = 0;

Time present() {
  return settings().virtual_clock ? virtual_time : std::chrono::steady_clock::now().time_since_epoch();
}

struct State {
  std::recursive_mutex mutex;
  std::set<ihipStream_t*> busy;
  ihipStream_t null_stream;
  ihipStream_t per_thread_stream;
  std::set<std::pair<const void*, std::string>> held;
  ByCall calls_made;

  ~State() {
    if (!held.empty()) {
      std::fprintf(stderr, "hipgauge-sim: %zu live handles at exit, among them: %s\n", held.size(),
                   held.begin()->second.c_str());
      std::fflush(nullptr);
      std::_Exit(exit_code_for_leaks);
    }
  }
};

State& state() {
  static State instance;
  return instance;
}

/// When the stream's next work ends, if its gate has opened.
std::optional<Time> next_end(ihipStream_t& stream) {
  Work& work = stream.pending.front();
  work.earliest = std::max(work.earliest, stream.free_at);
  if (work.gate) {
    const auto start = work.gate(work.earliest, present());
    if (!start) {
      return std::nullopt;
    }
    work.earliest = std::max(work.earliest, *start);
    work.gate = nullptr;
  }
  return work.earliest + work.duration;
}

/// Carries out all work that is due, in the order of its ends. Returns when the next is, if that is known.
std::optional<Time> progress() {
  while (true) {
    std::optional<std::pair<Time, ihipStream_t*>> next;
    for (ihipStream_t* stream : state().busy) {
      if (const auto end = next_end(*stream); end && (!next || *end < next->first)) {
        next = {*end, stream};
      }
    }
    if (!next || next->first > present()) {
      return next ? std::optional(next->first) : std::nullopt;
    }
    const auto [end, stream] = *next;
    const Work work = std::move(stream->pending.front());
    stream->pending.pop_front();
    stream->free_at = end;
    if (stream->pending.empty()) {
      state().busy.erase(stream);
    }
    if (work.effect) {
      work.effect(end);
    }
  }
}

bool reached(const ByCall& from, const char* name, long long count) {
  const auto found = from.find(name);
  return found != from.end() && count >= found->second;
}

/// Counts only where a setting needs it, since the count of a new name takes memory.
long long count_use(const char* name) {
  const Settings& set = settings();
  const bool needed = set.plants.contains(name) || set.fail.contains(name) || set.drop.contains(name) ||
                      set.crash.contains(name);
  return needed ? ++state().calls_made[name] : 0;
}

hipError_t simulate(const char* name, const std::function<void()>& body, bool releases, Planted& planted) {
  const Settings& faults = settings();
  const std::scoped_lock lock(state().mutex);
  spend(call_cost);
  const long long use = count_use(name);
  if (reached(faults.crash, name, use)) {
    std::raise(SIGKILL);
  }
  const bool fails = reached(faults.fail, name, use);
  try {
    planted = plant(name, use, state().held.size());
    progress();
    if (releases || !(fails || reached(faults.drop, name, use))) {
      body();
    }
  } catch (const Refusal& refusal) {
    return refusal.error;
  }
  return fails ? hipErrorUnknown : hipSuccess;
}

}  // namespace

bool clock_is_virtual() { return settings().virtual_clock; }

std::chrono::nanoseconds now() {
  const hipgauge::trap_flag::Pause playing_the_device;
  const std::scoped_lock lock(state().mutex);
  virtual_time += clock_read_cost;
  progress();
  return present();
}

void spend(Time duration) {
  const Time end = present() + duration;
  virtual_time += duration;
  while (present() < end) {
  }
}

hipError_t run_call(const char* name, const std::function<void()>& body, bool releases) {
  hipError_t status = hipSuccess;
  long long own = 0;
  Planted planted;
  {
    // Playing the device and letting time pass are no work of the caller's, and differ from call to call.
    const hipgauge::trap_flag::Pause playing_the_device;
    submitted = 0;
    status = simulate(name, body, releases, planted);
    own = call_work + submitted * submit_work;
  }
  static std::atomic<long long> calls;  // stands for the lock that a real call takes
  ++calls;
  execute(own);
  perform(planted);
  return status;
}

void require(bool condition, hipError_t otherwise) {
  if (!condition) {
    throw Refusal{otherwise};
  }
}

ihipStream_t& queue(hipStream_t stream) {
  if (stream == hipStreamPerThread) {  // NOLINT(performance-no-int-to-ptr)
    return state().per_thread_stream;
  }
  return stream != nullptr ? *stream : state().null_stream;
}

void submit(hipStream_t stream, Work work) {
  ihipStream_t& target = queue(stream);
  ++submitted;
  if (target.captured) {
    target.captured->push_back(std::move(work));
    return;
  }
  spend(submit_cost);
  work.earliest = present() + start_latency;
  target.pending.push_back(std::move(work));
  state().busy.insert(&target);
}

void launch(hipStream_t stream, Work work) {
  if (settings().spins_when_idle) {
    static const std::jthread spinner([](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
      }
    });
  }
  submit(stream, std::move(work));
  if (settings().launches_block) {
    finish(stream);
  }
}

void wait_until(const std::function<bool()>& done) {
  for (auto next = progress(); !done(); next = progress()) {
    spend(next ? *next - present() : polling_step);
  }
}

void finish(hipStream_t stream) {
  const ihipStream_t& target = queue(stream);
  wait_until([&] { return target.pending.empty(); });
  // A thread whose clock is ahead may have carried the work out.
  spend(std::max(Time{}, target.free_at - present()));
}

void finish_all() {
  wait_until([] { return state().busy.empty(); });
}

void hold(const void* object, const char* kind) { require(state().held.emplace(object, kind).second); }
void let_go(const void* object, const char* kind) { require(state().held.erase({object, kind}) == 1); }
bool is_held(const void* object, const char* kind) { return state().held.contains({object, kind}); }

}  // namespace sim
