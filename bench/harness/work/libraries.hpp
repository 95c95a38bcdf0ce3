// What counting makes of each loaded library.
#pragma once

#include "harness/machine/loaded.hpp"

namespace hipgauge {

/// As in `instructions_in:`.
std::string library_name(const LoadedObject& object);

/// Whether it is part of a GPU vendor's runtime or driver.
bool is_vendor_library(std::string_view name);

/// Whether it is part of the C or C++ library, whose work is charged to the function that entered it.
bool is_system_library(std::string_view name);

bool is_dynamic_loader(std::string_view name);

}  // namespace hipgauge
