// The context of a result file: everything that could explain why two files differ.
#pragma once

#include "harness/json.hpp"
#include "harness/machine/sysfs.hpp"

namespace hipgauge {

/// What the runtime says about a device. Throws if a call fails.
Fields describe_device(int index);

/// The numbers behind the priority levels. Asking starts the runtime on the current device.
Fields describe_priorities();

/// The folder in sysfs of the device so described.
Path pci_device(const Fields& device);

/// Every field: the device's as given, the rest read now, and `unknown` where there is no answer.
Fields fingerprint(Fields device);

/// The "health." fields alone, read again.
Fields health(const Fields& device);

}  // namespace hipgauge
