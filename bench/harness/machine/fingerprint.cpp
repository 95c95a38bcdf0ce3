#include "harness/machine/fingerprint.hpp"

#include <unistd.h>

#include <algorithm>

#include "harness/hip/device.hpp"
#include "harness/machine/emulator.hpp"
#include "harness/machine/host.hpp"
#include "harness/machine/loaded.hpp"
#include "harness/machine/monitor.hpp"
#include "harness/machine/switches.hpp"

namespace hipgauge {
namespace {

struct Platform {
  std::string_view name;
  std::string_view runtime_library;
  std::string_view driver_library;
  Readings (*read)(const std::string& pci_address);
};

#if defined(HIPGAUGE_SIM)
constexpr Platform platform{"sim", "libhipgauge-sim.so", "libhipgauge-sim.so",
                            [](const std::string&) { return Readings{}; }};
#elif defined(__HIP_PLATFORM_NVIDIA__)
constexpr Platform platform{"nvidia", "libcudart.so", "libcuda.so", read_nvidia_gpu};
#else
constexpr Platform platform{"amd", "libamdhip64.so", "libhsa-runtime64.so",
                            [](const std::string& address) { return read_amd_gpu("/", address); }};
#endif

#ifdef __HIP_PLATFORM_NVIDIA__
Fields identify(int index, const hipDeviceProp_t& properties) {
  // hipDeviceGetUuid copies the id as a string here, and so loses what follows a zero byte.
  cudaDeviceProp native{};
  check(hipCUDAErrorTohipError(cudaGetDeviceProperties(&native, index)), "cudaGetDeviceProperties");
  std::string uuid = "GPU";
  for (std::size_t i = 0; i < sizeof(native.uuid.bytes); ++i) {
    const bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    uuid +=
        fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(native.uuid.bytes[i]));
  }
  return {{"gpu_arch", fmt::format("sm_{}{}", properties.major, properties.minor)},
          {"gpu_uuid", uuid},
          {"xnack", "none"}};
}
#else
Fields identify(int index, const hipDeviceProp_t& properties) {
  hipUUID uuid{};  // sixteen hexadecimal digits, as text
  HIP_CHECK(hipDeviceGetUuid(&uuid, index));
  const std::string digits(uuid.bytes, strnlen(uuid.bytes, sizeof(uuid.bytes)));
  const std::string target = properties.gcnArchName;  // such as gfx90a:sramecc+:xnack-
  const auto has = [&](const char* feature) { return target.find(feature) != std::string::npos; };
  return {{"gpu_arch", target.substr(0, target.find(':'))},
          {"gpu_uuid", digits.size() == sizeof(uuid.bytes) ? "GPU-" + digits : unknown},
          {"xnack", has(":xnack+") ? "on" : (has(":xnack-") ? "off" : "none")}};
}
#endif

std::string compiler() {
#ifdef __clang__
  return fmt::format("clang {}.{}.{}", __clang_major__, __clang_minor__, __clang_patchlevel__);
#else
  return fmt::format("gcc {}.{}.{}", __GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__);
#endif
}

std::string pci_address(int index) {
  std::array<char, 32> text{};
  HIP_CHECK(hipDeviceGetPCIBusId(text.data(), static_cast<int>(text.size()), index));
  std::transform(text.begin(), text.end(), text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text.data();
}

std::string address_of(const Fields& device) {
  // The address that an emulator makes up may be that of a real device.
  return device.contains("gpu_pci_address") && !emulator() ? device.at("gpu_pci_address") : unknown;
}

Fields with_unknown(Fields fields, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    fields.try_emplace(key, unknown);
  }
  return fields;
}

Readings read_gpu(const Fields& device) {
  Readings readings = platform.read(address_of(device));
  readings.health = with_unknown(readings.health,
                                 {"health.core_clock_mhz", "health.memory_clock_mhz", "health.temperature_c",
                                  "health.throttle_reasons", "health.other_processes"});
  return readings;
}

}  // namespace

Fields describe_device(int index) {
  const hipDeviceProp_t properties = device_properties(index);
  int runtime = 0;
  int driver = 0;
  HIP_CHECK(hipRuntimeGetVersion(&runtime));
  HIP_CHECK(hipDriverGetVersion(&driver));
  Fields fields = identify(index, properties);
  if (properties.name[0] != '\0') {
    fields["gpu_name"] = properties.name;
  }
  fields.insert({{"gpu_index", std::to_string(index)},
                 {"gpu_count", std::to_string(count_devices())},
                 {"gpu_memory_bytes", std::to_string(properties.totalGlobalMem)},
                 {"gpu_pci_address", pci_address(index)},
                 {"runtime_version", std::to_string(runtime)},
                 {"driver_version", std::to_string(driver)}});
  return fields;
}

Fields describe_priorities() {
  const int low = priority_number(Priority::low);
  const int high = priority_number(Priority::high);
  return {{"priority_range", fmt::format("{}..{}", low, high)},
          {"priority_levels",
           fmt::format("low={},normal={},high={}", low, priority_number(Priority::normal), high)}};
}

Path pci_device(const Fields& device) { return pci_folder("/", address_of(device)); }

Fields health(const Fields& device) { return read_gpu(device).health; }

Fields fingerprint(Fields device) {
  device.insert(
      {{"platform", std::string(platform.name)},
       {"hip_version", fmt::format("{}.{}.{}", HIP_VERSION_MAJOR, HIP_VERSION_MINOR, HIP_VERSION_PATCH)},
       {"compiler", compiler()},
       {"driver_release", driver_release(platform.driver_library)},
       {"emulator", emulator().value_or("none")},
       {"hipgauge_version", HIPGAUGE_VERSION},
       {"hipgauge_build_type", HIPGAUGE_BUILD_TYPE}});
#ifdef HIPGAUGE_SIM
  device.insert({{"sim_clock", clock_is_virtual() ? "virtual" : "real"}, {"gpu_arch", "sim"}});
#endif
  if (platform.name == "amd" && device.contains("runtime_version")) {  // which a started runtime gives
    device.merge(describe_switches(find_library(platform.runtime_library).value_or(LoadedObject{})));
  }
  Readings readings = read_gpu(device);
  device.merge(readings.fixed);
  device.merge(readings.health);
  device.merge(describe_host("/", pci_device(device)));
  device.merge(describe_environment(environ));
  device.merge(describe_library("runtime", platform.runtime_library));
  device.merge(describe_library("driver", platform.driver_library));
  if (platform.name == "amd" && device.at("driver_release") == unknown) {  // as in AMD's Python packages
    device["driver_release"] = rocm_release(device.at("driver_library"));
  }
  return with_unknown(std::move(device), {"gpu_arch", "gpu_name", "gpu_uuid", "driver_version",
                                          "runtime_version", "kernel_driver_version", "firmware_version",
                                          "pcie_link", "compute_partition", "memory_partition"});
}

}  // namespace hipgauge
