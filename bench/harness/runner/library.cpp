#include "harness/runner/library.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "harness/runner/bench.hpp"
#include "harness/timing/sustain.hpp"

// The library offers no other way to write its CSV format than a class that it has deprecated.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace hipgauge {
namespace {

using Run = benchmark::BenchmarkReporter::Run;
using Unit = SustainedCounter::Unit;

constexpr double seconds_per_nanosecond = 1e-9;

template <class State>
void skip(State& state, const std::string& reason) {
  if constexpr (requires { state.SkipWithMessage(reason); }) {
    state.SkipWithMessage(reason);
  } else {
    state.SkipWithError((std::string(skip_mark) + reason).c_str());
  }
}

void record_work(benchmark::State& state, const Work& work) {
  for (const auto& [name, count] : work.counters) {
    state.counters[printable(name)] = static_cast<double>(count);
  }
  if (!work.counted()) {
    state.SetLabel("not counted: " + work.why_not);
  }
}

/// The harness takes the samples, so to the library each repetition is one manually timed iteration. Its own
/// loop has no cap on wall time, and pausing its timer costs as much as the calls measured here.
void record(benchmark::State& state, const Entry& entry, const Result& result) {
  // A failed repetition enters the loop too: the library crashes when it aggregates one that did not.
  while (state.KeepRunning()) {
    if (result.status == Result::Status::failed) {
      state.SkipWithError(printable(result.message).c_str());
    } else if (result.status == Result::Status::skipped) {
      skip(state, printable(result.message));
    } else {
      state.SetIterationTime(result.summary.mean * seconds_per_nanosecond);
    }
  }
  if (result.status != Result::Status::ok) {
    return;
  }
  const Summary& summary = result.summary;
  for (const auto& [name, value] : result.counters) {
    state.counters[printable(name)] = value;
  }
  for (const auto& [name, unit] : sustained_counters) {
    if (const auto found = summary.sustained.find(name); found != summary.sustained.end()) {
      state.counters[name] = found->second * (unit == Unit::nanoseconds ? seconds_per_nanosecond : 1);
    }
  }
  state.counters["samples"] = static_cast<double>(summary.samples);
  state.counters["cpu"] = summary.cpu * seconds_per_nanosecond;
  state.counters["revision"] = entry.traits.revision;
  if (summary.work) {
    record_work(state, *summary.work);
    return;
  }
  state.counters["p50"] = summary.p50 * seconds_per_nanosecond;
  if (summary.p99) {
    state.counters["p99"] = *summary.p99 * seconds_per_nanosecond;
  }
  if (!entry.traits.load_counter.empty()) {
    state.counters[std::string(entry.traits.load_counter)] = summary.p50 * seconds_per_nanosecond;
  }
  if (entry.traits.tail == Tail::gated) {
    state.counters["gate_p99"] = 1;
  }
  if (result.bytes != 0) {
    state.counters["bytes_per_second"] =
        static_cast<double>(result.bytes) / (summary.mean * seconds_per_nanosecond);
  }
}

double take_counter(Run& run, const std::string& name) {
  const auto node = run.counters.extract(name);
  return node ? node.mapped().value : 0;
}

bool is_time(std::string_view name) {
  return name == "p50" || name == "p99" || std::ranges::any_of(sustained_counters, [&](const auto& counter) {
           return counter.name == name && counter.unit == Unit::nanoseconds;
         });
}

/// Makes a row read as if the library had taken the samples, and names it by its identity alone.
void restate(Run& run) {
  run.run_name.iterations.clear();
  run.run_name.repetitions.clear();
  run.run_name.time_type.clear();
  const double samples = take_counter(run, "samples");
  const double cpu = take_counter(run, "cpu");
  if (run.run_type == Run::RT_Aggregate && run.aggregate_unit == benchmark::kPercentage) {
    run.cpu_accumulated_time = cpu;
    return;
  }
  if (run.run_type == Run::RT_Iteration && samples > 0) {
    run.iterations = static_cast<benchmark::IterationCount>(samples);
    run.real_accumulated_time *= samples;
  }
  run.cpu_accumulated_time = cpu * static_cast<double>(run.iterations);
  for (auto& [name, counter] : run.counters) {
    if (is_time(name)) {
      counter.value *= benchmark::GetTimeUnitMultiplier(run.time_unit);
    }
  }
}

/// An aggregate of a counter that only some repetitions have would count the others as zero.
void drop_partial_aggregates(std::vector<Run>& runs, std::set<std::string>& without_p99) {
  for (Run& run : runs) {
    if (run.run_type == Run::RT_Iteration) {
      if (!run.counters.contains("p99")) {
        without_p99.insert(run.run_name.function_name);
      }
      continue;
    }
    if (without_p99.contains(run.run_name.function_name)) {
      run.counters.erase("p99");
    }
    for (const SustainedCounter& counter : sustained_counters) {
      run.counters.erase(counter.name);
    }
  }
}

/// The columns of a CSV file are fixed by its first row, and the library aborts at a counter that is new.
void fit_to_columns(Run& run) {
  std::set<std::string> columns{"p50", "p99", "revision", "gate_p99", "idle_cpu"};
  for (const SustainedCounter& counter : sustained_counters) {
    columns.insert(counter.name);
  }
  std::erase_if(run.counters, [&](const auto& counter) {
    return !columns.contains(counter.first) && counter.first != "bytes_per_second";
  });
  for (const std::string& column : columns) {
    run.counters.try_emplace(column, NAN);
  }
}

void replace_all(std::string& text, const std::string& from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
}

/// Wraps one of the library's reporters, and edits what goes into it and what comes out.
class Reporter : public benchmark::BenchmarkReporter {
 public:
  Reporter(Format format, BenchmarkReporter& inner) : format_(format), inner_(inner) {}

  bool ReportContext(const Context& context) override {
    inner_.SetOutputStream(&buffer_);
    inner_.SetErrorStream(&GetErrorStream());
    Context narrowed = context;
    narrowed.name_field_width -=
        std::min(context.name_field_width, std::string_view("/iterations:1/manual_time").size());
    const bool accepted = inner_.ReportContext(narrowed);
    pass_on();
    return accepted;
  }

  void ReportRuns(const std::vector<Run>& reported) override {
    std::vector<Run> runs = reported;
    drop_partial_aggregates(runs, without_p99_);
    for (Run& run : runs) {
      restate(run);
      if (format_ == Format::csv) {
        fit_to_columns(run);
      }
    }
    inner_.ReportRuns(runs);
    pass_on();
  }

  void Finalize() override {
    inner_.Finalize();
    pass_on();
  }

  [[nodiscard]] bool wrote_everything() const { return wrote_everything_; }

 private:
  void pass_on() {
    std::string text = buffer_.str();
    buffer_.str({});
    if (format_ == Format::console) {
      replace_all(text, fmt::format("ERROR OCCURRED: '{}", skip_mark), "SKIPPED: '");
    }
    wrote_everything_ &= (GetOutputStream() << text).flush().good();
  }

  Format format_;
  BenchmarkReporter& inner_;
  std::ostringstream buffer_;
  std::set<std::string> without_p99_;
  bool wrote_everything_ = true;
};

std::unique_ptr<benchmark::BenchmarkReporter> make_reporter(Format format, const Job& job) {
  if (format == Format::json) {
    return make_json_reporter(job.trailer);
  }
  if (format == Format::csv) {
    return std::make_unique<benchmark::CSVReporter>();
  }
  return std::make_unique<benchmark::ConsoleReporter>(benchmark::ConsoleReporter::OO_None);
}

}  // namespace

void initialise_library(const Options& options) {
  // The library keeps a pointer to the first argument.
  static std::vector<std::string> arguments;
  arguments = options.library_arguments;
  std::vector<char*> argv = as_argv(arguments);
  int argc = static_cast<int>(arguments.size());
  // Left to itself, the library answers a bad value with its help text and exit code 0.
  benchmark::Initialize(&argc, argv.data(), [] {
    throw UsageError("a --benchmark_* flag has a value that Google Benchmark refuses");
  });
  if (argc > 1) {
    throw UsageError(fmt::format("unknown or malformed option '{}'. See --help.", argv[1]));
  }
  if (!options.file.empty() && !std::ofstream(options.file, std::ios::app)) {
    throw UsageError(fmt::format("--benchmark_out: cannot write '{}'", options.file));
  }
}

std::size_t run_library(const Selection& selection, const Options& options, const Job& job) {
  for (const auto& [key, value] : job.context) {
    benchmark::AddCustomContext(printable(key), printable(value));
  }
  std::set<const Entry*> failed;
  for (const Entry* entry : selection) {
    const auto repetition = [&, entry](benchmark::State& state) {
      const Result result = job.run_repetition(*entry);
      if (result.status == Result::Status::failed) {
        failed.insert(entry);
      }
      record(state, *entry, result);
    };
    benchmark::RegisterBenchmark(entry->name.c_str(), repetition)
        ->Iterations(1)
        ->Repetitions(job.repetitions(*entry))
        ->UseManualTime();
  }
  const auto file_reporter = make_reporter(options.file_format, job);
  Reporter file(options.file_format, *file_reporter);
  // The library's own knows the flags for colours and tables. Later releases hand it over.
  const auto console = benchmark::CreateDefaultDisplayReporter();
  const auto display_reporter = make_reporter(options.display_format, job);
  Reporter display(options.display_format,
                   options.display_format == Format::console ? *console : *display_reporter);
  benchmark::RunSpecifiedBenchmarks(&display, options.file.empty() ? nullptr : &file);
  benchmark::ClearRegisteredBenchmarks();
  benchmark::Shutdown();
  if (!file.wrote_everything() || !display.wrote_everything()) {
    throw UsageError(fmt::format("could not write all results to {}",
                                 file.wrote_everything() ? "standard output" : options.file));
  }
  return failed.size();
}

}  // namespace hipgauge
