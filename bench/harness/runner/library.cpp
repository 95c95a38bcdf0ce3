#include "harness/runner/library.hpp"

#include <benchmark/benchmark.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "harness/runner/bench.hpp"

// The library offers no other way to write its CSV format than a class that it has deprecated.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace hipgauge {
namespace {

using Run = benchmark::BenchmarkReporter::Run;

constexpr double seconds_per_nanosecond = 1e-9;

/// Google Benchmark 1.7 knows errors but no skips, so there a skip travels as an error with this prefix.
constexpr std::string_view skip_mark = "skipped: ";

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
  for (const char* time : {"p50", "p99"}) {
    if (const auto counter = run.counters.find(time); counter != run.counters.end()) {
      counter->second.value *= benchmark::GetTimeUnitMultiplier(run.time_unit);
    }
  }
}

/// A mean over the repetitions that happen to have a p99 would count the others as zero.
void drop_partial_p99(std::vector<Run>& runs, std::set<std::string>& without_p99) {
  for (Run& run : runs) {
    if (run.run_type == Run::RT_Iteration && !run.counters.contains("p99")) {
      without_p99.insert(run.run_name.function_name);
    } else if (run.run_type == Run::RT_Aggregate && without_p99.contains(run.run_name.function_name)) {
      run.counters.erase("p99");
    }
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
  Reporter(Format format, BenchmarkReporter& inner, const Job& job)
      : format_(format), inner_(inner), job_(job) {}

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
    drop_partial_p99(runs, without_p99_);
    for (Run& run : runs) {
      restate(run);
      if (format_ == Format::csv) {  // whose columns are fixed by the first row
        for (const char* counter : {"p50", "p99", "revision", "gate_p99", "idle_cpu"}) {
          run.counters.try_emplace(counter, NAN);
        }
      }
    }
    inner_.ReportRuns(runs);
    pass_on();
  }

  void Finalize() override {
    inner_.Finalize();
    if (format_ == Format::json) {
      const std::string ending = buffer_.str();
      buffer_.str(fmt::format("{},\n  \"hipgauge\": {}\n}}\n", ending.substr(0, ending.rfind(']') + 1),
                              job_.trailer()));
    }
    pass_on();
  }

  [[nodiscard]] bool wrote_everything() const { return wrote_everything_; }

 private:
  void pass_on() {
    std::string text = buffer_.str();
    buffer_.str({});
    replace_all(text, fmt::format("\"error_occurred\": true,\n      \"error_message\": \"{}", skip_mark),
                "\"skipped\": true,\n      \"skip_message\": \"");
    replace_all(text, fmt::format("ERROR OCCURRED: '{}", skip_mark), "SKIPPED: '");
    wrote_everything_ &= (GetOutputStream() << text).flush().good();
  }

  Format format_;
  BenchmarkReporter& inner_;
  const Job& job_;
  std::ostringstream buffer_;
  std::set<std::string> without_p99_;
  bool wrote_everything_ = true;
};

std::unique_ptr<benchmark::BenchmarkReporter> make_file_reporter(Format format) {
  if (format == Format::json) {
    return std::make_unique<benchmark::JSONReporter>();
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
  const auto file_reporter = make_file_reporter(options.file_format);
  Reporter file(options.file_format, *file_reporter, job);
  const auto display_reporter = benchmark::CreateDefaultDisplayReporter();  // later releases hand it over
  Reporter display(options.display_format, *display_reporter, job);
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
