// AMD's emulator rocjitsu, which plays the kernel driver and the GPU beneath the real runtime.
#pragma once

#include "harness/machine/loaded.hpp"

namespace hipgauge {

/// Its name, if it is there. A process has its library preloaded even where the GPU lives in its daemon.
std::optional<std::string> emulator();

/// What stands for the kernel driver and the GPU, and so is no work. Empty without the emulator.
std::vector<Segment> emulated_code();

/// Under the emulator, waits until the process's other threads have nothing left to do. A real GPU is always
/// done before a stepped thread looks. The emulator would race it, and the winner would decide the count.
void let_emulator_catch_up();

}  // namespace hipgauge
