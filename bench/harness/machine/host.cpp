#include "harness/machine/host.hpp"

#include <gnu/libc-version.h>
#include <sched.h>

#include <algorithm>
#include <regex>
#include <sstream>

#include "variable_rules.hpp"

namespace hipgauge {
namespace {

Cpus allowed_cpus() {
  return parse_cpus(read_field("/proc/thread-self/status", "Cpus_allowed_list").value_or(""));
}

std::string virtualisation(const Path& root) {
  if (const auto type = read_line(root / "sys/hypervisor/type")) {
    return *type;
  }
  const auto flags = read_field(root / "proc/cpuinfo", "flags");
  if (!flags) {
    return unknown;
  }
  return (" " + *flags + " ").find(" hypervisor ") == std::string::npos ? "none" : "virtual machine";
}

std::string iommu_mode(const Path& pci_device) {
  std::error_code error;
  if (!std::filesystem::exists(pci_device, error)) {
    return unknown;
  }
  const bool grouped = std::filesystem::exists(pci_device / "iommu_group", error);
  return grouped ? read_line(pci_device / "iommu_group/type").value_or("on") : "off";
}

/// Such as 1002:74a1:00, which tells products apart where the runtime gives them one name.
std::string pci_id(const Path& pci_device) {
  std::string id;
  for (const char* part : {"vendor", "device", "revision"}) {
    const std::string number = read_line(pci_device / part).value_or("");
    if (!number.starts_with("0x")) {
      return unknown;
    }
    id += fmt::format("{}{}", id.empty() ? "" : ":", number.substr(2));
  }
  return id;
}

}  // namespace

Cpus parse_cpus(const std::string& list) {
  Cpus cpus;
  std::istringstream ranges(list);
  for (std::string range; std::getline(ranges, range, ',');) {
    const auto first = leading_number(range);
    const auto last = leading_number(range.substr(range.find('-') + 1));
    for (long long cpu = first.value_or(0); first && last && cpu <= *last; ++cpu) {
      cpus.insert(static_cast<int>(cpu));
    }
  }
  return cpus;
}

std::string format_cpus(const Cpus& cpus) {
  std::string list;
  for (const int cpu : cpus) {
    if (!cpus.contains(cpu - 1)) {
      list += fmt::format("{}{}", list.empty() ? "" : ",", cpu);
    } else if (!cpus.contains(cpu + 1)) {
      list += fmt::format("-{}", cpu);
    }
  }
  return list;
}

void bind_near(const Path& pci_device) {
  const Cpus allowed = allowed_cpus();
  cpu_set_t chosen;
  CPU_ZERO(&chosen);
  for (const int cpu : parse_cpus(read_line(pci_device / "local_cpulist").value_or(""))) {
    if (allowed.contains(cpu) && cpu < CPU_SETSIZE) {
      CPU_SET(cpu, &chosen);
    }
  }
  if (CPU_COUNT(&chosen) == 0) {
    return;
  }
  // Asking for the GPU's address has started the runtime's threads already, so they move too.
  // The fingerprint records the affinity that came of it.
  for (const Path& thread : list_folder("/proc/self/task")) {
    sched_setaffinity(static_cast<pid_t>(leading_number(thread.filename()).value_or(0)), sizeof(chosen),
                      &chosen);
  }
}

Fields describe_host(const Path& root, const Path& pci_device) {
  const Path cpuinfo = root / "proc/cpuinfo";
  const Cpus cpus = allowed_cpus();
  const Path governor = root / fmt::format("sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor",
                                           cpus.empty() ? 0 : *cpus.begin());
  return {
      {"cpu_name", read_field(cpuinfo, "model name").value_or(unknown)},
      {"cpu_family", read_field(cpuinfo, "cpu family").value_or(unknown)},
      {"cpu_model", read_field(cpuinfo, "model\t").value_or(unknown)},
      {"cpu_governor", read_line(governor).value_or(unknown)},
      {"cpu_affinity", cpus.empty() ? unknown : format_cpus(cpus)},
      {"numa_node", read_line(pci_device / "numa_node").value_or(unknown)},
      {"numa_balancing", read_line(root / "proc/sys/kernel/numa_balancing").value_or(unknown)},
      {"gpu_pci_id", pci_id(pci_device)},
      {"iommu", iommu_mode(pci_device)},
      {"kernel_version", read_line(root / "proc/sys/kernel/osrelease").value_or(unknown)},
      {"libc_version", gnu_get_libc_version()},
      {"virtualization", virtualisation(root)},
  };
}

Fields describe_environment(const char* const* variables) {
  const auto rule = [](const char* pattern) {
    return [regex = std::regex(pattern, std::regex::icase | std::regex::nosubs)](const std::string& text) {
      return std::regex_search(text, regex);
    };
  };
  const auto is_runtimes = rule(variable_rules::runtime);
  const auto is_unrelated = rule(variable_rules::unrelated);
  const auto names_secret = rule(variable_rules::secret_name);
  const auto holds_secret = rule(variable_rules::secret_value);
  Fields fields;
  for (; *variables != nullptr; ++variables) {
    const std::string assignment = *variables;
    const std::size_t equals = assignment.find('=');
    const std::string name = assignment.substr(0, equals);
    if (is_runtimes(name) && !is_unrelated(name) && !names_secret(name)) {
      const std::string value = assignment.substr(equals + 1);
      fields["env." + name] = holds_secret(value) ? "(hidden)" : value;
    }
  }
  return fields;
}

}  // namespace hipgauge
