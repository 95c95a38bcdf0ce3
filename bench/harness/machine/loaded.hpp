// The executable and the libraries that this process has loaded.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/json.hpp"
#include "harness/machine/sysfs.hpp"

namespace hipgauge {

struct Segment {
  std::uintptr_t start = 0;
  std::size_t size = 0;
  /// Neither code nor variables.
  bool constant = false;
  bool writable = false;

  [[nodiscard]] bool holds(std::uintptr_t address) const { return address - start < size; }
};

struct LoadedObject {
  /// As the loader has it. The executable's is empty.
  Path path;
  /// What is added to the addresses in its file.
  std::uintptr_t base = 0;
  std::vector<Segment> segments{};
  std::string build_id = unknown;

  [[nodiscard]] bool holds(std::uintptr_t address) const;
};

std::vector<LoadedObject> loaded_objects();

/// The one whose file name starts with `prefix`, with the links in its path followed.
std::optional<LoadedObject> find_library(std::string_view prefix);

/// The path and build id of the loaded library whose file name starts with `prefix`.
Fields describe_library(std::string_view role, std::string_view prefix);

/// The release of that driver library as people say it, such as 580.178.04 or 6.4.3, or `unknown`.
std::string driver_release(std::string_view prefix);

/// The same, from the name of the library's file or else from its constants.
std::string release_in(const std::string& file_name, const std::vector<std::string_view>& constants);

}  // namespace hipgauge
