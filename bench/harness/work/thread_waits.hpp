// Whether an operation waits for one of the runtime's own threads. Stepping cannot tell: it is so slow that
// the other thread is always done first. So that thread is held, and the operation runs at full speed.
#pragma once

#include <optional>

#include "harness/work/hsa.hpp"

namespace hipgauge {

/// An operation waits if, several times in a row, it does not end while the thread is held.
class ThreadWaitTest {
 public:
  [[nodiscard]] bool done() const { return done_; }
  /// None if it could not be told.
  [[nodiscard]] std::optional<bool> waits() const { return waits_; }

  /// Around each try, until it is done.
  void begin();
  void end();

 private:
  using Clock = std::chrono::steady_clock;

  std::optional<HandlerHold> hold_;
  Clock::time_point start_;
  /// How long the operation takes with nothing held. Few need this try, so it is not the first.
  std::optional<Clock::duration> unhindered_;
  int outlasted_ = 0;
  bool done_ = false;
  std::optional<bool> waits_;
};

}  // namespace hipgauge
