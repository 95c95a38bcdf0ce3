#include "harness/timing/rounds.hpp"

#include <algorithm>
#include <utility>

#include "harness/timing/process_state.hpp"

namespace hipgauge {
namespace {

/// Asking the kernel takes some microseconds, so it is asked only after a round that was this much too long.
constexpr std::chrono::microseconds noticeable_delay{30};

/// Never freed: freeing a large block changes how malloc treats the runtime's.
std::vector<double>& lasting_storage(std::size_t room) {
  static std::vector<double> storage;
  storage.clear();
  storage.reserve(room);
  return storage;
}

}  // namespace

Rounds::Rounds(const std::function<void(Timer&)>& take_sample, std::size_t room)
    : take_sample_(take_sample), samples_(lasting_storage(room)) {}

void Rounds::resume() {
  waited_ = time_waited_for_a_core();
  began_ = now();
}

Nanoseconds Rounds::take() {
  timer_.clear();
  take_sample_(timer_);
  const auto ended = now();
  Nanoseconds length = ended - std::exchange(began_, ended);
  const std::size_t first = samples_.size();
  for (std::size_t i = 0; i < timer_.samples(); ++i) {
    samples_.push_back(timer_.sample(i));
  }
  calls_ += timer_.operations();
  timed_here_ = timed_here_ || timer_.regions() != 0;
  const auto added = std::span(samples_).subspan(first);

  if (!shortest_round_ || length > *shortest_round_ + noticeable_delay) {
    const Nanoseconds before = waited_;
    resume();
    const Nanoseconds waited = std::min(waited_ - before, length);
    length -= waited;
    if (timed_here_) {
      shorten(added, waited);
    }
  }
  shortest_round_ = std::min(shortest_round_.value_or(length), length);
  for (std::size_t i = 0; i < timer_.samples(); ++i) {
    shortest_sample_ = std::min(shortest_sample_.value_or(timer_.sample(i)), timer_.sample(i));
  }
  return length;
}

/// The wait is taken from the longest samples. It may also have fallen between them, so none becomes shorter
/// than any has been.
void Rounds::shorten(std::span<double> samples, Nanoseconds waited) const {
  if (!shortest_sample_ || samples.empty()) {
    return;
  }
  const double batch = static_cast<double>(timer_.operations()) / static_cast<double>(samples.size());
  double left = waited.count() / batch;
  for (std::size_t turn = 0; turn < samples.size() && left > 0; ++turn) {
    double& longest = *std::ranges::max_element(samples);
    const double cut = std::clamp(longest - *shortest_sample_, 0.0, left);
    longest -= cut;
    left -= cut;
  }
}

void Rounds::clear() {
  samples_.clear();
  calls_ = 0;
}

}  // namespace hipgauge
