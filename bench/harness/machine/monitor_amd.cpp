#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <limits>
#include <thread>

#include "harness/machine/monitor.hpp"

namespace hipgauge {
namespace {

void put(Fields& fields, const std::string& key, const std::optional<std::string>& value) {
  if (value) {
    fields[key] = *value;
  }
}

/// The first of the hwmon files that is readable, divided to the unit wanted.
std::optional<std::string> sensor(const Path& device, std::initializer_list<const char*> files,
                                  long long divisor) {
  for (const Path& hwmon : list_folder(device / "hwmon")) {
    for (const char* file : files) {
      if (const auto value = leading_number(read_line(hwmon / file))) {
        return std::to_string(*value / divisor);
      }
    }
  }
  return std::nullopt;
}

/// The driver's binary table of metrics, whose layout depends on its revision.
class Metrics {
 public:
  explicit Metrics(const Path& device) {
    std::ifstream(device / "gpu_metrics", std::ios::binary).read(table_.data(), sizeof(table_));
  }

  /// The minor revision, or 0 for a missing table and for the formats of integrated GPUs.
  [[nodiscard]] int revision() const { return table_[2] == 1 ? table_[3] : 0; }

  /// None where the driver marks the field as one that the chip lacks.
  template <class Number>
  [[nodiscard]] std::optional<Number> at(std::size_t offset) const {
    Number value = 0;
    std::memcpy(&value, &table_.at(offset), sizeof(value));
    return value == std::numeric_limits<Number>::max() ? std::nullopt : std::optional(value);
  }

 private:
  std::array<char, 128> table_{};
};

std::optional<std::string> describe_throttling(std::optional<std::uint64_t> bits) {
  if (!bits) {
    return std::nullopt;
  }
  return *bits == 0 ? "none" : fmt::format("throttle_status={:#x}", *bits);
}

/// Revisions 1.6 to 1.8 (MI300) count the time spent throttled. A count that grows between two readings is
/// throttling now.
std::string throttling_by_counters(const Path& device, const Metrics& before) {
  constexpr std::array reasons{"processor_hot", "power_cap", "socket_thermal", "regulator_thermal",
                               "memory_thermal"};
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  const Metrics after(device);
  std::size_t offset = before.revision() == 6 ? 36 : 44;
  std::string list;
  for (const char* reason : reasons) {
    list +=
        after.at<std::uint32_t>(offset) > before.at<std::uint32_t>(offset) ? fmt::format(",{}", reason) : "";
    offset += sizeof(std::uint32_t);
  }
  return list.empty() ? "none" : list.substr(1);
}

std::optional<std::string> throttling(const Path& device) {
  const Metrics metrics(device);
  switch (metrics.revision()) {
    case 1:
    case 2:
      return describe_throttling(metrics.at<std::uint32_t>(68));
    case 3: {
      // The word that means the same on every chip. RDNA 3 and 4 set its hot-spot bit even when idle.
      constexpr std::uint64_t hot_spot = std::uint64_t{1} << 36U;
      const auto bits = metrics.at<std::uint64_t>(112);
      return describe_throttling(bits ? std::optional(*bits & ~hot_spot) : std::nullopt);
    }
    case 6:
    case 7:
    case 8:
      return throttling_by_counters(device, metrics);
    default:  // 1.4 and 1.5 have the word, but their driver always writes 0
      return std::nullopt;
  }
}

/// The id by which the compute driver knows the GPU at this PCI address.
std::optional<std::string> kfd_gpu_id(const Path& kfd, const std::string& pci_address) {
  unsigned domain = 0;
  unsigned bus = 0;
  unsigned slot = 0;
  unsigned function = 0;
  if (std::sscanf(pci_address.c_str(), "%4x:%2x:%2x.%1x", &domain, &bus, &slot, &function) != 4) {
    return std::nullopt;
  }
  for (const Path& node : list_folder(kfd / "topology/nodes")) {
    if (leading_number(read_field(node / "properties", "location_id")) ==
            (bus << 8U | slot << 3U | function) &&
        leading_number(read_field(node / "properties", "domain")).value_or(0) == domain) {
      return read_line(node / "gpu_id");
    }
  }
  return std::nullopt;
}

/// Process ids there are the host's, which a container cannot match with its own: this one counts as one of
/// them.
std::optional<std::string> other_processes(const Path& kfd, const std::string& pci_address) {
  const auto id = kfd_gpu_id(kfd, pci_address);
  int users = 0;
  for (const Path& process : list_folder(kfd / "proc")) {
    const auto queues = list_folder(process / "queues");
    users += std::any_of(queues.begin(), queues.end(),
                         [&](const Path& queue) { return id && read_line(queue / "gpuid") == id; })
                 ? 1
                 : 0;
  }
  return users == 0 ? std::nullopt : std::optional(std::to_string(users - 1));
}

}  // namespace

Readings read_amd_gpu(const Path& root, const std::string& pci_address) {
  const Path device = pci_folder(root, pci_address);
  Readings readings;
  put(readings.fixed, "kernel_driver_version", read_line(root / "sys/module/amdgpu/version"));
  if (const auto id = read_line(device / "device")) {
    readings.fixed["gpu_name"] = "AMD device " + *id;  // stands in where HIP has no name for the product
  }
  put(readings.fixed, "firmware_version", read_line(device / "vbios_version"));
  put(readings.fixed, "compute_partition", read_line(device / "current_compute_partition"));
  put(readings.fixed, "memory_partition", read_line(device / "current_memory_partition"));
  const auto speed = read_line(device / "max_link_speed");
  const auto width = read_line(device / "current_link_width");
  if (speed && width) {
    readings.fixed["pcie_link"] = fmt::format("{} x{}", *speed, *width);
  }
  put(readings.health, "health.core_clock_mhz", sensor(device, {"freq1_input"}, 1'000'000));
  put(readings.health, "health.memory_clock_mhz", sensor(device, {"freq2_input"}, 1'000'000));
  // The edge sensor, or the junction's on chips that lack it.
  put(readings.health, "health.temperature_c", sensor(device, {"temp1_input", "temp2_input"}, 1000));
  put(readings.health, "health.throttle_reasons", throttling(device));
  put(readings.health, "health.other_processes", other_processes(root / "sys/class/kfd/kfd", pci_address));
  return readings;
}

}  // namespace hipgauge
