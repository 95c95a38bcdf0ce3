#pragma once

#include <optional>
#include <string>

#include "harness/errors.hpp"
#include "harness/timing/clock.hpp"

namespace hipgauge {

struct Silence : Failure {
  using Failure::Failure;
};

/// Lines of text to and from another process, over a socket that this closes.
class Channel {
 public:
  /// Throws UsageError unless the descriptor is a socket.
  explicit Channel(int descriptor);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  /// A line that nobody is left to read is lost, and the next `receive` tells of that.
  void send(const std::string& line) const;

  /// The next line, or none once the other end has finished. Throws Silence after the limit.
  [[nodiscard]] std::optional<std::string> receive(std::optional<Nanoseconds> limit = {});

  /// Tells the other end that nothing more will be sent.
  void finish() const;

 private:
  int descriptor_;
  std::string unread_;
};

}  // namespace hipgauge
