#include "harness/hip/helper.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <map>

#include "harness/hip/device.hpp"

namespace hipgauge {
namespace {

constexpr std::string_view flag = "--as-helper";
constexpr int limit_seconds = 30;

/// The first byte of the one packet that a helper sends, on the socket that is its standard input.
enum class Outcome : char { answered = 'A', skipped = 'S', failed = 'F' };

auto& roles() {
  static std::map<std::string_view, void (*)(const HelperRole::Answer&)> known;
  return known;
}

void reply(Outcome outcome, std::string_view content) {
  const std::string packet = static_cast<char>(outcome) + std::string(content);
  if (send(STDIN_FILENO, packet.data(), packet.size(), MSG_NOSIGNAL) < 0) {
    throw UsageError(fmt::format("{} is only for the processes that a benchmark starts", flag));
  }
}

/// The socket closes when the benchmark's process ends, however that comes about.
void answer_and_stay(std::span<const std::byte> content) {
  reply(Outcome::answered, {reinterpret_cast<const char*>(content.data()), content.size()});
  char nothing = 0;
  TEMP_FAILURE_RETRY(recv(STDIN_FILENO, &nothing, 1, 0));
}

std::string receive(int socket) {
  pollfd waiting{.fd = socket, .events = POLLIN, .revents = 0};
  if (TEMP_FAILURE_RETRY(poll(&waiting, 1, limit_seconds * 1000)) <= 0) {
    throw Failure(fmt::format("its helper process timed out after {} s", limit_seconds));
  }
  std::array<char, 4 * KiB> packet{};
  const ssize_t bytes = TEMP_FAILURE_RETRY(recv(socket, packet.data(), packet.size(), 0));
  if (bytes <= 0) {
    throw Failure("its helper process ended early");
  }
  std::string content(packet.begin() + 1, packet.begin() + bytes);
  switch (static_cast<Outcome>(packet.front())) {
    case Outcome::answered:
      return content;
    case Outcome::skipped:
      throw Skip(content);
    case Outcome::failed:
      break;
  }
  throw Failure("in its helper process, " + content);
}

}  // namespace

HelperRole::HelperRole(std::string_view role_name, void (*play)(const Answer&)) noexcept : name(role_name) {
  roles()[name] = play;
}

Helper::Helper(const HelperRole& role, int device) {
  std::array<std::string, 4> words{std::filesystem::read_symlink("/proc/self/exe"), std::string(flag),
                                   std::string(role.name), std::to_string(device)};
  const std::array<char*, 5> argv{words[0].data(), words[1].data(), words[2].data(), words[3].data()};
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Failure(fmt::format("cannot open a socket to a helper process: {}", std::strerror(errno)));
  }
  process_.socket = ends[0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  const int error = posix_spawn(&process_.pid, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) {
    throw Failure(fmt::format("cannot start a helper process: {}", std::strerror(error)));
  }
  answer_ = receive(process_.socket);
}

Helper::Process::~Process() {
  if (pid != 0) {
    kill(pid, SIGKILL);
    waitpid(pid, nullptr, 0);
  }
  if (socket >= 0) {
    close(socket);
  }
}

bool served_as_helper(std::span<char* const> arguments) {
  if (arguments.size() != 4 || arguments[1] != flag || !roles().contains(arguments[2])) {
    return false;
  }
  try {
    start_runtime(std::stoi(arguments[3]));
    roles().at(arguments[2])(answer_and_stay);
  } catch (const Skip& reason) {
    reply(Outcome::skipped, reason.what());
  } catch (const Failure& failure) {
    reply(Outcome::failed, failure.what());
  }
  return true;
}

}  // namespace hipgauge
