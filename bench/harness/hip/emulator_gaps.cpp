#include "harness/hip/emulator_gaps.hpp"

#include <cstdlib>

#include "harness/machine/switches.hpp"

namespace hipgauge::emulator_gap {
namespace {

bool turned_off(const char* variable) {
  const char* setting = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets it
  return setting != nullptr && std::string_view(setting) == "0";
}

std::string_view large_sizes() { return "the emulator is too slow to move 2 MB or more"; }

}  // namespace

std::string_view device_clock() {
  return "it needs the device's clock, which the emulator does not tie to time";
}

std::string_view chained_waits() { return "the emulator stalls on a chain of packets that wait for signals"; }

std::string_view large_batches() { return "the emulator is too slow for batches of such copies"; }

std::string_view large_grids() { return "the emulator is too slow to run 10,000 blocks in a sample"; }

std::string_view long_columns() {
  return "the runtime copies this row by row, and the emulator loses rows once there are over 64";
}

std::string_view other_threads() {
  return "the emulator is too slow for it, and only the calling thread is counted";
}

std::string_view virtual_memory() { return "the emulator cannot map virtual memory"; }

std::string_view rectangles() {
  return turned_off("HSA_ENABLE_SDMA")
             ? ""
             : "the emulator's DMA engine cannot copy rectangles: set HSA_ENABLE_SDMA=0";
}

std::string_view memory_pools() {
  // In a child the runtime has not started yet, so its switch still holds the default.
  constexpr const char* name = "DEBUG_HIP_MEM_POOL_VMHEAP";
  return turned_off(name) || !runtime_switch(name).value_or(false)
             ? ""
             : "the emulator cannot map a pool's memory: set DEBUG_HIP_MEM_POOL_VMHEAP=0";
}

Gap moving(std::size_t bytes) { return bytes >= 2'000'000 ? large_sizes : nullptr; }

}  // namespace hipgauge::emulator_gap
