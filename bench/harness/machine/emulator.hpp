// AMD's emulator rocjitsu, which plays the kernel driver and the GPU beneath the real runtime.
#pragma once

#include <optional>
#include <string>

namespace hipgauge {

/// Its name, if it is there. A process has its library preloaded even where the GPU lives in its daemon.
std::optional<std::string> emulator();

/// Under the emulator, throws Skip if it cannot run this benchmark.
void require_emulable(const std::string& benchmark);

}  // namespace hipgauge
