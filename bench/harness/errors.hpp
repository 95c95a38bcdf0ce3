#pragma once

#include <stdexcept>

namespace hipgauge {

/// The benchmark went wrong: a call failed, a wait timed out, or a check found the wrong result.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The device or the runtime lacks what the benchmark needs.
struct Skip : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The benchmark can be timed, but its work cannot be counted.
struct NotCounted : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// This process cannot count any work.
struct CannotCount : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct NoGpu : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace hipgauge
