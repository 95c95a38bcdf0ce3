#include "harness/runner/channel.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

namespace hipgauge {

Channel::Channel(int descriptor) : descriptor_(descriptor) {
  if (struct stat file{}; fstat(descriptor, &file) != 0 || !S_ISSOCK(file.st_mode)) {
    throw UsageError("--as-child and --lockstep are only for the processes that hipgauge starts itself");
  }
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

Channel::~Channel() { close(descriptor_); }

void Channel::send(const std::string& line) const {
  const std::string text = line + '\n';
  for (std::string_view left = text; !left.empty();) {
    const ssize_t sent = TEMP_FAILURE_RETRY(::send(descriptor_, left.data(), left.size(), MSG_NOSIGNAL));
    if (sent < 0) {
      return;
    }
    left.remove_prefix(static_cast<std::size_t>(sent));
  }
}

std::optional<std::string> Channel::receive(std::optional<Nanoseconds> limit) {
  while (unread_.find('\n') == std::string::npos) {
    if (limit) {
      const double seconds = std::chrono::duration<double>(*limit).count();
      const auto milliseconds = static_cast<int>(std::min<double>(seconds * 1000, INT_MAX));
      pollfd waiting{.fd = descriptor_, .events = POLLIN, .revents = 0};
      if (TEMP_FAILURE_RETRY(poll(&waiting, 1, milliseconds)) <= 0) {
        throw Silence(fmt::format("its child process timed out after {:.0f} s", seconds));
      }
    }
    std::array<char, 4 * std::size_t{PIPE_BUF}> piece{};
    const ssize_t bytes = TEMP_FAILURE_RETRY(read(descriptor_, piece.data(), piece.size()));
    if (bytes <= 0) {
      return std::nullopt;
    }
    unread_.append(piece.data(), static_cast<std::size_t>(bytes));
  }
  const std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

void Channel::finish() const { shutdown(descriptor_, SHUT_WR); }

}  // namespace hipgauge
