// The switches inside AMD's runtime. No call reports them, their defaults differ between builds, and some
// releases override the variable of the same name. So they are read from the loaded library.
#pragma once

#include "harness/machine/loaded.hpp"

namespace hipgauge {

/// None if the library has no such switch. It settles them when it starts.
std::optional<bool> read_switch(const LoadedObject& library, std::string_view name);

/// The same, in the libamdhip64 that is loaded.
std::optional<bool> runtime_switch(std::string_view name);

/// `dispatch` and `stream_priorities`, of a library that has started.
Fields describe_switches(const LoadedObject& library);

}  // namespace hipgauge
