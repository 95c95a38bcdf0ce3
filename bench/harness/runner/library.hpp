// The bridge to Google Benchmark, which schedules the repetitions and writes the reports.
#pragma once

#include "harness/runner/json_reporter.hpp"
#include "harness/runner/options.hpp"

namespace hipgauge {

/// Hands the library its flags. Throws UsageError for those that it does not know.
void initialise_library(const Options& options);

struct Job {
  Fields context;
  std::function<int(const Entry&)> repetitions;
  std::function<Result(const Entry&)> run_repetition;
  /// Asked for after the last benchmark.
  std::function<Trailer()> trailer;
};

/// Returns how many benchmarks failed.
std::size_t run_library(const Selection& selection, const Options& options, const Job& job);

}  // namespace hipgauge
