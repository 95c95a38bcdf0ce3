// What a child process tells its parent, as one line of JSON.
#pragma once

#include "harness/runner/bench.hpp"

namespace hipgauge {

struct Message {
  std::string benchmark;
  /// The core on which the repetition ended.
  int core = -1;
  Result result{};
};

std::string encode(const Message& message);

/// Throws Failure if the line is no message.
Message decode(const std::string& line);

}  // namespace hipgauge
