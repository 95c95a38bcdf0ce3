#include "harness/machine/emulator.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

namespace hipgauge {
namespace {

constexpr std::string_view library = "librocjitsu.so";

bool is_running(const Path& thread) {
  return read_field(thread / "status", "State").value_or("").starts_with('R');
}

}  // namespace

std::optional<std::string> emulator() {
  static const bool loaded = find_library(library).has_value();
  return loaded ? std::optional<std::string>("rocjitsu") : std::nullopt;
}

std::vector<Segment> emulated_code() {
  return emulator() ? find_library(library).value_or(LoadedObject{}).segments : std::vector<Segment>{};
}

void let_emulator_catch_up() {
  if (!emulator()) {
    return;
  }
  // Work passes from thread to thread: one polls the doorbells, one plays the GPU and naps for 1 ms when
  // idle, and one of the runtime's tidies up. The limit is for a kernel that waits for this very thread.
  constexpr int handovers = 4;
  constexpr std::chrono::microseconds nap{1500};
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  for (int round = 0; round < handovers; ++round) {
    std::this_thread::sleep_for(nap);
    for (const Path& thread : list_folder("/proc/self/task")) {
      while (thread.filename() != std::to_string(syscall(SYS_gettid)) && is_running(thread) &&
             std::chrono::steady_clock::now() < limit) {
        std::this_thread::sleep_for(nap / 4);
      }
    }
  }
}

}  // namespace hipgauge
