// What AMD's emulator cannot run. Each function is a value for `Traits::why_not_emulable`.
#pragma once

#include <cstddef>
#include <string_view>

namespace hipgauge::emulator_gap {

using Gap = std::string_view (*)();

std::string_view device_clock();
std::string_view chained_waits();
std::string_view large_batches();
std::string_view large_grids();
std::string_view long_columns();
std::string_view other_threads();
std::string_view virtual_memory();

/// These two go away with a setting, which the reason names.
std::string_view rectangles();
std::string_view memory_pools();

/// None for a size that it can move.
Gap moving(std::size_t bytes);

}  // namespace hipgauge::emulator_gap
