#include <algorithm>
#include <cstdio>
#include <set>
#include <sstream>

#include "harness/machine/gpu_metrics.hpp"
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

/// Whether the driver drops lanes when the GPU idles, as it does on Radeons. It lists its levels in lines
/// such as "0: 2.5GT/s, x1 310Mhz".
bool narrows_when_idle(const Path& device) {
  std::istringstream levels(read_bytes(device / "pp_dpm_pcie"));
  std::set<std::string> widths;
  for (std::string word; levels >> word;) {
    if (word.starts_with('x')) {
      widths.insert(word);
    }
  }
  return widths.size() > 1;
}

/// The narrowest on the way to the processor. A card's GPU sits behind bridges of its own, so its own entry
/// tells of a link inside the card. The speed is what both ends can do, since that in use drops when idle.
/// So is the width, where that drops too.
std::optional<std::string> pcie_link(const Path& device) {
  const char* width_file = narrows_when_idle(device) ? "max_link_width" : "current_link_width";
  std::optional<std::string> speed;
  std::optional<long long> width;
  std::error_code error;
  for (Path hop = canonical(device, error); exists(hop / "max_link_speed", error); hop = hop.parent_path()) {
    const auto its_speed = read_line(hop / "max_link_speed");
    if (leading_number(its_speed) && (!speed || leading_number(its_speed) < leading_number(speed))) {
      speed = its_speed;
    }
    if (const auto lanes = leading_number(read_line(hop / width_file)); lanes.value_or(0) > 0) {
      width = std::min(*lanes, width.value_or(*lanes));
    }
  }
  return speed && width ? std::optional(fmt::format("{} x{}", *speed, *width)) : std::nullopt;
}

/// The compute driver's folder for the GPU at this PCI address.
std::optional<Path> kfd_node(const Path& kfd, const std::string& pci_address) {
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
      return node;
    }
  }
  return std::nullopt;
}

/// How many queues the hardware runs at once, for all processes together. Past that the driver time-slices
/// them.
Fields queue_counts(const Path& node) {
  const auto property = [&](const char* name) {
    return leading_number(read_field(node / "properties", name)).value_or(0);
  };
  Fields fields{{"gpu_compute_queues", std::to_string(property("num_cp_queues"))},
                {"gpu_dma_queues",
                 std::to_string(property("num_sdma_engines") * property("num_sdma_queues_per_engine"))}};
  std::erase_if(fields, [](const auto& field) { return field.second == "0"; });
  return fields;
}

/// Process ids there are the host's, which a container cannot match with its own: this one counts as one of
/// them.
std::optional<std::string> other_processes(const Path& kfd, const Path& node) {
  const auto id = read_line(node / "gpu_id");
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
  put(readings.fixed, "gpu_performance_level", read_line(device / "power_dpm_force_performance_level"));
  put(readings.fixed, "pcie_link", pcie_link(device));
  put(readings.health, "health.core_clock_mhz", sensor(device, {"freq1_input"}, 1'000'000));
  put(readings.health, "health.memory_clock_mhz", sensor(device, {"freq2_input"}, 1'000'000));
  // The edge sensor, or the junction's on chips that lack it.
  put(readings.health, "health.temperature_c", sensor(device, {"temp1_input", "temp2_input"}, 1000));
  put(readings.health, "health.throttle_reasons",
      amd_throttling([&] { return read_bytes(device / "gpu_metrics"); }));
  const Path kfd = root / "sys/class/kfd/kfd";
  if (const auto node = kfd_node(kfd, pci_address)) {
    readings.fixed.merge(queue_counts(*node));
    put(readings.health, "health.other_processes", other_processes(kfd, *node));
  }
  return readings;
}

std::string rocm_release(const Path& library) {
  const std::string version =
      read_line(library.parent_path().parent_path() / ".info/version").value_or(unknown);
  return version.substr(0, version.find('-'));  // a build's number may follow
}

}  // namespace hipgauge
