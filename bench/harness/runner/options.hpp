#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "harness/runner/catalogue.hpp"

namespace hipgauge {

enum class Action : std::uint8_t { measure, measure_as_child, list, catalogue, info, help, version };
enum class Format : std::uint8_t { console, json, csv };

struct Options {
  Action action = Action::measure;
  Suite suite = Suite::standard;
  std::string filter;
  std::optional<std::set<std::string>> only;
  bool managed = false;
  int device = 0;
  bool bind = true;
  Budget budget;
  /// Many short ones: a host changes speed from one moment to the next, and each repetition sees one moment.
  int repetitions = 6;
  /// If not, a benchmark in lockstep takes as many more as it is offered.
  bool repetitions_given = false;
  /// The benchmarks that get a sustained repetition, if the command line has chosen.
  std::optional<std::set<std::string>> sustained;
  /// What one repetition may take beyond its budget, before it counts as hung.
  Nanoseconds patience = std::chrono::minutes(1);
  std::string watch;
  /// Benchmarks to report as failed without running them, each with its message.
  std::map<std::string, std::string> failed;
  /// The socket over which this process is given its turns, and how many other processes take turns with it.
  std::optional<int> lockstep;
  int neighbours = 0;
  Format display_format = Format::console;
  Format file_format = Format::json;
  std::string file;
  /// The command line for Google Benchmark: our defaults, then what the harness does not carry out itself.
  std::vector<std::string> library_arguments;
};

/// Reads the command line, and the BENCHMARK_* variables of the flags that the harness carries out itself.
Options parse_options(std::span<const std::string> arguments);

/// The benchmarks that the options choose, by name. Throws UsageError if there is none.
Selection select(const Catalogue& catalogue, const Options& options);

/// Whether the benchmark gets a sustained repetition: by default every warm one does, when it is timed.
bool sustains(const Entry& entry, const Options& options);

/// The arguments as C takes them, ending in a null pointer. They must outlive the result.
std::vector<char*> as_argv(std::vector<std::string>& arguments);

extern const std::string_view usage;

}  // namespace hipgauge
