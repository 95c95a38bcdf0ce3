#include "harness/runner/child.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iomanip>
#include <sstream>

#include "harness/json.hpp"
#include "harness/runner/watch.hpp"

namespace hipgauge {
namespace {

/// After this many, what the group shares is at fault, and each further try would cost the whole patience.
constexpr int most_hangs = 2;

/// A result as one line, after the core on which it ended. Both ends are the same executable.
std::string encode(const Result& result) {
  const Summary& summary = result.summary;
  const Work work = summary.work.value_or(Work{});
  std::ostringstream line;
  line << fmt::format("{} {} {} {} {} {} {} {} {:d} ", sched_getcpu(), static_cast<int>(result.status),
                      result.bytes, summary.mean, summary.p50, summary.p99.value_or(-1), summary.cpu,
                      summary.samples, summary.work.has_value())
       << std::quoted(printable(result.message)) << std::quoted(work.why_not);
  for (const auto& [name, count] : work.counters) {
    line << std::quoted(printable(name)) << count;
  }
  return line.str();
}

std::pair<int, Result> decode(const std::string& text) {
  std::istringstream line(text);
  int core = 0;
  Result result;
  Summary& summary = result.summary;
  int status = 0;
  double p99 = 0;
  bool has_work = false;
  Work work;
  if (!(line >> core >> status >> result.bytes >> summary.mean >> summary.p50 >> p99 >> summary.cpu >>
        summary.samples >> has_work >> std::quoted(result.message) >> std::quoted(work.why_not))) {
    throw Failure("its child process sent something that is no result");
  }
  for (std::string name; line >> std::quoted(name);) {
    line >> work.counters[name];
  }
  result.status = static_cast<Result::Status>(status);
  summary.p99 = p99 >= 0 ? std::optional(p99) : std::nullopt;
  summary.work = has_work ? std::optional(work) : std::nullopt;
  return {core, result};
}

/// Those that have failed or been skipped already keep their own reason.
void fail(const Selection& entries, const std::string& cause, const Options& options, Repetitions& results) {
  for (const Entry* entry : entries) {
    const std::vector<Result>& found = results[entry];
    const bool has_reason = !found.empty() && found.back().status != Result::Status::ok;
    settle(*entry, has_reason ? Result(found.back()) : failed_with(cause), options, results);
  }
}

/// `running` is left at the benchmark in which a failure arose, or at none.
void collect(const Selection& group, const Options& options, Repetitions& results, const Entry*& running) {
  for (const Entry* entry : group) {
    results[entry].clear();
  }
  ChildProcess child(group, options, ChildProcess::Pace::own);
  for (int turn = 0; turn < repetitions(*group.front(), options); ++turn) {
    for (const Entry* entry : group) {
      watch::enter(*(running = entry));
      results[entry].push_back(decode(child.receive()).second);
    }
  }
  running = nullptr;
  watch::leave();
  child.join();
}

void follow_parent(const Selection& selection, Channel& parent, Runner& runner) {
  runner.prepare();
  parent.send("ready");
  while (const auto request = parent.receive()) {
    std::istringstream words(*request);
    std::size_t position = 0;
    int core = -1;
    words >> position >> core;
    parent.send(encode(runner.take_turn(*selection.at(position), core)));
  }
}

}  // namespace

void settle(const Entry& entry, const Result& result, const Options& options, Repetitions& results) {
  results[&entry].assign(static_cast<std::size_t>(repetitions(entry, options)), result);
}

void settle_unrunnable(const Selection& selection, const Options& options, Repetitions& results) {
  for (const Entry* entry : selection) {
    if (entry->traits.child.empty() || results.contains(entry)) {
      continue;
    }
    if (const Result result = try_precondition(*entry); result.status != Result::Status::ok) {
      settle(*entry, result, options, results);
    }
  }
}

ChildGroups child_groups(const Selection& selection, const Repetitions& results) {
  ChildGroups groups;
  for (const Entry* entry : selection) {
    if (!entry->traits.child.empty() && !results.contains(entry)) {
      groups[entry->traits.child].push_back(entry);
    }
  }
  return groups;
}

void measure_in_child(Selection group, const Options& options, Repetitions& results) {
  for (int hangs = 0; !group.empty();) {
    const Entry* running = nullptr;
    try {
      collect(group, options, results, running);
      return;
    } catch (const std::exception& error) {
      watch::leave();
      if (running == nullptr || running->cold) {  // cold figures come from one measurement
        fail(group, error.what(), options, results);
        return;
      }
      fail({running}, error.what(), options, results);
      std::erase(group, running);
      if (dynamic_cast<const Silence*>(&error) != nullptr && ++hangs == most_hangs) {
        fail(group, fmt::format("not measured: its child process hung again, in {}", running->name), options,
             results);
        return;
      }
    }
  }
}

bool needs_process_alone(const Entry& entry) {
  return entry.cold || entry.traits.feels_neighbours || entry.traits.child == child::priority_queues ||
         entry.traits.child == child::masked_queues;
}

ChildInTurns::~ChildInTurns() {
  try {
    if (process_) {
      process_->join();
    }
  } catch (const std::exception& error) {
    fail(group_, error.what(), options_, results_);
  }
}

void ChildInTurns::launch() { process_.emplace(group_, options_, ChildProcess::Pace::in_turns).receive(); }

void ChildInTurns::start() {
  try {
    launch();
  } catch (const std::exception& error) {
    process_.reset();
    fail(group_, error.what(), options_, results_);
  }
}

int ChildInTurns::take_turn(const Entry& entry, int core) {
  watch::enter(entry);
  try {
    if (!process_) {
      launch();
    }
    process_->send(
        fmt::format("{} {}", std::find(group_.begin(), group_.end(), &entry) - group_.begin(), core));
    const auto [ended_on, result] = decode(process_->receive());
    results_[&entry].push_back(result);
    core = ended_on;
    if (result.status != Result::Status::ok) {  // which a later child would not know
      settle(entry, result, options_, results_);
    }
  } catch (const std::exception& error) {
    process_.reset();
    fail({&entry}, error.what(), options_, results_);
  }
  watch::leave();
  return core;
}

void measure_as_child(const Selection& selection, const Options& options) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Channel parent(dup(parent_descriptor));  // the first stays open, so the parent sees a hang at exit
  Target target{.index = options.device};
  Runner runner(target, options.budget);
  if (options.lockstep) {
    follow_parent(selection, parent, runner);
    return;
  }
  for (int turn = 0; turn < repetitions(*selection.front(), options); ++turn) {
    for (const Entry* entry : selection) {
      parent.send(encode(runner.run(*entry)));
    }
  }
}

}  // namespace hipgauge
