#include "harness/runner/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <iomanip>
#include <sstream>

#include "harness/json.hpp"
#include "harness/runner/runner.hpp"

namespace hipgauge {
namespace {

/// The child writes its results here, since runtimes log to standard output.
constexpr int result_descriptor = 3;

/// A result as one line. Both ends are the same executable.
std::string encode(std::size_t position, const Result& result) {
  const Summary& summary = result.summary;
  const Work work = summary.work.value_or(Work{});
  std::ostringstream line;
  line << fmt::format("{} {} {} {} {} {} {} {} {:d} ", position, static_cast<int>(result.status),
                      result.bytes, summary.mean, summary.p50, summary.p99.value_or(-1), summary.cpu,
                      summary.samples, summary.work.has_value())
       << std::quoted(printable(result.message)) << std::quoted(work.why_not);
  for (const auto& [name, count] : work.counters) {
    line << std::quoted(printable(name)) << count;
  }
  return line.str() + '\n';
}

std::pair<std::size_t, Result> decode(const std::string& text) {
  std::istringstream line(text);
  std::size_t position = 0;
  Result result;
  Summary& summary = result.summary;
  int status = 0;
  double p99 = 0;
  bool has_work = false;
  Work work;
  if (!(line >> position >> status >> result.bytes >> summary.mean >> summary.p50 >> p99 >> summary.cpu >>
        summary.samples >> has_work >> std::quoted(result.message) >> std::quoted(work.why_not))) {
    throw Failure("its child process sent something that is no result");
  }
  for (std::string name; line >> std::quoted(name);) {
    line >> work.counters[name];
  }
  result.status = static_cast<Result::Status>(status);
  summary.p99 = p99 >= 0 ? std::optional(p99) : std::nullopt;
  summary.work = has_work ? std::optional(work) : std::nullopt;
  return {position, result};
}

std::vector<std::string> child_arguments(const Selection& group, const Options& options) {
  using Seconds = std::chrono::duration<double>;
  std::vector<std::string> arguments{
      std::filesystem::read_symlink("/proc/self/exe"),
      "--managed",
      "--benchmark_filter=",
      fmt::format("--count={}", options.budget.count),
      fmt::format("--max-steps={}", options.budget.max_steps),
      fmt::format("--device={}", options.device),
      fmt::format("--benchmark_repetitions={}", options.repetitions),
      fmt::format("--benchmark_min_warmup_time={}", Seconds(options.budget.min_warmup_time).count()),
      options.budget.fixed_samples != 0
          ? fmt::format("--benchmark_min_time={}x", options.budget.fixed_samples)
          : fmt::format("--benchmark_min_time={}", Seconds(options.budget.min_time).count())};
  for (const Entry* entry : group) {
    arguments.push_back("--as-child=" + entry->name);
  }
  return arguments;
}

class ChildProcess {
 public:
  explicit ChildProcess(std::vector<std::string> arguments) {
    const std::vector<char*> argv = as_argv(arguments);
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw Failure(fmt::format("cannot open a pipe to a child process: {}", std::strerror(errno)));
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], result_descriptor);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    const int error = posix_spawn(&pid_, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    results_ = ends[0];
    if (error != 0) {
      close(results_);
      throw Failure(fmt::format("cannot start a child process: {}", std::strerror(error)));
    }
  }
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() {
    close(results_);
    if (pid_ != 0) {
      kill(pid_, SIGKILL);
      waitpid(pid_, nullptr, 0);
    }
  }

  /// The next line, or none once the child has ended.
  [[nodiscard]] std::optional<std::string> receive(std::chrono::milliseconds limit) {
    while (unread_.find('\n') == std::string::npos) {
      pollfd waiting{.fd = results_, .events = POLLIN, .revents = 0};
      const auto milliseconds = static_cast<int>(std::min<std::int64_t>(limit.count(), INT_MAX));
      if (TEMP_FAILURE_RETRY(poll(&waiting, 1, milliseconds)) <= 0) {
        throw Failure(fmt::format("its child process timed out after {} s", limit.count() / 1000));
      }
      std::array<char, PIPE_BUF> piece{};
      const ssize_t bytes = TEMP_FAILURE_RETRY(read(results_, piece.data(), piece.size()));
      if (bytes <= 0) {
        return std::nullopt;
      }
      unread_.append(piece.data(), static_cast<std::size_t>(bytes));
    }
    const std::string line = unread_.substr(0, unread_.find('\n'));
    unread_.erase(0, line.size() + 1);
    return line;
  }

  void join() {
    int status = 0;
    const pid_t pid = std::exchange(pid_, 0);
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    if (WIFSIGNALED(status)) {
      throw Failure(fmt::format("its child process died: {}", strsignal(WTERMSIG(status))));
    }
    if (WEXITSTATUS(status) != 0) {
      throw Failure(fmt::format("its child process exited with code {}", WEXITSTATUS(status)));
    }
  }

 private:
  pid_t pid_ = 0;
  int results_ = -1;
  std::string unread_;
};

void collect(const Selection& group, const Options& options, Repetitions& results) {
  const Budget& budget = options.budget;
  const Nanoseconds limit =
      std::chrono::minutes(1) + budget.min_warmup_time + 4 * budget.min_time +
      std::chrono::milliseconds(10) * static_cast<double>(budget.fixed_samples) +
      std::chrono::microseconds(budget.count ? 200 : 0) * static_cast<double>(budget.max_steps);
  ChildProcess child(child_arguments(group, options));
  while (const auto line = child.receive(std::chrono::duration_cast<std::chrono::milliseconds>(limit))) {
    const auto [position, result] = decode(*line);
    results[group.at(position)].push_back(result);
  }
  child.join();
}

void measure_group(const Selection& group, const Options& options, Repetitions& results) {
  std::optional<std::string> failure;
  try {
    collect(group, options, results);
  } catch (const std::exception& error) {
    failure = error.what();
  }
  for (const Entry* entry : group) {
    std::vector<Result>& found = results[entry];
    const auto wanted = static_cast<std::size_t>(repetitions(*entry, options));
    if (!found.empty() && found.back().status != Result::Status::ok) {
      found.assign(wanted, Result(found.back()));
    } else if (failure || found.size() != wanted) {
      found.assign(wanted, {.status = Result::Status::failed,
                            .message = failure.value_or("its child process ended early")});
    }
  }
}

}  // namespace

Repetitions measure_in_children(const Selection& selection, const Options& options) {
  Repetitions results;
  std::map<std::string_view, Selection> groups;
  for (const Entry* entry : selection) {
    if (entry->traits.child.empty()) {
      continue;
    }
    if (const Result result = try_precondition(*entry); result.status == Result::Status::ok) {
      groups[entry->traits.child].push_back(entry);
    } else {
      results[entry].assign(static_cast<std::size_t>(repetitions(*entry, options)), result);
    }
  }
  for (const auto& [name, group] : groups) {
    measure_group(group, options, results);
  }
  return results;
}

void measure_as_child(const Selection& selection, const Options& options) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Target target{.index = options.device};
  Runner runner(target, options.budget);
  for (int turn = 0; turn < repetitions(*selection.front(), options); ++turn) {
    for (std::size_t position = 0; position < selection.size(); ++position) {
      const std::string line = encode(position, runner.run(*selection[position]));
      if (::write(result_descriptor, line.data(), line.size()) != std::ssize(line)) {
        throw UsageError("--as-child is only for the processes that hipgauge-bench starts itself");
      }
    }
  }
}

}  // namespace hipgauge
