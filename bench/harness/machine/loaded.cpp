#include "harness/machine/loaded.hpp"

#include <link.h>

#include <algorithm>
#include <cstring>
#include <regex>
#include <span>

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as integers

namespace hipgauge {
namespace {

std::optional<std::string> build_id_in(const char* notes, std::size_t size) {
  const auto padded = [](std::size_t bytes) { return (bytes + 3) / 4 * 4; };
  for (std::size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
    ElfW(Nhdr) note;
    std::memcpy(&note, notes + at, sizeof(note));
    const std::size_t content = at + sizeof(note) + padded(note.n_namesz);
    at = content + padded(note.n_descsz);
    if (note.n_type == NT_GNU_BUILD_ID && at <= size) {
      std::string id;
      for (const char byte : std::span(notes + content, note.n_descsz)) {
        id += fmt::format("{:02x}", static_cast<unsigned char>(byte));
      }
      return id;
    }
  }
  return std::nullopt;
}

LoadedObject describe(const dl_phdr_info& library) {
  LoadedObject object{.path = library.dlpi_name, .base = library.dlpi_addr};
  for (const ElfW(Phdr) & segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
    const std::uintptr_t start = library.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD) {
      object.segments.push_back(
          {start, segment.p_memsz, segment.p_flags == PF_R, (segment.p_flags & PF_W) != 0});
    } else if (segment.p_type == PT_NOTE && object.build_id == unknown) {
      object.build_id = build_id_in(reinterpret_cast<const char*>(start), segment.p_memsz).value_or(unknown);
    }
  }
  return object;
}

}  // namespace

bool LoadedObject::holds(std::uintptr_t address) const {
  return std::any_of(segments.begin(), segments.end(),
                     [&](const Segment& segment) { return segment.holds(address); });
}

std::vector<LoadedObject> loaded_objects() {
  std::vector<LoadedObject> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* found) {
        static_cast<std::vector<LoadedObject>*>(found)->push_back(describe(*library));
        return 0;
      },
      &objects);
  return objects;
}

std::optional<LoadedObject> find_library(std::string_view prefix) {
  for (LoadedObject& object : loaded_objects()) {
    if (object.path.filename().string().starts_with(prefix)) {
      std::error_code error;
      const Path real = std::filesystem::canonical(object.path, error);
      object.path = error ? object.path : real;
      return object;
    }
  }
  return std::nullopt;
}

Fields describe_library(std::string_view role, std::string_view prefix) {
  const LoadedObject library = find_library(prefix).value_or(LoadedObject{.path = unknown});
  return {{fmt::format("{}_library", role), library.path},
          {fmt::format("{}_build_id", role), library.build_id}};
}

std::string driver_release(std::string_view prefix) {
  const LoadedObject library = find_library(prefix).value_or(LoadedObject{});
  std::vector<std::string_view> constants;
  for (const Segment& segment : library.segments) {
    if (segment.constant && prefix.starts_with("libcuda")) {  // no other is known to hold its release
      constants.emplace_back(reinterpret_cast<const char*>(segment.start), segment.size);
    }
  }
  return release_in(library.path.filename(), constants);
}

std::string release_in(const std::string& file_name, const std::vector<std::string_view>& constants) {
  std::smatch found;
  // AMD's packages end the name in ROCm's release, with two digits for each later part.
  if (std::regex_match(file_name, found,
                       std::regex(R"(libhsa-runtime64\.so\.\d+\.\d+\.(\d+)(\d\d)(\d\d))"))) {
    return fmt::format("{}.{}.{}", found.str(1), std::stoi(found[2]), std::stoi(found[3]));
  }
  const std::string release = R"((\d{3,}\.\d+(\.\d+)?))";
  if (std::regex_match(file_name, found, std::regex(R"(libcuda\.so\.)" + release))) {
    return found[1];
  }
  // NVIDIA's library mentions several releases. Its own is in the name of a file that it looks for.
  constexpr std::string_view profiles = "nvidia-application-profiles-";
  const std::regex own(std::string(profiles) + release + "-rc");
  for (auto text = constants.rbegin(); text != constants.rend(); ++text) {
    for (std::size_t at = text->size();
         at != 0 && (at = text->rfind(profiles, at - 1)) != std::string::npos;) {
      if (const std::string name(text->substr(at, 2 * profiles.size()));
          std::regex_search(name, found, own)) {
        return found[1];
      }
    }
  }
  return unknown;
}

}  // namespace hipgauge

// NOLINTEND(performance-no-int-to-ptr)
