#include <dlfcn.h>

#include <array>
#include <regex>

#include "harness/machine/monitor.hpp"

namespace hipgauge {
namespace {

// The few parts of nvml.h that are needed, so that building needs no more than the CUDA runtime.
using NvmlDevice = void*;
constexpr int nvml_success = 0;
constexpr int nvml_function_not_found = 13;
constexpr int nvml_insufficient_size = 7;
constexpr int nvml_clock_sm = 1;
constexpr int nvml_clock_memory = 2;
constexpr int nvml_temperature_gpu = 0;

/// Without 0x1 (idle) and 0x2 (application clocks), which are no throttling.
constexpr std::array<std::pair<unsigned long long, const char*>, 6> throttle_reasons{{
    {0x4, "power_cap"},
    {0x8, "hardware_slowdown"},
    {0x10, "sync_boost"},
    {0x20, "software_thermal"},
    {0x40, "hardware_thermal"},
    {0x80, "power_brake"},
}};

template <class... Arguments>
int nvml(const char* function, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  auto* call =
      library != nullptr ? reinterpret_cast<int (*)(Arguments...)>(dlsym(library, function)) : nullptr;
  return call != nullptr ? call(arguments...) : nvml_function_not_found;
}

template <class Number = unsigned, class... Arguments>
std::optional<Number> number(const char* function, Arguments... arguments) {
  Number value = 0;
  return nvml(function, arguments..., &value) == nvml_success ? std::optional(value) : std::nullopt;
}

template <class... Arguments>
void put_number(Fields& fields, const char* key, const char* function, Arguments... arguments) {
  if (const auto value = number(function, arguments...)) {
    fields[key] = std::to_string(*value);
  }
}

template <class... Arguments>
void put_text(Fields& fields, const char* key, const char* function, Arguments... arguments) {
  std::array<char, 96> text{};
  if (nvml(function, arguments..., text.data(), static_cast<unsigned>(text.size() - 1)) == nvml_success) {
    fields[key] = text.data();
  }
}

bool is_partitioned(NvmlDevice device) {
  unsigned mig = 0;
  unsigned pending_mig = 0;
  nvml("nvmlDeviceGetMigMode", device, &mig, &pending_mig);
  return mig != 0;
}

Fields read_fixed(NvmlDevice device) {
  Fields fields;
  put_text(fields, "firmware_version", "nvmlDeviceGetVbiosVersion", device);
  put_text(fields, "kernel_driver_version", "nvmlSystemGetDriverVersion");
  // The generation in use drops while the GPU idles. The width does not.
  const auto generation = number("nvmlDeviceGetMaxPcieLinkGeneration", device);
  const auto width = number("nvmlDeviceGetCurrPcieLinkWidth", device);
  if (generation && width) {
    fields["pcie_link"] = fmt::format("gen{} x{}", *generation, *width);
  }
  fields["compute_partition"] = fields["memory_partition"] = is_partitioned(device) ? "MIG" : "none";
  return fields;
}

Fields read_health(NvmlDevice device) {
  Fields fields;
  put_number(fields, "health.core_clock_mhz", "nvmlDeviceGetClockInfo", device, nvml_clock_sm);
  put_number(fields, "health.memory_clock_mhz", "nvmlDeviceGetClockInfo", device, nvml_clock_memory);
  put_number(fields, "health.temperature_c", "nvmlDeviceGetTemperature", device, nvml_temperature_gpu);
  if (const auto bits = number<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons", device)) {
    std::string list;
    for (const auto& [bit, reason] : throttle_reasons) {
      list += (*bits & bit) != 0 ? std::string(",") + reason : "";
    }
    fields["health.throttle_reasons"] = list.empty() ? "none" : list.substr(1);
  }
  // Given no room for the list, NVML says how long it is. This process is on it. Under MIG the list is the
  // whole card's, whose other instances do not disturb this one.
  unsigned processes = 0;
  if (!is_partitioned(device) && nvml("nvmlDeviceGetComputeRunningProcesses_v3", device, &processes,
                                      static_cast<void*>(nullptr)) == nvml_insufficient_size) {
    fields["health.other_processes"] = std::to_string(processes - 1);
  }
  return fields;
}

}  // namespace

Readings read_nvidia_gpu(const std::string& pci_address) {
  static const bool started = nvml("nvmlInit_v2") == nvml_success;
  Readings readings;
  NvmlDevice device = nullptr;
  if (started && nvml("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str(), &device) == nvml_success) {
    readings = {read_fixed(device), read_health(device)};
  }
  const std::string banner = read_line("/proc/driver/nvidia/version").value_or("");
  if (std::smatch version; std::regex_search(banner, version, std::regex(R"(\d+\.\d+(\.\d+)?)"))) {
    readings.fixed["kernel_driver_version"] = version.str();
  }
  return readings;
}

}  // namespace hipgauge
