#include "harness/runner/child_process.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "harness/runner/watch.hpp"

namespace hipgauge {
namespace {

std::vector<std::string> child_arguments(const Selection& group, const Options& options,
                                         ChildProcess::Pace pace) {
  using Seconds = std::chrono::duration<double>;
  std::vector<std::string> arguments{
      std::filesystem::read_symlink("/proc/self/exe"),
      "--managed",
      "--no-sustain",
      "--benchmark_filter=",
      fmt::format("--count={}", options.budget.count),
      fmt::format("--max-steps={}", options.budget.max_steps),
      fmt::format("--device={}", options.device),
      fmt::format("--benchmark_repetitions={}", options.repetitions),
      fmt::format("--benchmark_min_warmup_time={}", Seconds(options.budget.min_warmup_time).count()),
      options.budget.fixed_samples != 0
          ? fmt::format("--benchmark_min_time={}x", options.budget.fixed_samples)
          : fmt::format("--benchmark_min_time={}", Seconds(options.budget.min_time).count())};
  if (pace == ChildProcess::Pace::in_turns) {
    arguments.push_back(fmt::format("--lockstep={}", parent_descriptor));
  }
  for (const Entry* entry : group) {
    arguments.push_back("--as-child=" + entry->name);
    if (sustains(*entry, options)) {
      arguments.push_back("--sustain=" + entry->name);
    }
  }
  return arguments;
}

/// Returns the parent's end of the socket.
int spawn(std::vector<std::string> arguments, pid_t& pid) {
  const std::vector<char*> argv = as_argv(arguments);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Failure(fmt::format("cannot open a socket to a child process: {}", std::strerror(errno)));
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], parent_descriptor);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  const int error = posix_spawn(&pid, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    throw Failure(fmt::format("cannot start a child process: {}", std::strerror(error)));
  }
  return ends[0];
}

}  // namespace

ChildProcess::ChildProcess(const Selection& group, const Options& options, Pace pace)
    : ChildProcess(child_arguments(group, options, pace), watch::patience(options)) {}

ChildProcess::ChildProcess(std::vector<std::string> arguments, Nanoseconds patience)
    : patience_(patience), channel_(spawn(std::move(arguments), pid_)) {}

ChildProcess::~ChildProcess() {
  if (pid_ != 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
}

std::string ChildProcess::receive() {
  if (auto line = channel_.receive(patience_)) {
    return *line;
  }
  join();
  throw Failure("its child process ended early");
}

void ChildProcess::join() {
  channel_.finish();
  if (channel_.receive(patience_)) {
    throw Failure("its child process sent more than was asked of it");
  }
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

}  // namespace hipgauge
