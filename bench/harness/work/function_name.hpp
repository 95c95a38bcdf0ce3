#pragma once

#include <string>

namespace hipgauge {

/// Demangled, without the return type, parameters, template arguments or a compiler's suffix for a clone.
std::string function_name(std::string_view symbol);

}  // namespace hipgauge
