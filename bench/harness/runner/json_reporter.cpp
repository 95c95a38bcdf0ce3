#include "harness/runner/json_reporter.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "harness/errors.hpp"

namespace hipgauge {
namespace {

using Json = nlohmann::json;
using Run = benchmark::BenchmarkReporter::Run;

/// A template, since the library's versions name these fields differently.
template <class AnyRun>
void add_status(Json& row, const AnyRun& run) {
  std::string message;
  bool stopped = false;
  if constexpr (requires { run.skip_message; }) {
    stopped = run.skipped != 0;
    message = run.skip_message;
    if (stopped && run.skipped == decltype(run.skipped)::SkippedWithMessage) {
      message.insert(0, skip_mark);
    }
  } else {
    stopped = run.error_occurred;
    message = run.error_message;
  }
  if (stopped && message.starts_with(skip_mark)) {
    row["skipped"] = true;
    row["skip_message"] = message.substr(skip_mark.size());
  } else if (stopped) {
    row["error_occurred"] = true;
    row["error_message"] = message;
  }
}

Json as_json(const Run& run) {
  const bool aggregate = run.run_type == Run::RT_Aggregate;
  const bool percentage = aggregate && run.aggregate_unit == benchmark::kPercentage;
  Json row{{"name", run.benchmark_name()},
           {"family_index", run.family_index},
           {"per_family_instance_index", run.per_family_instance_index},
           {"run_name", run.run_name.str()},
           {"run_type", aggregate ? "aggregate" : "iteration"},
           {"repetitions", run.repetitions},
           {"threads", run.threads},
           {"iterations", run.iterations},
           {"real_time", percentage ? run.real_accumulated_time : run.GetAdjustedRealTime()},
           {"cpu_time", percentage ? run.cpu_accumulated_time : run.GetAdjustedCPUTime()},
           {"time_unit", benchmark::GetTimeUnitString(run.time_unit)}};
  if (aggregate) {
    row["aggregate_name"] = run.aggregate_name;
    row["aggregate_unit"] = percentage ? "percentage" : "time";
  } else {
    row["repetition_index"] = run.repetition_index;
  }
  add_status(row, run);
  for (const auto& [name, counter] : run.counters) {
    if (std::isfinite(counter.value)) {
      row.emplace(name, counter.value);
    }
  }
  // A failed repetition has no iterations, and a time of zero has no coefficient of variation.
  for (const char* time : {"real_time", "cpu_time"}) {
    if (!std::isfinite(row[time].get<double>())) {
      row[time] = 0.0;
    }
  }
  if (!run.report_label.empty()) {
    row["label"] = run.report_label;
  }
  return row;
}

/// The library alone knows its context, so it writes a report with no rows.
Json library_context(const benchmark::BenchmarkReporter::Context& context) {
  std::stringstream text;
  benchmark::JSONReporter library;
  library.SetOutputStream(&text);
  library.ReportContext(context);
  library.Finalize();
  try {
    return Json::parse(text).at("context");
  } catch (const Json::exception& error) {
    throw UsageError(fmt::format("--benchmark_context: JSON cannot hold this text: {}", error.what()));
  }
}

std::string text_of(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

class JsonReporter : public benchmark::BenchmarkReporter {
 public:
  explicit JsonReporter(std::function<Trailer()> trailer) : trailer_(std::move(trailer)) {}

  bool ReportContext(const Context& context) override {
    GetOutputStream() << "{\n\"context\": " << text_of(library_context(context), 2) << ",\n\"benchmarks\": [";
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      GetOutputStream() << std::exchange(separator_, ",\n") << text_of(as_json(run));
    }
  }

  void Finalize() override {
    const Trailer trailer = trailer_();
    Json json{{"format", 1},
              {"health_after", Json::parse(json_object(trailer.health_after))},
              {"left_out", trailer.left_out}};
    for (const auto& [key, text] : trailer.sections) {
      json[key] = Json::parse(text);
    }
    GetOutputStream() << "\n],\n\"hipgauge\": " << text_of(json) << "\n}\n";
  }

 private:
  std::function<Trailer()> trailer_;
  const char* separator_ = "\n";
};

}  // namespace

std::unique_ptr<benchmark::BenchmarkReporter> make_json_reporter(std::function<Trailer()> trailer) {
  return std::make_unique<JsonReporter>(std::move(trailer));
}

}  // namespace hipgauge
