// What the kernel driver knows about a GPU beyond HIP. Everything here only reads.
#pragma once

#include "harness/json.hpp"
#include "harness/machine/sysfs.hpp"

namespace hipgauge {

/// Fields that are unreadable are left out.
struct Readings {
  /// Firmware, kernel driver, link, queues and modes.
  Fields fixed;
  /// Clocks, temperature, throttling and other processes, at this moment.
  Fields health;
};

/// From sysfs. `root` is "/" outside tests.
Readings read_amd_gpu(const Path& root, const std::string& pci_address);

/// The release of the ROCm that holds this library, from its version file, or `unknown`.
std::string rocm_release(const Path& library);

/// From NVML, which is loaded at run time.
Readings read_nvidia_gpu(const std::string& pci_address);

}  // namespace hipgauge
