#include "harness/runner/options.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>
#include <regex>

#include "harness/json.hpp"
#include "harness/machine/emulator.hpp"

namespace hipgauge {

const std::string_view usage = R"(usage: hipgauge-bench [OPTION]...
Measures what the HIP runtime costs, in one process. `hipgauge run` starts several.

  --suite=quick|default|full  which benchmarks to run (default: default)
  --only=FILE                 run just the benchmarks named in FILE, one per line, from any suite
  --managed                   add the benchmarks that use managed memory
  --device=N                  the GPU's index (default: 0)
  --no-bind                   do not bind to the GPU's NUMA node
  --count                     count each benchmark's work (instructions) in place of timing it
  --max-steps=N               with --count, give up on a longer operation (default: 300000)
                              Under AMD's emulator the default is 1000000.
  --sustain=NAME              give only the benchmarks so named the sustained repetition, which looks for
                              stalls, other threads' work and leaks (default: all; with --count, none)
  --no-sustain                give it to none
  --info                      print the machine's fingerprint as JSON, and measure nothing
  --catalogue                 describe the chosen benchmarks as JSON, and measure nothing
  --patience=SECONDS          a repetition that overruns by this much has hung (default: 60)
  --version, --help

hipgauge sets these itself:
  --watch=FILE                keep the running benchmark's name in FILE, and end by SIGALRM if it hangs
  --failed=NAME=MESSAGE       report a benchmark as failed, and do not run it
  --lockstep=FD               take the turns that this socket gives, beside --neighbours=N other processes

Google Benchmark's flags work too. Among them:
  --benchmark_filter=REGEX    narrow the choice; a leading - negates
  --benchmark_min_time=T      timed seconds in each repetition (default: 0.0005s), or samples (100x)
  --benchmark_min_warmup_time=SECONDS   untimed, before each repetition (default: a quarter of the above)
  --benchmark_repetitions=N   interleaved across benchmarks (default: 6)
  --benchmark_out=FILE, --benchmark_format=console|json|csv, --benchmark_list_tests

Exit codes: 0 measured, 1 a benchmark failed, 2 bad usage, 3 no GPU, 4 cannot count here.

example:
  hipgauge-bench --benchmark_filter=^stream/create --benchmark_out=streams.json
)";

namespace {

/// Neighbours share their moment, so more processes are worth more than more repetitions.
constexpr int least_repetitions_in_lockstep = 4;

template <class Number>
Number number(std::string_view text, Number least) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || !std::isfinite(value) || value < least) {
    throw UsageError(fmt::format("'{}' is not a number of at least {}", text, least));
  }
  return value;
}

Nanoseconds seconds(std::string_view text) {
  return std::chrono::duration<double>(
      number(text.substr(0, text.size() - (text.ends_with('s') ? 1 : 0)), 0.0));
}

void set_min_time(Budget& budget, std::string_view text) {
  if (text.ends_with('x')) {
    budget.fixed_samples = number<std::size_t>(text.substr(0, text.size() - 1), 1);
  } else {
    budget.fixed_samples = 0;
    budget.min_time = seconds(text);
  }
}

std::size_t steps(std::string_view text) {
  constexpr std::size_t most = 100'000'000;  // whose trace is a gigabyte
  const auto value = number<std::size_t>(text, 1);
  if (value > most) {
    throw UsageError(fmt::format("'{}' is more than {}", text, most));
  }
  return value;
}

Suite suite_named(std::string_view text) {
  for (const Suite suite : suites) {
    if (name(suite) == text) {
      return suite;
    }
  }
  throw UsageError(fmt::format("'{}' is not quick, default or full", text));
}

Format format_named(std::string_view text) {
  const std::map<std::string_view, Format> formats{
      {"console", Format::console}, {"json", Format::json}, {"csv", Format::csv}};
  if (!formats.contains(text)) {
    throw UsageError(fmt::format("'{}' is not console, json or csv", text));
  }
  return formats.at(text);
}

std::set<std::string> read_names(const std::string& path) {
  std::ifstream file(path);
  if (!file) {
    throw UsageError(fmt::format("cannot read '{}'", path));
  }
  std::set<std::string> names;
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  for (std::string name; file >> name;) {
    names.insert(name.substr(name.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
  }
  return names;
}

void add_to(std::optional<std::set<std::string>>& names, const std::string& name) {
  if (name.empty()) {
    throw UsageError("it needs a benchmark's name");
  }
  (names ? *names : names.emplace()).insert(name);
}

bool truthy(std::string_view text) {
  return !std::set<std::string_view>{"0", "f", "false", "n", "no", "off"}.contains(text);
}

struct OptionRule {
  void (*apply)(Options&, const std::string&);
  /// Whether Google Benchmark must see it too.
  bool forward = false;
};

const std::map<std::string_view, OptionRule>& rules() {
  using Text = const std::string&;
  static const std::map<std::string_view, OptionRule> table{
      {"--suite", {[](Options& o, Text v) { o.suite = suite_named(v); }}},
      {"--only", {[](Options& o, Text v) { o.only = read_names(v); }}},
      {"--managed", {[](Options& o, Text v) { o.managed = truthy(v); }}},
      {"--device", {[](Options& o, Text v) { o.device = number(v, 0); }}},
      {"--no-bind", {[](Options& o, Text v) { o.bind = !truthy(v); }}},
      {"--count", {[](Options& o, Text v) { o.budget.count = truthy(v); }}},
      {"--max-steps", {[](Options& o, Text v) { o.budget.max_steps = steps(v); }}},
      {"--sustain", {[](Options& o, Text v) { add_to(o.sustained, v); }}},
      {"--no-sustain", {[](Options& o, Text) { o.sustained.emplace(); }}},
      {"--patience", {[](Options& o, Text v) { o.patience = seconds(v); }}},
      {"--watch", {[](Options& o, Text v) { o.watch = v; }}},
      {"--failed",
       {[](Options& o, Text v) { o.failed[v.substr(0, v.find('='))] = v.substr(v.find('=') + 1); }}},
      {"--lockstep", {[](Options& o, Text v) { o.lockstep = number(v, 0); }}},
      {"--neighbours", {[](Options& o, Text v) { o.neighbours = number(v, 0); }}},
      {"--info", {[](Options& o, Text) { o.action = Action::info; }}},
      {"--catalogue", {[](Options& o, Text) { o.action = Action::catalogue; }}},
      {"--version", {[](Options& o, Text) { o.action = Action::version; }}},
      {"--help", {[](Options& o, Text) { o.action = Action::help; }}},
      {"-h", {[](Options& o, Text) { o.action = Action::help; }}},
      {"--as-child", {[](Options& o, Text v) {
         o.action = Action::measure_as_child;
         add_to(o.only, v);
       }}},
      {"--benchmark_list_tests",
       {[](Options& o, Text v) { o.action = truthy(v) ? Action::list : o.action; }}},
      {"--benchmark_filter", {[](Options& o, Text v) { o.filter = v == "all" ? "" : v; }}},
      {"--benchmark_min_time", {[](Options& o, Text v) { set_min_time(o.budget, v); }}},
      {"--benchmark_min_warmup_time", {[](Options& o, Text v) { o.budget.min_warmup_time = seconds(v); }}},
      {"--benchmark_repetitions", {[](Options& o, Text v) {
         o.repetitions = number(v, 1);
         o.repetitions_given = true;
       }}},
      {"--benchmark_format", {[](Options& o, Text v) { o.display_format = format_named(v); }, true}},
      {"--benchmark_out_format", {[](Options& o, Text v) { o.file_format = format_named(v); }, true}},
      {"--benchmark_out", {[](Options& o, Text v) { o.file = v; }, true}},
  };
  return table;
}

void take_argument(Options& options, const std::string& argument) {
  const std::size_t equals = argument.find('=');
  const std::string flag = argument.substr(0, equals);
  const auto rule = rules().find(flag);
  if (rule == rules().end() || rule->second.forward) {
    options.library_arguments.push_back(argument);
  }
  if (rule != rules().end()) {
    try {
      rule->second.apply(options, equals == std::string::npos ? "" : argument.substr(equals + 1));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}=VALUE: {}", flag, error.what()));
    }
  }
}

/// Google Benchmark reads --benchmark_some_flag from BENCHMARK_SOME_FLAG too.
const char* variable_for(std::string_view flag) {
  std::string variable(flag.substr(2));
  std::transform(variable.begin(), variable.end(), variable.begin(),
                 [](unsigned char c) { return std::toupper(c); });
  return flag.starts_with("--benchmark_") ? std::getenv(variable.c_str()) : nullptr;
}

/// One repetition each, in the catalogue's order, so that a row always finds the same state.
void settle_for_counting(Options& options) {
  if (options.display_format == Format::csv || options.file_format == Format::csv) {
    throw UsageError("--count: each row has counters of its own, which CSV cannot hold. Choose json.");
  }
  options.repetitions = 1;
  take_argument(options, "--benchmark_enable_random_interleaving=false");
}

std::function<bool(const std::string&)> matcher(const std::string& filter) {
  const bool negated = filter.starts_with('-');
  try {
    return [negated, pattern = std::regex(filter.substr(negated ? 1 : 0))](const std::string& name) {
      return std::regex_search(name, pattern) != negated;
    };
  } catch (const std::regex_error& error) {
    throw UsageError(
        fmt::format("--benchmark_filter={} is not a regular expression: {}", filter, error.what()));
  }
}

}  // namespace

Options parse_options(std::span<const std::string> arguments) {
  Options options;
  if (emulator()) {
    options.budget.max_steps = emulated_max_steps;
  }
  // The harness filters and warms up, so the library must do neither, whatever its variables say.
  options.library_arguments = {printable(arguments.front()), "--benchmark_filter=.",
                               "--benchmark_min_warmup_time=0"};
  for (const auto& [flag, value] :
       {std::pair{"--benchmark_enable_random_interleaving", "true"}, {"--benchmark_time_unit", "us"}}) {
    if (variable_for(flag) == nullptr) {
      take_argument(options, fmt::format("{}={}", flag, value));
    }
  }
  for (const auto& [flag, rule] : rules()) {
    if (const char* value = variable_for(flag)) {
      take_argument(options, fmt::format("{}={}", flag, value));
    }
  }
  for (const std::string& argument : arguments.subspan(1)) {
    take_argument(options, argument);
  }
  if (options.budget.count) {
    settle_for_counting(options);
  } else if (options.lockstep && !options.repetitions_given) {
    options.repetitions = least_repetitions_in_lockstep;
  }
  return options;
}

bool sustains(const Entry& entry, const Options& options) {
  return !entry.cold && !entry.is_control() &&
         (options.sustained ? options.sustained->contains(entry.name) : !options.budget.count);
}

std::vector<char*> as_argv(std::vector<std::string>& arguments) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) {
    argv.push_back(argument.data());
  }
  argv.push_back(nullptr);
  return argv;
}

Selection select(const Catalogue& catalogue, const Options& options) {
  const auto matches = matcher(options.filter);
  Selection selection;
  std::set<std::string> unknown_names = options.only.value_or(std::set<std::string>{});
  for (const Entry& entry : catalogue.entries()) {
    unknown_names.erase(entry.name);
    const bool listed =
        options.only ? options.only->contains(entry.name) : entry.traits.suite <= options.suite;
    const bool needless = options.budget.count && entry.is_control();
    if (listed && !needless && matches(entry.name) &&
        (options.managed || entry.traits.child != child::managed_memory)) {
      selection.push_back(&entry);
    }
  }
  // No error, since `ab` gives one list to executables of different versions.
  for (const std::string& unknown_name : unknown_names) {
    fmt::print(stderr, "hipgauge-bench: warning: --only names \"{}\", which is no benchmark here\n",
               printable(unknown_name));
  }
  if (selection.empty()) {
    throw UsageError(fmt::format(
        "no benchmark {} matches the filter '{}'. --suite=full --benchmark_list_tests lists them all.",
        options.only ? "named by --only" : fmt::format("of the {} suite", name(options.suite)),
        options.filter));
  }
  return selection;
}

}  // namespace hipgauge
