#include "harness/runner/messages.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "harness/json.hpp"

namespace hipgauge {
namespace {

using Json = nlohmann::json;

Json as_json(const RowCounters& readings) {
  Json json = Json::object();
  for (const auto& [name, value] : readings) {
    json[printable(name)] = value;
  }
  return json;
}

/// JSON has null for a number that is not finite.
double number_from(const Json& json) { return json.is_null() ? NAN : json.get<double>(); }

RowCounters readings_from(const Json& json) {
  RowCounters readings;
  for (const auto& item : json.items()) {
    readings[item.key()] = number_from(item.value());
  }
  return readings;
}

Json as_json(const Work& work) {
  Json counters = Json::object();
  for (const auto& [name, count] : work.counters) {
    counters[printable(name)] = count;
  }
  return {{"counters", counters}, {"why_not", printable(work.why_not)}, {"tree", work.tree}};
}

Work work_from(const Json& json) {
  Work work;
  json.at("counters").get_to(work.counters);
  json.at("why_not").get_to(work.why_not);
  json.at("tree").get_to(work.tree);
  return work;
}

Json as_json(const Summary& summary) {
  Json json{{"mean", summary.mean},
            {"p50", summary.p50},
            {"cpu", summary.cpu},
            {"samples", summary.samples},
            {"sustained", as_json(summary.sustained)}};
  if (summary.p99) {
    json["p99"] = *summary.p99;
  }
  if (summary.work) {
    json["work"] = as_json(*summary.work);
  }
  return json;
}

Summary summary_from(const Json& json) {
  return {.mean = number_from(json.at("mean")),
          .p50 = number_from(json.at("p50")),
          .p99 = json.contains("p99") ? std::optional(number_from(json.at("p99"))) : std::nullopt,
          .cpu = number_from(json.at("cpu")),
          .samples = json.at("samples").get<std::size_t>(),
          .work = json.contains("work") ? std::optional(work_from(json.at("work"))) : std::nullopt,
          .sustained = readings_from(json.at("sustained"))};
}

}  // namespace

std::string json_object(const Fields& fields) {
  Json json = Json::object();
  for (const auto& [key, value] : fields) {
    json[printable(key)] = printable(value);
  }
  return json.dump();
}

std::string encode(const Message& message) {
  const Result& result = message.result;
  return Json{{"benchmark", printable(message.benchmark)},
              {"core", message.core},
              {"status", result.status},
              {"message", printable(result.message)},
              {"summary", as_json(result.summary)},
              {"bytes", result.bytes},
              {"counters", as_json(result.counters)}}
      .dump();
}

Message decode(const std::string& line) {
  try {
    const Json json = Json::parse(line);
    return {.benchmark = json.at("benchmark").get<std::string>(),
            .core = json.at("core").get<int>(),
            .result = {.status = json.at("status").get<Result::Status>(),
                       .message = json.at("message").get<std::string>(),
                       .summary = summary_from(json.at("summary")),
                       .bytes = json.at("bytes").get<std::size_t>(),
                       .counters = readings_from(json.at("counters"))}};
  } catch (const Json::exception&) {
    throw Failure("its child process sent something that is no result");
  }
}

}  // namespace hipgauge
