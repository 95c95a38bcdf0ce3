#include "harness/work/attribution.hpp"

#include <algorithm>

#include "harness/work/function_name.hpp"
#include "harness/work/libraries.hpp"
#include "harness/work/symbols.hpp"
#include "harness/work/system_calls.hpp"

namespace hipgauge {
namespace {

/// A function with less than this share of the instructions is not named.
constexpr double least_share = 0.005;

}  // namespace

Counters parts_of_instructions(const Trace& trace) {
  Counters counters;
  std::size_t elsewhere = trace.steps.size();
  std::map<std::string_view, std::size_t> by_symbol;
  for (const LoadedObject& object : loaded_objects()) {
    const auto inside = [&](const Step& step) { return object.holds(step.address); };
    const auto count = static_cast<std::size_t>(std::ranges::count_if(trace.steps, inside));
    if (count == 0) {
      continue;
    }
    const std::string name = library_name(object);
    counters["instructions_in:" + name] += count;
    elsewhere -= count;
    const Symbols& symbols = symbols_of(object);
    if (!is_vendor_library(name) || symbols.stripped()) {
      continue;
    }
    for (const Step& step : trace.steps) {
      if (const std::string_view symbol = inside(step) ? symbols.at(step.address - object.base) : "";
          !symbol.empty()) {
        ++by_symbol[symbol];
      }
    }
  }
  if (elsewhere != 0) {  // generated code, or a library that has been unloaded since
    counters["instructions_in:unknown"] = elsewhere;
  }
  Counters by_function;
  for (const auto& [symbol, count] : by_symbol) {
    by_function["instructions_of:" + function_name(symbol)] += count;
  }
  std::erase_if(by_function, [&](const auto& function) {
    return static_cast<double>(function.second) < least_share * static_cast<double>(trace.steps.size());
  });
  counters.merge(by_function);
  return counters;
}

Counters parts_of_syscalls(const Trace& trace) {
  Counters counters;
  for (const Step& step : trace.steps) {
    if (step.counts_as_syscall) {
      ++counters["syscalls_of:" + syscall_name(step.syscall_number)];
    }
  }
  return counters;
}

}  // namespace hipgauge
