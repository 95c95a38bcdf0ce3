#include "harness/work/libraries.hpp"

#include <algorithm>
#include <array>

namespace hipgauge {

std::string library_name(const LoadedObject& object) {
  const std::string file = object.path.filename();
  return file.empty() ? "hipgauge-bench" : file.substr(0, file.find(".so"));
}

bool is_vendor_library(std::string_view name) {
  constexpr std::array prefixes{"libamdhip64", "libhsa-runtime64", "libhsakmt",  "libamd_comgr",
                                "libhiprtc",   "libcuda",          "libnvidia-", "libhipgauge-sim"};
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

bool is_system_library(std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>(
      {"libc", "libm", "libpthread", "libdl", "librt", "libstdc++", "libgcc_s", "libatomic", "linux-vdso"});
  return std::ranges::count(names, name) != 0 || is_dynamic_loader(name);
}

bool is_dynamic_loader(std::string_view name) { return name.starts_with("ld-linux"); }

}  // namespace hipgauge
