// Google Benchmark's JSON format, with skips whatever the library's version, and the key "hipgauge".
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <memory>

#include "harness/json.hpp"

namespace hipgauge {

/// Google Benchmark 1.7 knows errors but no skips, so there a skip travels as an error with this prefix.
inline constexpr std::string_view skip_mark = "skipped: ";

/// What is stored under "hipgauge".
struct Trailer {
  Fields health_after;
  std::vector<std::string> left_out;
  /// Further keys, each with its value as JSON text.
  std::map<std::string, std::string> sections{};
};

/// Rows are written as they come, so that a crash leaves those before it. `trailer` is called after the last.
std::unique_ptr<benchmark::BenchmarkReporter> make_json_reporter(std::function<Trailer()> trailer);

}  // namespace hipgauge
