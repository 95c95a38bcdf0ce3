#include "harness/machine/sysfs.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <sstream>

namespace hipgauge {
namespace {

std::optional<std::string> trimmed(const std::string& text, const char* junk) {
  const std::size_t first = text.find_first_not_of(junk);
  if (first == std::string::npos) {
    return std::nullopt;
  }
  return text.substr(first, text.find_last_not_of(junk) + 1 - first);
}

}  // namespace

std::optional<std::string> read_line(const Path& file) {
  std::ifstream stream(file);
  std::string line;
  std::getline(stream, line);
  return trimmed(line, " \t");
}

std::string read_bytes(const Path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return bytes.str();
}

std::optional<std::string> read_field(const Path& file, std::string_view key) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with(key) && line.find_first_of(" \t:", key.size()) == key.size()) {
      return trimmed(line.substr(key.size()), " \t:");
    }
  }
  return std::nullopt;
}

std::optional<long long> leading_number(const std::optional<std::string>& text) {
  long long value = 0;
  if (text && std::from_chars(text->data(), text->data() + text->size(), value).ec == std::errc{}) {
    return value;
  }
  return std::nullopt;
}

Path pci_folder(const Path& root, const std::string& address) {
  const Path devices = root / "sys/bus/pci/devices";
  std::error_code error;
  return devices /
         (exists(devices / address, error) ? address : address.substr(0, address.rfind('.')) + ".0");
}

std::vector<Path> list_folder(const Path& folder) {
  std::vector<Path> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator item(folder, error); !error && item != end(item);
       item.increment(error)) {
    paths.push_back(item->path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

}  // namespace hipgauge
