#include "harness/runner/child.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <sstream>

#include "harness/json.hpp"
#include "harness/runner/messages.hpp"
#include "harness/runner/watch.hpp"

namespace hipgauge {
namespace {

/// After this many, what the group shares is at fault, and each further try would cost the whole patience.
constexpr int most_hangs = 2;

void send(const Channel& parent, const Entry& entry, const Result& result) {
  parent.send(encode({entry.name, sched_getcpu(), result}));
}

Message receive(ChildProcess& child, const Entry& entry) {
  Message message = decode(child.receive());
  if (message.benchmark != printable(entry.name)) {
    throw Failure(fmt::format("its child process sent a result for {}", message.benchmark));
  }
  return message;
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
  for (const auto& [entry, pass] : schedule(group, options)) {
    watch::enter_child(*(running = entry));
    store(receive(child, *entry).result, pass, results[entry]);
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
    std::string verb;
    std::string name;
    int core = -1;
    words >> verb >> name >> core;
    const auto found = std::ranges::find(selection, name, &Entry::name);
    if (found == selection.end()) {
      throw UsageError(fmt::format("--as-child: '{}' is no request", printable(*request)));
    }
    const Entry& entry = **found;
    send(parent, entry, verb == "turn" ? runner.take_turn(entry, core) : runner.sustain(entry, core));
  }
}

}  // namespace

void settle(const Entry& entry, const Result& result, const Options& options, Repetitions& results) {
  results[&entry].assign(static_cast<std::size_t>(repetitions(entry, options)), result);
}

Schedule schedule(const Selection& selection, const Options& options) {
  Schedule passes;
  for (int turn = 0; turn < options.repetitions; ++turn) {
    for (const Entry* entry : selection) {
      if (turn < repetitions(*entry, options)) {
        passes.emplace_back(entry, Pass::repetition);
      }
    }
  }
  std::stable_partition(passes.begin(), passes.end(), [](const auto& pass) { return pass.first->cold; });
  for (const Entry* entry : selection) {
    if (sustains(*entry, options)) {
      passes.emplace_back(entry, Pass::sustained);
    }
  }
  return passes;
}

void store(const Result& result, Pass pass, std::vector<Result>& results) {
  if (pass == Pass::repetition) {
    results.push_back(result);
  } else if (result.status == Result::Status::ok) {
    results.back().summary.sustained = result.summary.sustained;
  } else {
    results.back() = result;
  }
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

void join_cold_groups(ChildGroups& groups) {
  for (auto cold = groups.begin(); cold != groups.end();) {
    const auto warm = groups.find(cold->second.front()->traits.then);
    if (warm == groups.end() || std::ranges::any_of(warm->second, &Entry::cold)) {
      ++cold;
      continue;
    }
    std::ranges::copy(cold->second, std::back_inserter(warm->second));
    cold = groups.erase(cold);
  }
}

void keep_a_group_here(const Selection& selection, ChildGroups& groups) {
  const auto is_plain = [](const Entry* entry) { return entry->traits.child.empty(); };
  const auto warm =
      std::ranges::find_if(groups, [](const auto& group) { return !group.second.front()->cold; });
  if (warm != groups.end() && std::ranges::none_of(selection, is_plain)) {
    groups.erase(warm);
  }
}

void measure_in_child(Selection group, const Options& options, Repetitions& results) {
  for (int hangs = 0; !group.empty();) {
    const Entry* running = nullptr;
    try {
      collect(group, options, results, running);
      return;
    } catch (const std::exception& error) {
      watch::leave();
      if (running == nullptr) {
        fail(group, error.what(), options, results);
        return;
      }
      // The cold ones come from one measurement.
      const auto is_lost = [&](const Entry* entry) { return running->cold ? entry->cold : entry == running; };
      Selection lost;
      std::ranges::copy_if(group, std::back_inserter(lost), is_lost);
      fail(lost, error.what(), options, results);
      std::erase_if(group, is_lost);
      if (dynamic_cast<const Silence*>(&error) != nullptr && ++hangs == most_hangs) {
        fail(group, fmt::format("not measured: its child process hung again, in {}", running->name), options,
             results);
        return;
      }
    }
  }
}

bool has_own_queues(const Entry& entry) {
  return entry.traits.child == child::priority_queues || entry.traits.child == child::masked_queues ||
         entry.traits.child == child::cooperative_queue;
}

bool needs_process_alone(const Entry& entry) {
  return entry.cold || entry.traits.feels_neighbours || has_own_queues(entry);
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

int ChildInTurns::take_turn(const Entry& entry, Pass pass, int core) {
  watch::enter_child(entry);
  try {
    if (!process_) {
      launch();
    }
    process_->send(fmt::format("{} {} {}", pass == Pass::repetition ? "turn" : "sustain", entry.name, core));
    const auto [name, ended_on, result] = receive(*process_, entry);
    store(result, pass, results_[&entry]);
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
  for (const auto& [entry, pass] : schedule(selection, options)) {
    send(parent, *entry, pass == Pass::repetition ? runner.run(*entry) : runner.sustain(*entry));
  }
}

}  // namespace hipgauge
