#include "settings.hpp"

#include <dlfcn.h>

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <vector>

namespace sim {
namespace {

[[noreturn]] void refuse(const char* variable, const std::string& value, const char* wanted) {
  std::fprintf(stderr, "hipgauge-sim: %s: '%s' is not %s\n", variable, value.c_str(), wanted);
  std::_Exit(2);
}

std::string text(const char* variable, const char* fallback = "") {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? value : fallback;
}

template <class Number>
Number parse(const char* variable, const std::string& value, Number least, Number most) {
  Number number{};
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  if (error != std::errc{} || *end != '\0' || number < least || number > most) {
    refuse(variable, value, "a number in range");
  }
  return number;
}

template <class Number>
Number number(const char* variable, const char* fallback, Number least, Number most) {
  return parse(variable, text(variable, fallback), least, most);
}

std::vector<std::string> split(const std::string& whole, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(whole);
  for (std::string part; std::getline(stream, part, separator);) {
    parts.push_back(part);
  }
  return parts;
}

struct Item {
  std::string call;
  std::vector<long long> numbers;
};

/// "call:number:...,...", with a default for each number, or "" where it has none. A misspelt call would
/// inject nothing, and pass for a clean result.
std::vector<Item> items(const char* variable, const std::vector<std::string>& defaults) {
  std::vector<Item> all;
  for (const std::string& item : split(text(variable), ',')) {
    const std::vector<std::string> fields = split(item + ':', ':');
    const std::string& call = fields.front();
    if (!call.starts_with("hip") || dlsym(RTLD_DEFAULT, call.c_str()) == nullptr) {
      refuse(variable, call, "a call of the simulated runtime");
    }
    if (fields.size() > defaults.size() + 1) {
      refuse(variable, item, "a call and its numbers: it has too many");
    }
    all.push_back({call, {}});
    for (std::size_t i = 0; i < defaults.size(); ++i) {
      const std::string& field = i + 1 < fields.size() ? fields[i + 1] : defaults[i];
      all.back().numbers.push_back(parse(variable, field, i == 0 ? 0LL : 1LL, 1'000'000'000'000LL));
    }
  }
  return all;
}

ByCall first_uses(const char* variable) {
  ByCall calls;
  for (const auto& [call, numbers] : items(variable, {"1"})) {
    calls[call] = numbers[0];
  }
  return calls;
}

Plants plants() {
  using enum Plant::Kind;
  Plants all;
  for (const auto& [variable, kind] : {std::pair{"HIPGAUGE_SIM_DELAY", delay},
                                       {"HIPGAUGE_SIM_WORK", work},
                                       {"HIPGAUGE_SIM_SCAN", scan},
                                       {"HIPGAUGE_SIM_HELPER", helper},
                                       {"HIPGAUGE_SIM_HELPER_WAIT", helper_wait},
                                       {"HIPGAUGE_SIM_LEAK", leak},
                                       {"HIPGAUGE_SIM_LEAK_MAPPING", leak_mapping},
                                       {"HIPGAUGE_SIM_LEAK_DEVICE", leak_device},
                                       {"HIPGAUGE_SIM_LEAK_DESCRIPTOR", leak_descriptor},
                                       {"HIPGAUGE_SIM_LEAK_THREAD", leak_thread},
                                       {"HIPGAUGE_SIM_POOL", pool},
                                       {"HIPGAUGE_SIM_BACKLOG", backlog},
                                       {"HIPGAUGE_SIM_SYSCALL", syscall},
                                       {"HIPGAUGE_SIM_LOCK", lock},
                                       {"HIPGAUGE_SIM_ALLOCATION", allocation}}) {
    for (const auto& [call, numbers] : items(variable, {"", "1"})) {
      if (numbers[0] != 0) {
        all.emplace(call, Plant{kind, numbers[0], numbers[1]});
      }
    }
  }
  return all;
}

Settings read_settings() {
  const std::string clock = text("HIPGAUGE_SIM_CLOCK", "real");
  if (clock != "real" && clock != "virtual") {
    refuse("HIPGAUGE_SIM_CLOCK", clock, "real or virtual");
  }
  return {.virtual_clock = clock == "virtual",
          .devices = number("HIPGAUGE_SIM_DEVICES", "2", 0, 2),
          .memory_bytes = number<std::size_t>("HIPGAUGE_SIM_MEMORY_MIB", "2048", 1, 1U << 20U) << 20U,
          .launches_block = number("HIPGAUGE_SIM_LAUNCH_BLOCKING", "0", 0, 1) != 0,
          .spins_when_idle = number("HIPGAUGE_SIM_IDLE_SPIN", "0", 0, 1) != 0,
          .optional_features = number("HIPGAUGE_SIM_FEATURES", "1", 0, 1) != 0,
          .event_scale = number("HIPGAUGE_SIM_EVENT_SCALE", "1", -1e6, 1e6),
          .plants = plants(),
          .fail = first_uses("HIPGAUGE_SIM_FAIL"),
          .drop = first_uses("HIPGAUGE_SIM_DROP"),
          .crash = first_uses("HIPGAUGE_SIM_CRASH")};
}

}  // namespace

const Settings& settings() {
  static const Settings read = read_settings();
  return read;
}

}  // namespace sim
