// AMD's emulator rocjitsu, which plays the kernel driver and the GPU beneath the real runtime.
#pragma once

#include "harness/machine/loaded.hpp"

namespace hipgauge {

/// Its name, if it is there. A process has its library preloaded even where the GPU lives in its daemon.
std::optional<std::string> emulator();

/// What stands for the kernel driver and the GPU, and so is no work: the emulator's functions, and the
/// runtime's polling while it waits for so slow a GPU. Empty without the emulator.
std::vector<Segment> emulated_code();

/// Under the emulator, throws Skip if it cannot run this benchmark.
void require_emulable(const std::string& benchmark);

}  // namespace hipgauge
