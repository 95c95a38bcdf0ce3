// The binary table `gpu_metrics` of AMD's kernel driver, whose layout depends on its revision.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace hipgauge {

/// Why the GPU is held back now, or "none". Nothing, if the table does not say. It may be read twice.
std::optional<std::string> amd_throttling(const std::function<std::string()>& read_table);

}  // namespace hipgauge
