#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "harness/monitor.hpp"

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

/// The throttle word of the binary `gpu_metrics` table. Its bits differ by chip, so it is shown as it is.
std::optional<std::string> throttle_status(const Path& device) {
  std::array<char, 72> table{};
  if (!std::ifstream(device / "gpu_metrics", std::ios::binary).read(table.data(), table.size())) {
    return std::nullopt;
  }
  const char format = table[2];
  const char content = table[3];
  if (format != 1 || content < 1 || content > 3) {
    return std::nullopt;  // the other revisions lay the table out differently
  }
  constexpr std::size_t offset = 68;
  std::uint32_t status = 0;
  std::memcpy(&status, &table[offset], sizeof(status));
  if (status == UINT32_MAX) {
    return std::nullopt;  // the driver's mark for a field that the chip lacks
  }
  return status == 0 ? "none" : fmt::format("throttle_status={:#x}", status);
}

/// The id by which the compute driver knows the GPU at this PCI address.
std::optional<std::string> kfd_gpu_id(const Path& kfd, const std::string& pci_address) {
  unsigned domain = 0;
  unsigned bus = 0;
  unsigned slot = 0;
  unsigned function = 0;
  // NOLINTNEXTLINE(cert-err34-c): the fields are short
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
  // The partitions of one MI300 appear to HIP as functions of one PCI device, and only the first exists in
  // sysfs.
  const Path device = root / "sys/bus/pci/devices" / (pci_address.substr(0, pci_address.rfind('.')) + ".0");
  Readings readings;
  put(readings.fixed, "kernel_driver_version", read_line(root / "sys/module/amdgpu/version"));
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
  put(readings.health, "health.throttle_reasons", throttle_status(device));
  put(readings.health, "health.other_processes", other_processes(root / "sys/class/kfd/kfd", pci_address));
  return readings;
}

}  // namespace hipgauge
