#include "harness/work/thread_waits.hpp"

namespace hipgauge {
namespace {

/// The thread is held for this long, and for some times the operation's own length on top.
constexpr std::chrono::milliseconds least_hold{50};
constexpr int lengths = 4;

/// A busy machine may delay one try for as long, but hardly all of them.
constexpr int tries = 4;

}  // namespace

void ThreadWaitTest::begin() {
  if (outlasted_ == 0 || unhindered_) {
    hold_.emplace(least_hold + lengths * unhindered_.value_or(Clock::duration{}));
  }
  start_ = Clock::now();
}

void ThreadWaitTest::end() {
  if (!hold_) {
    unhindered_ = Clock::now() - start_;
    return;
  }
  if (!hold_->began()) {
    done_ = true;
  } else if (!hold_->ran_out() || ++outlasted_ == tries) {
    done_ = true;
    waits_ = outlasted_ == tries;
  }
  hold_.reset();
}

}  // namespace hipgauge
