#include "harness/runner/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <type_traits>

#include "harness/runner/runner.hpp"

namespace hipgauge {
namespace {

/// The child writes its results here, since runtimes log to standard output.
constexpr int result_descriptor = 3;

/// One result on the pipe. Both ends are the same executable, and a write this small is never split.
struct Packet {
  std::size_t position;
  Result::Status status;
  Summary summary;
  std::size_t bytes;
  std::array<char, 400> message;
};
static_assert(std::is_trivially_copyable_v<Packet> && sizeof(Packet) <= _POSIX_PIPE_BUF);

std::vector<std::string> child_arguments(const Selection& group, const Options& options) {
  using Seconds = std::chrono::duration<double>;
  std::vector<std::string> arguments{
      std::filesystem::read_symlink("/proc/self/exe"),
      "--managed",
      "--benchmark_filter=",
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

  /// The next result, or none once the child has ended.
  [[nodiscard]] std::optional<Packet> receive(std::chrono::milliseconds limit) const {
    pollfd waiting{.fd = results_, .events = POLLIN, .revents = 0};
    if (TEMP_FAILURE_RETRY(poll(&waiting, 1, static_cast<int>(limit.count()))) <= 0) {
      throw Failure(fmt::format("its child process timed out after {} s", limit.count() / 1000));
    }
    Packet packet{};
    const bool whole = TEMP_FAILURE_RETRY(read(results_, &packet, sizeof(packet))) == sizeof(packet);
    return whole ? std::optional(packet) : std::nullopt;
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
};

void collect(const Selection& group, const Options& options, Repetitions& results) {
  const Budget& budget = options.budget;
  const Nanoseconds limit = std::chrono::minutes(1) + budget.min_warmup_time + 4 * budget.min_time +
                            std::chrono::milliseconds(10) * static_cast<double>(budget.fixed_samples);
  ChildProcess child(child_arguments(group, options));
  while (const auto packet = child.receive(std::chrono::duration_cast<std::chrono::milliseconds>(limit))) {
    results[group.at(packet->position)].push_back(
        {packet->status, packet->message.data(), packet->summary, packet->bytes});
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
      const Result result = runner.run(*selection[position]);
      Packet packet{position, result.status, result.summary, result.bytes, {}};
      result.message.copy(packet.message.data(), packet.message.size() - 1);
      if (::write(result_descriptor, &packet, sizeof(packet)) != sizeof(packet)) {
        throw UsageError("--as-child is only for the processes that hipgauge-bench starts itself");
      }
    }
  }
}

}  // namespace hipgauge
