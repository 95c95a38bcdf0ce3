#include "harness/runner/watch.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <climits>
#include <cmath>

namespace hipgauge::watch {
namespace {

int descriptor = -1;
unsigned seconds = 0;

void note(const std::string& name, unsigned alarm_seconds) {
  if (descriptor >= 0) {
    const std::string line = name + '\n';
    [[maybe_unused]] const ssize_t written = pwrite(descriptor, line.data(), line.size(), 0);
    alarm(alarm_seconds);
  }
}

}  // namespace

Nanoseconds patience(const Options& options) {
  const Budget& budget = options.budget;
  return options.patience + budget.min_warmup_time + 4 * budget.min_time +
         std::chrono::milliseconds(10) * static_cast<double>(budget.fixed_samples) +
         std::chrono::microseconds(budget.count ? 200 : 0) * static_cast<double>(budget.max_steps);
}

void open(const Options& options) {
  // No error if it cannot be opened: a wrapper may run this in a container, which sees other files.
  descriptor = ::open(options.watch.c_str(), O_WRONLY | O_CLOEXEC);
  const double limit = std::ceil(std::chrono::duration<double>(patience(options)).count());
  seconds = static_cast<unsigned>(std::min<double>(limit, INT_MAX));
}

void enter(const Entry& entry) { note(entry.name, seconds); }

void enter_child(const Entry& entry) { note(entry.name, 0); }

void leave() { note("", 0); }

}  // namespace hipgauge::watch
