#include "harness/runner/lockstep.hpp"

#include <sched.h>

#include <sstream>
#include <utility>

#include "harness/machine/sysfs.hpp"

namespace hipgauge {
namespace {

std::string stage(const Entry& entry) {
  return fmt::format("{}{}", needs_process_alone(entry) ? "alone:" : "", entry.traits.child);
}

class Follower {
 public:
  Follower(const Selection& selection, const Options& options, Runner& runner, Repetitions& results)
      : options_(options), runner_(runner), results_(results) {
    for (const Entry* entry : selection) {
      if (needs(*entry)) {
        groups_[stage(*entry)].push_back(entry);
      }
    }
  }

  void prepare(const Entry& entry) {
    child_.reset();
    if (stage(entry).empty()) {
      runner_.prepare();
    } else if (needs(entry) && !needs_process_alone(entry)) {
      child_.emplace(groups_.at(stage(entry)), options_, results_).start();
    }
  }

  /// Returns the core on which it ended.
  int take_turn(const Entry& entry, int core) {
    if (!needs(entry) && !takes(entry)) {
      return core;
    }
    if (stage(entry).empty()) {
      results_[&entry].push_back(runner_.take_turn(entry, core));
      return sched_getcpu();
    }
    if (child_) {
      return child_->take_turn(entry, Pass::repetition, core);
    }
    measure_in_child(groups_.at(stage(entry)), options_, results_);
    return core;
  }

  /// A stage that is measured alone has had its sustained repetitions in its child.
  int sustain(const Entry& entry, int core) {
    if (needs(entry) || !sustains(entry, options_) || results_[&entry].back().status != Result::Status::ok) {
      return core;
    }
    if (stage(entry).empty()) {
      store(runner_.sustain(entry, core), Pass::sustained, results_[&entry]);
      return sched_getcpu();
    }
    return child_ ? child_->take_turn(entry, Pass::sustained, core) : core;
  }

  [[nodiscard]] bool needs(const Entry& entry) const {
    return std::cmp_less(results_[&entry].size(), repetitions(entry, options_));
  }

  [[nodiscard]] std::string_view wish(const Entry& entry) const {
    if (needs(entry)) {
      return "needs";
    }
    return takes(entry) ? "takes" : "done";
  }

 private:
  [[nodiscard]] bool takes(const Entry& entry) const {
    return !options_.repetitions_given && !needs_process_alone(entry) &&
           results_[&entry].back().status == Result::Status::ok;
  }

  const Options& options_;
  Runner& runner_;
  Repetitions& results_;
  std::map<std::string, Selection> groups_;
  std::optional<ChildInTurns> child_;
};

}  // namespace

void measure_in_lockstep(const Selection& selection, const Options& options, Channel& director,
                         Runner& runner, Repetitions& results) {
  Follower follower(selection, options, runner, results);
  std::map<std::string, const Entry*> entries;
  Fields stages;
  for (const Entry* entry : selection) {
    if (follower.needs(*entry)) {
      entries[entry->name] = entry;
      stages[entry->name] = stage(*entry);
    }
  }
  director.send(json_object(stages));
  while (const auto request = director.receive()) {
    std::istringstream words(*request);
    std::string verb;
    std::string name;
    words >> verb >> name;
    if (int core = -1; entries.contains(name) && (verb == "turn" || verb == "sustain") && words >> core) {
      core =
          verb == "turn" ? follower.take_turn(*entries[name], core) : follower.sustain(*entries[name], core);
      director.send(fmt::format("{} {}", core, follower.wish(*entries[name])));
    } else if (entries.contains(name) && verb == "prepare") {
      follower.prepare(*entries[name]);
      director.send("ready");
    } else {
      throw UsageError(fmt::format("--lockstep: \"{}\" is no request", printable(*request)));
    }
  }
  for (const auto& [name, entry] : entries) {
    if (follower.needs(*entry)) {
      throw UsageError(fmt::format("--lockstep: the turns ended before {} had all of its own", name));
    }
  }
}

Fields without_neighbours(Fields readings, const Options& options) {
  const auto others = readings.find("health.other_processes");
  if (const auto count = others == readings.end() ? std::nullopt : leading_number(others->second)) {
    others->second = std::to_string(std::max(*count - options.neighbours, 0LL));
  }
  return readings;
}

}  // namespace hipgauge
