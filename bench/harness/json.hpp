// The little JSON that the executable writes beside Google Benchmark's.
#pragma once

#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

namespace hipgauge {

using Fields = std::map<std::string, std::string>;

/// Printable ASCII, with other bytes as %XX. Google Benchmark would write them raw, and break its JSON.
inline std::string printable(std::string_view text) {
  std::string result;
  for (const char c : text) {
    result +=
        c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return result;
}

inline std::string json_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : printable(text)) {
    result += c == '"' || c == '\\' ? std::string{'\\', c} : std::string(1, c);
  }
  return result + '"';
}

/// Items that are JSON already, separated by commas.
inline std::string json_join(const std::vector<std::string>& items, std::string_view separator = ", ") {
  std::string result;
  for (const std::string& item : items) {
    result += result.empty() ? item : std::string(separator) + item;
  }
  return result;
}

inline std::string json_object(const Fields& fields) {
  std::vector<std::string> members;
  for (const auto& [key, value] : fields) {
    members.push_back(json_string(key) + ": " + json_string(value));
  }
  return fmt::format("{{{}}}", json_join(members));
}

}  // namespace hipgauge
