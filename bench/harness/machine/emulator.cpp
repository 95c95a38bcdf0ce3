#include "harness/machine/emulator.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <regex>
#include <thread>

#include "harness/errors.hpp"
#include "harness/machine/switches.hpp"

namespace hipgauge {
namespace {

constexpr std::string_view library = "librocjitsu.so";

struct Gap {
  const char* benchmarks;
  const char* reason;
  bool (*applies)() = [] { return true; };
};

bool turned_off(const char* variable) {
  const char* setting = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets it
  return setting != nullptr && std::string_view(setting) == "0";
}

bool uses_dma() { return !turned_off("HSA_ENABLE_SDMA"); }

/// In a child the runtime has not started yet, so its switch still holds the default.
bool pools_map_memory() {
  constexpr const char* name = "DEBUG_HIP_MEM_POOL_VMHEAP";
  return !turned_off(name) && runtime_switch(name).value_or(false);
}

const std::array gaps{
    Gap{R"(^mem(cpy|ory/memset)/.*bytes:(\d{8,}|[2-9]\d{6})\b)",
        "the emulator is too slow to move 2 MB or more"},
    Gap{"^memcpy/(h2d|d2h)/.*/pitch:",
        "the emulator's DMA engine cannot copy rectangles: set HSA_ENABLE_SDMA=0", uses_dma},
    Gap{"^memory/(malloc_async|free_async|malloc_from_pool|pool_)",
        "the emulator cannot map a pool's memory: set DEBUG_HIP_MEM_POOL_VMHEAP=0", pools_map_memory},
    Gap{"/on_device/|/device_gap|/busy_latency/|/beside_kernel/",
        "it needs the device's clock, which the emulator does not tie to time"},
    Gap{R"(^memcpy/.*/pinned/.*/enqueue/bytes:\d{5}|/alternating/copy:h2d|/enqueue/call:cooperative)",
        "the emulator stalls on a chain of packets that wait for signals"},
    Gap{R"(^memcpy/d2d/.*/enqueue/bytes:\d{7})", "the emulator is too slow for batches of such copies"},
    Gap{R"(^memcpy/(h2d|d2h)/.*/pitch:\d*[13579]\b)",
        "the runtime copies this row by row, and the emulator loses rows once there are over 64"},
    Gap{R"(/enqueue/blocks:\d{4}|/blocks:\d{5})",
        "the emulator is too slow to run 10,000 blocks in a sample"},
    Gap{"^memory/(virtual|ipc)/|^graph/.*/shape:alloc",
        "the emulator cannot map virtual memory, or share memory between processes"},
    Gap{"/host_threads:", "the emulator is too slow for it, and only the calling thread is counted"},
};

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

void require_emulable(const std::string& benchmark) {
  for (const Gap& gap : gaps) {
    if (emulator() && std::regex_search(benchmark, std::regex(gap.benchmarks)) && gap.applies()) {
      throw Skip(gap.reason);
    }
  }
}

}  // namespace hipgauge
