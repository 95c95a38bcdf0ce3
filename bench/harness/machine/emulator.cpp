#include "harness/machine/emulator.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <regex>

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
    Gap{R"(^memcpy/.*/enqueue/bytes:\d{5})", "the emulator is too slow for batches of such copies"},
    Gap{R"(/blocks:\d{4})", "the emulator is too slow to run 1000 blocks or more"},
    Gap{"^memory/(virtual|ipc)/|^graph/.*/shape:alloc",
        "the emulator cannot map virtual memory, or share memory between processes"},
    Gap{"/call:cooperative|/host_threads:|/alternating/copy:h2d|^memcpy/(h2d|d2h)/.*/rows:512",
        "it stalls the emulator"},
};

}  // namespace

std::optional<std::string> emulator() {
  static const bool loaded = find_library(library).has_value();
  return loaded ? std::optional<std::string>("rocjitsu") : std::nullopt;
}

std::vector<Segment> emulated_code() {
  if (!emulator()) {
    return {};
  }
  std::vector<Segment> code = find_library(library).value_or(LoadedObject{}).segments;
  if (void* hsa = dlopen("libhsa-runtime64.so.1", RTLD_NOW | RTLD_NOLOAD)) {
    for (const char* wait : {"hsa_signal_wait_scacquire", "hsa_signal_wait_relaxed"}) {
      code.push_back({.start = reinterpret_cast<std::uintptr_t>(dlsym(hsa, wait)), .size = 1});
    }
    dlclose(hsa);
  }
  return code;
}

void require_emulable(const std::string& benchmark) {
  for (const Gap& gap : gaps) {
    if (emulator() && std::regex_search(benchmark, std::regex(gap.benchmarks)) && gap.applies()) {
      throw Skip(gap.reason);
    }
  }
}

}  // namespace hipgauge
