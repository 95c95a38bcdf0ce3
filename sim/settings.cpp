#include "settings.hpp"

#include <dlfcn.h>

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <sstream>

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

/// "call[:number],...". A misspelt call would inject nothing, and pass for a clean result.
ByCall by_call(const char* variable, const char* fallback) {
  ByCall calls;
  std::istringstream items(text(variable));
  for (std::string item; std::getline(items, item, ',');) {
    const std::size_t colon = item.find(':');
    const std::string call = item.substr(0, colon);
    if (!call.starts_with("hip") || dlsym(RTLD_DEFAULT, call.c_str()) == nullptr) {
      refuse(variable, call, "a call of the simulated runtime");
    }
    calls[call] = parse(variable, colon == std::string::npos ? fallback : item.substr(colon + 1), 0LL,
                        1'000'000'000'000LL);
  }
  return calls;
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
          .delay = by_call("HIPGAUGE_SIM_DELAY", ""),
          .work = by_call("HIPGAUGE_SIM_WORK", ""),
          .fail = by_call("HIPGAUGE_SIM_FAIL", "1"),
          .drop = by_call("HIPGAUGE_SIM_DROP", "1"),
          .crash = by_call("HIPGAUGE_SIM_CRASH", "1")};
}

}  // namespace

const Settings& settings() {
  static const Settings read = read_settings();
  return read;
}

}  // namespace sim
