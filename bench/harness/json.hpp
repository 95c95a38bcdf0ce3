// Text for result files. The JSON library is slow to compile, so it stays out of this header.
#pragma once

#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

namespace hipgauge {

using Fields = std::map<std::string, std::string>;

/// Printable ASCII, with other bytes as %XX. A path or a runtime's message need not be UTF-8, as JSON must.
inline std::string printable(std::string_view text) {
  std::string result;
  for (const char c : text) {
    result +=
        c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return result;
}

/// One line of JSON, with every key and value made printable.
std::string json_object(const Fields& fields);

}  // namespace hipgauge
