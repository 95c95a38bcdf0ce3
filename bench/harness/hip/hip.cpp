#include "harness/hip/hip.hpp"

#include <fmt/format.h>

#include <exception>
#include <mutex>
#include <utility>

namespace hipgauge {
namespace {

std::mutex deferred_mutex;
std::exception_ptr deferred;

}  // namespace

void throw_failure(hipError_t status, std::string_view call) {
  // The runtime remembers the status too, and would hand it to the next launch that asks.
  static_cast<void>(hipGetLastError());
  throw Failure(fmt::format("{} failed: {}", call.substr(0, call.find('(')), hipGetErrorName(status)));
}

void check_later(hipError_t status, std::string_view call) noexcept {
  try {
    check(status, call);
  } catch (...) {
    const std::scoped_lock lock(deferred_mutex);
    if (!deferred) {
      deferred = std::current_exception();
    }
  }
}

void throw_deferred_failure() {
  const std::scoped_lock lock(deferred_mutex);
  if (deferred) {
    std::rethrow_exception(std::exchange(deferred, nullptr));
  }
}

}  // namespace hipgauge
