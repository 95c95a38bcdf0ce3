#pragma once

#include <sys/types.h>

#include "harness/runner/channel.hpp"
#include "harness/runner/options.hpp"

namespace hipgauge {

/// A child's socket to its parent, since runtimes log to standard output.
inline constexpr int parent_descriptor = 3;

/// A running copy of this executable. It does not outlive this object.
class ChildProcess {
 public:
  enum class Pace : std::uint8_t { own, in_turns };

  ChildProcess(const Selection& group, const Options& options, Pace pace);
  ChildProcess(std::vector<std::string> arguments, Nanoseconds patience);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  void send(const std::string& line) const { channel_.send(line); }

  /// Throws Failure if it ends first, and Silence if it takes too long.
  std::string receive();

  /// Waits for its end, and throws Failure unless that is a clean one.
  void join();

 private:
  pid_t pid_ = 0;
  Nanoseconds patience_;
  Channel channel_;
};

}  // namespace hipgauge
