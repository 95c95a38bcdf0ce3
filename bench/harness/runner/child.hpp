// Measuring in a fresh copy of this executable: for cold figures, and for benchmarks that leave lasting
// state. A child that dies or hangs fails the benchmark that it was in, and another takes the rest.
#pragma once

#include <map>

#include "harness/runner/child_process.hpp"
#include "harness/runner/runner.hpp"

namespace hipgauge {

using Repetitions = std::map<const Entry*, std::vector<Result>>;
using ChildGroups = std::map<std::string_view, Selection>;

inline int repetitions(const Entry& entry, const Options& options) {
  return entry.cold ? 1 : options.repetitions;
}

enum class Pass : std::uint8_t { repetition, sustained };
using Schedule = std::vector<std::pair<const Entry*, Pass>>;

/// The cold benchmarks, then the others' repetitions in rounds, and then the sustained ones, which so cannot
/// disturb them.
Schedule schedule(const Selection& selection, const Options& options);

/// Adds a repetition to a benchmark's results, or what a sustained one found to the last of them.
void store(const Result& result, Pass pass, std::vector<Result>& results);

/// Gives every repetition of the benchmark this result.
void settle(const Entry& entry, const Result& result, const Options& options, Repetitions& results);

/// Settles the benchmarks that need a child and cannot run here, so that none is started for them.
void settle_unrunnable(const Selection& selection, const Options& options, Repetitions& results);

/// The benchmarks that need a child and have no results yet, by child.
ChildGroups child_groups(const Selection& selection, const Repetitions& results);

/// Spares a start for each cold group that another of these may follow in its process.
void join_cold_groups(ChildGroups& groups);

/// A process with no benchmarks of its own is as fresh as a child, and spares one warm group that start.
void keep_a_group_here(const Selection& selection, ChildGroups& groups);

/// Gives each benchmark of the group a result for every repetition.
void measure_in_child(Selection group, const Options& options, Repetitions& results);

/// Whether its child takes hardware queues of AMD's beyond those that every process has.
bool has_own_queues(const Entry& entry);

/// Whether it must not be measured in turns with another set-up: a cold figure cannot be, some figures feel
/// their neighbours, and AMD has too few hardware queues for two children with queues of their own.
bool needs_process_alone(const Entry& entry);

/// A child that waits to be told each repetition.
class ChildInTurns {
 public:
  ChildInTurns(const Selection& group, const Options& options, Repetitions& results)
      : group_(group), options_(options), results_(results) {}
  ChildInTurns(const ChildInTurns&) = delete;
  ChildInTurns& operator=(const ChildInTurns&) = delete;
  ~ChildInTurns();

  /// Spares the first turn the wait.
  void start();

  /// Adds a result, and returns the core on which it ended.
  int take_turn(const Entry& entry, Pass pass, int core);

 private:
  void launch();

  const Selection& group_;
  const Options& options_;
  Repetitions& results_;
  std::optional<ChildProcess> process_;
};

/// The child's side: runs the selection, and sends each result to the parent.
void measure_as_child(const Selection& selection, const Options& options);

}  // namespace hipgauge
