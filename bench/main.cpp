#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/machine/fingerprint.hpp"
#include "harness/machine/host.hpp"
#include "harness/runner/child.hpp"
#include "harness/runner/helper.hpp"
#include "harness/runner/library.hpp"
#include "harness/runner/lockstep.hpp"
#include "harness/runner/watch.hpp"
#include "harness/work/call_tree.hpp"

namespace hipgauge {
namespace {

enum ExitCode : std::uint8_t { measured = 0, failed = 1, bad_usage = 2, no_gpu = 3, cannot_count = 4 };

/// Binds, starts the runtime and describes the device, in that order. What was learned before a failure
/// stays.
void open(const Options& options, Fields& device) {
  if (const int count = count_devices(); options.device >= count) {
    throw UsageError(fmt::format("--device={}: the last GPU here has index {}", options.device, count - 1));
  }
  device = describe_device(options.device);
  if (options.bind) {
    bind_near(pci_device(device));
  }
  // Enough to keep the GPU awake for the children. The queue pools are filled once those have ended.
  start_runtime(options.device);
  run_one_kernel(nullptr);
  device.merge(describe_priorities());
}

using CallTrees = std::map<std::string, std::string>;

Trailer trailer(const Selection& selection, const Fields& health_after, const CallTrees& trees) {
  const std::set<const Entry*> chosen(selection.begin(), selection.end());
  Trailer trailer{.health_after = health_after, .left_out = {}};
  for (const Entry& entry : Catalogue::global().entries()) {
    if (!chosen.contains(&entry)) {
      trailer.left_out.push_back(entry.name);
    }
  }
  if (!trees.empty()) {
    trailer.sections["call_trees"] = call_trees_json(trees);
  }
  return trailer;
}

/// A count depends a little on what ran before it, so none may come after a sustained repetition.
void count_and_sustain(const Selection& selection, const Options& options, Runner& runner,
                       Repetitions& known) {
  Selection rest = selection;
  std::erase_if(rest, [&](const Entry* entry) { return known.contains(entry); });
  for (const auto& [entry, pass] : schedule(rest, options)) {
    store(pass == Pass::repetition ? runner.run(*entry) : runner.sustain(*entry), pass, known[entry]);
  }
}

ExitCode measure(const Selection& selection, const Options& options) {
  std::optional<Channel> director;
  if (options.lockstep) {
    director.emplace(*options.lockstep);
  }
  watch::open(options);
  Fields device;
  std::optional<std::string> cannot_start;
  try {
    open(options, device);
  } catch (const Failure& failure) {
    cannot_start = failure.what();
  }
  Fields context = without_neighbours(fingerprint(device), options);
  context.insert({{"hipgauge_suite", options.only ? "only" : std::string(name(options.suite))},
                  {"hipgauge_filter", options.filter}});

  // What is measured or settled before the library asks for it.
  Repetitions known;
  for (const Entry* entry : selection) {
    if (cannot_start || options.failed.contains(entry->name)) {
      settle(*entry, failed_with(cannot_start ? *cannot_start : options.failed.at(entry->name)), options,
             known);
    }
  }
  settle_unrunnable(selection, options, known);
  Target target{.index = options.device};
  Runner runner(target, options.budget);
  if (director) {
    measure_in_lockstep(selection, options, *director, runner, known);
  } else {
    ChildGroups groups = child_groups(selection, known);
    if (options.budget.count) {
      keep_a_group_here(selection, groups);
    } else {
      join_cold_groups(groups);
    }
    for (const auto& [child, group] : groups) {
      measure_in_child(group, options, known);
    }
    if (options.budget.count && options.sustained && !options.sustained->empty()) {
      count_and_sustain(selection, options, runner, known);
    }
  }
  const auto count = [&](const Entry& entry) {
    return known.contains(&entry) ? static_cast<int>(known.at(&entry).size()) : repetitions(entry, options);
  };
  std::map<const Entry*, int> done;
  const auto next_result = [&](const Entry& entry) {
    const int index = done[&entry]++;
    if (known.contains(&entry)) {
      return known.at(&entry).at(static_cast<std::size_t>(index));
    }
    const Result result = runner.run(entry);
    return index + 1 == count(entry) && sustains(entry, options) ? runner.sustain(entry) : result;
  };
  CallTrees trees;
  const auto run_repetition = [&](const Entry& entry) {
    Result result = next_result(entry);
    if (result.summary.work && result.summary.work->counted()) {
      trees[entry.name] = result.summary.work->tree;
    }
    return result;
  };
  const auto closing = [&] { return trailer(selection, without_neighbours(health(device), options), trees); };
  const std::size_t failures = run_library(selection, options, {context, count, run_repetition, closing});
  if (failures != 0) {
    fmt::print(stderr, "hipgauge-bench: {} of {} benchmarks failed\n", failures, selection.size());
  }
  return failures == 0 ? measured : failed;
}

void print_info(const Options& options) {
  Fields device;
  open(options, device);
  fmt::print("{{\"context\": {}}}\n", json_object(fingerprint(device)));
}

void print_catalogue(const Selection& selection) {
  std::vector<std::string> rows;
  for (const Entry* entry : selection) {
    const char* isolation = entry->traits.child.empty() ? "warm" : "child";
    rows.push_back(json_object({{"name", entry->name},
                                {"suite", std::string(name(entry->traits.suite))},
                                {"isolation", entry->cold ? "cold" : isolation},
                                {"counting", entry->traits.slow_to_count ? "slow" : "quick"},
                                {"child", std::string(entry->traits.child)},
                                {"queues", has_own_queues(*entry) ? "own" : "shared"},
                                {"about", std::string(entry->traits.about)}}));
  }
  fmt::print("[{}]\n", fmt::join(rows, ",\n "));
}

ExitCode run(const Options& options) {
  const auto selection = [&] { return select(Catalogue::global(), options); };
  if (options.action != Action::measure_as_child) {
    initialise_library(options);
  }
  if (const auto obstacle = options.budget.count ? why_not_steppable() : std::nullopt) {
    throw CannotCount(*obstacle);
  }
  switch (options.action) {
    case Action::measure:
      return measure(selection(), options);
    case Action::measure_as_child:
      measure_as_child(selection(), options);
      break;
    case Action::list:
      for (const Entry* entry : selection()) {
        fmt::print("{}\n", entry->name);
      }
      break;
    case Action::catalogue:
      print_catalogue(selection());
      break;
    case Action::info:
      print_info(options);
      break;
    case Action::help:
      fmt::print("{}", usage);
      break;
    case Action::version:
      fmt::print("hipgauge-bench {}\n", HIPGAUGE_VERSION);
      break;
  }
  return measured;
}

int complain(const std::exception& error, ExitCode code) {
  std::fprintf(stderr, "hipgauge-bench: %s\n", error.what());
  return code;
}

}  // namespace
}  // namespace hipgauge

int main(int argc, char** argv) {
  using namespace hipgauge;
  try {
    if (served_as_helper({argv, argv + argc})) {
      return measured;
    }
    const ExitCode code = run(parse_options(std::vector<std::string>(argv, argv + argc)));
    throw_deferred_failure();
    return code;
  } catch (const UsageError& error) {
    return complain(error, bad_usage);
  } catch (const NoGpu& error) {
    return complain(error, no_gpu);
  } catch (const CannotCount& error) {
    return complain(error, cannot_count);
  } catch (const std::exception& error) {
    return complain(error, failed);
  }
}
