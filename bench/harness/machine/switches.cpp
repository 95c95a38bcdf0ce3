#include "harness/machine/switches.hpp"

#include <algorithm>

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as integers

namespace hipgauge {
namespace {

/// How a row starts in the runtime's table of flags (rocclr/utils/flags.hpp, from 5.2 to 7.15 at least).
struct FlagRow {
  std::uintptr_t name;
  std::uintptr_t value;
};

bool holds_bytes(const LoadedObject& library, std::uintptr_t start, std::size_t size) {
  return std::any_of(library.segments.begin(), library.segments.end(), [&](const Segment& segment) {
    return segment.holds(start) && segment.holds(start + size - 1);
  });
}

}  // namespace

// The search passes over every variable of the library, and so over a sanitizer's gaps between them.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] std::optional<bool> read_switch(
    const LoadedObject& library, std::string_view name) {
  const std::string wanted(name);
  for (const Segment& variables : library.segments) {
    const std::uintptr_t first =
        (variables.start + alignof(FlagRow) - 1) / alignof(FlagRow) * alignof(FlagRow);
    for (std::uintptr_t at = first; variables.writable && variables.holds(at + sizeof(FlagRow) - 1);
         at += alignof(FlagRow)) {
      const FlagRow row = *reinterpret_cast<const FlagRow*>(at);
      if (!holds_bytes(library, row.name, wanted.size() + 1) || !holds_bytes(library, row.value, 1)) {
        continue;
      }
      std::size_t same = 0;
      while (same <= wanted.size() && reinterpret_cast<const char*>(row.name)[same] == wanted.data()[same]) {
        ++same;
      }
      if (same > wanted.size()) {
        return *reinterpret_cast<const unsigned char*>(row.value) != 0;
      }
    }
  }
  return std::nullopt;
}

std::optional<bool> runtime_switch(std::string_view name) {
  return read_switch(find_library("libamdhip64.so").value_or(LoadedObject{}), name);
}

Fields describe_switches(const LoadedObject& library) {
  const std::optional<bool> direct = read_switch(library, "AMD_DIRECT_DISPATCH");
  if (!direct) {  // every release has this one, so the table has another layout
    return {{"dispatch", unknown}, {"stream_priorities", unknown}};
  }
  const bool ignored = read_switch(library, "DEBUG_HIP_IGNORE_STREAM_PRIORITY").value_or(false);
  return {{"dispatch", *direct ? "calling thread" : "helper thread"},
          {"stream_priorities", ignored ? "ignored" : "honoured"}};
}

}  // namespace hipgauge

// NOLINTEND(performance-no-int-to-ptr)
