// AMD's emulator rocjitsu, which plays the kernel driver and the GPU beneath the real runtime.
#pragma once

#include "harness/machine/loaded.hpp"

namespace hipgauge {

/// Its name, if it is there. A process has its library preloaded even where the GPU lives in its daemon.
std::optional<std::string> emulator();

/// What stands for the kernel driver and the GPU, and so is no work: the emulator's functions, and the
/// runtime's polling while it waits for so slow a GPU. Empty without the emulator.
std::vector<Segment> emulated_code();

/// The runtime's functions after which the GPU, or a thread that tidies up after it, has something to do.
/// Empty without the emulator.
std::vector<std::uintptr_t> calls_that_wake_the_emulator();

/// Under the emulator, waits until the process's other threads have nothing left to do. A real GPU is always
/// done before a stepped thread looks. The emulator would race it, and the winner would decide the count.
void let_emulator_catch_up();

/// Under the emulator, throws Skip if it cannot run this benchmark.
void require_emulable(const std::string& benchmark);

}  // namespace hipgauge
