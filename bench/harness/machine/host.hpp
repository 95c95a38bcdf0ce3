// The host's part of the fingerprint, and binding to a NUMA node.
#pragma once

#include <set>

#include "harness/json.hpp"
#include "harness/machine/sysfs.hpp"

namespace hipgauge {

using Cpus = std::set<int>;

/// The kernel's notation: "0-3,8".
Cpus parse_cpus(const std::string& list);
std::string format_cpus(const Cpus& cpus);

/// Restricts this process to those of its CPUs that are next to the PCI device, if it has any.
/// Memory then comes from that node too, by first touch.
void bind_near(const Path& pci_device);

/// `root` is "/" outside tests.
Fields describe_host(const Path& root, const Path& pci_device);

/// The variables that affect the runtime, as "env.NAME". One whose name suggests a secret is left out, and a
/// value that does is hidden. The rules are those of src/hipgauge/variables.json.
Fields describe_environment(const char* const* variables);

}  // namespace hipgauge
