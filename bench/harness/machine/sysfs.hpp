// Reading the small text files of /sys and /proc.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hipgauge {

using Path = std::filesystem::path;

inline constexpr const char* unknown = "unknown";

/// The first line, trimmed. None if the file is unreadable or the line is empty.
std::optional<std::string> read_line(const Path& file);

/// Empty if the file is unreadable.
std::string read_bytes(const Path& file);

/// What follows `key` on the first line that starts with it, less blanks and a colon.
std::optional<std::string> read_field(const Path& file, std::string_view key);

/// The number at the start of the text.
std::optional<long long> leading_number(const std::optional<std::string>& text);

/// The folder of the PCI device at this address. The partitions of an MI300 appear to HIP as functions of one
/// device, and sysfs knows only the first, which then stands for them.
Path pci_folder(const Path& root, const std::string& address);

/// Sorted. Empty if the folder is unreadable.
std::vector<Path> list_folder(const Path& folder);

}  // namespace hipgauge
