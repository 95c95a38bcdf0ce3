#include "harness/work/symbols.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "harness/work/libraries.hpp"
#include "harness/work/mapped_memory.hpp"

namespace hipgauge {
namespace {

using elfutils::api;
using elfutils::Elf;

std::shared_ptr<Elf> open_file(const Path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) {
    return nullptr;
  }
  Elf* file = api().elf_begin(descriptor, elfutils::read_mapped, nullptr);
  api().elf_cntl(file, elfutils::done_with_descriptor);
  close(descriptor);
  return file != nullptr ? std::shared_ptr<Elf>(file, [](Elf* done) { api().elf_end(done); }) : nullptr;
}

std::string build_id_of(Elf* file) {
  const void* bytes = nullptr;
  const std::ptrdiff_t size = api().dwelf_elf_gnu_build_id(file, &bytes);
  std::string id;
  for (std::ptrdiff_t i = 0; i < size; ++i) {
    id += fmt::format("{:02x}", static_cast<const unsigned char*>(bytes)[i]);
  }
  return id.empty() ? unknown : id;
}

std::uint32_t checksum_of(Elf* file) {
  std::size_t size = 0;
  const unsigned char* bytes = api().elf_rawfile(file, &size);
  return static_cast<std::uint32_t>(api().crc32_z(0, bytes, size));
}

/// Where GDB looks, and by build id also in the `lib/debug` of the library's own installation, as ROCm has
/// it. A file that belongs to another build would name the wrong lines, so it is passed over.
std::shared_ptr<Elf> open_debug_file(Elf* library, const Path& path, const std::string& build_id) {
  const Path system = "/usr/lib/debug";
  const Path folder = path.parent_path();
  std::vector<Path> candidates;
  if (build_id != unknown) {
    const Path by_id = Path(".build-id") / build_id.substr(0, 2) / (build_id.substr(2) + ".debug");
    candidates = {system / by_id, folder / "debug" / by_id, folder.parent_path() / "debug" / by_id};
  }
  std::uint32_t checksum = 0;
  if (const char* link = api().dwelf_elf_gnu_debuglink(library, &checksum)) {
    candidates.insert(candidates.end(),
                      {folder / link, folder / ".debug" / link, system / folder.relative_path() / link});
  }
  for (const Path& candidate : candidates) {
    std::shared_ptr<Elf> file = candidate != path ? open_file(candidate) : nullptr;
    if (file &&
        (build_id != unknown ? build_id_of(file.get()) == build_id : checksum_of(file.get()) == checksum)) {
      return file;
    }
  }
  return nullptr;
}

/// Of a function's names, the one that programs call comes first: malloc, not __libc_malloc.
auto preference(const char* symbol) {
  return std::tuple(std::strspn(symbol, "_"), std::strlen(symbol), std::string_view(symbol));
}

}  // namespace

Symbols::Symbols(const LoadedObject& object) : functions_(mapped_memory()) {
  const Path path = object.path.empty() ? "/proc/self/exe" : object.path;
  const File own = elfutils::load() != nullptr ? open_file(path) : nullptr;
  if (!own || build_id_of(own.get()) != object.build_id) {
    return;
  }
  read_sections(own, object);
  // Of libc only the way in is named, and that must not depend on whether its debug files are installed.
  if (!is_system_library(library_name(object))) {
    lines_ = SourceLines::of(own.get());
    std::error_code error;
    if (const File debug =
            lines_ ? nullptr
                   : open_debug_file(own.get(), std::filesystem::canonical(path, error), object.build_id)) {
      read_sections(debug, object);
      lines_ = SourceLines::of(debug.get());
    }
  }
  std::ranges::sort(functions_, [](const Function& one, const Function& other) {
    return one.start != other.start ? one.start < other.start
                                    : preference(one.symbol) < preference(other.symbol);
  });
  const auto are_aliases = [](const Function& one, const Function& other) {
    return one.start == other.start;
  };
  functions_.erase(std::unique(functions_.begin(), functions_.end(), are_aliases), functions_.end());
}

void Symbols::read_sections(const File& file, const LoadedObject& object) {
  files_.push_back(file);
  Elf* elf = file.get();
  const bool system = is_system_library(library_name(object));
  const std::unique_ptr<void, int (*)(void*)> loaded(
      system ? dlopen(object.path.c_str(), RTLD_LAZY | RTLD_NOLOAD) : nullptr, dlclose);
  std::size_t section_names = 0;
  api().elf_getshdrstrndx(elf, &section_names);
  for (elfutils::Section* section = nullptr; (section = api().elf_nextscn(elf, section)) != nullptr;) {
    const Elf64_Shdr* header = api().elf64_getshdr(section);
    const char* name = header != nullptr ? api().elf_strptr(elf, section_names, header->sh_name) : nullptr;
    if (name == nullptr) {
      continue;
    }
    if (std::string_view(name).starts_with(".plt")) {
      stubs_.push_back({.start = header->sh_addr, .size = header->sh_size});
    }
    const bool has_symbols = header->sh_type == SHT_DYNSYM || (header->sh_type == SHT_SYMTAB && !system);
    const elfutils::Data* data = has_symbols ? api().elf_getdata(section, nullptr) : nullptr;
    if (data == nullptr) {
      continue;
    }
    stripped_ = stripped_ && header->sh_type != SHT_SYMTAB;
    for (const Elf64_Sym& symbol :
         std::span(static_cast<const Elf64_Sym*>(data->bytes), data->size / sizeof(Elf64_Sym))) {
      const char* text = api().elf_strptr(elf, header->sh_link, symbol.st_name);
      if (text == nullptr || symbol.st_shndx == SHN_UNDEF) {
        continue;
      }
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size != 0) {
        functions_.push_back({symbol.st_value, symbol.st_size, text});
      } else if (ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC && loaded) {
        // memcpy and its kin lead to code for this processor, which has no exported name of its own.
        functions_.push_back(
            {reinterpret_cast<std::uintptr_t>(dlsym(loaded.get(), text)) - object.base, 1, text});
      }
    }
  }
}

std::string_view Symbols::at(std::uintptr_t address) const {
  const auto after = std::ranges::upper_bound(functions_, address, {}, &Function::start);
  if (after == functions_.begin()) {
    return "";
  }
  const Function& function = *std::prev(after);
  const std::string_view symbol = address - function.start < function.size ? function.symbol : "";
  return symbol.substr(0, symbol.find('@'));  // which a version follows
}

bool Symbols::in_stub(std::uintptr_t address) const {
  return std::ranges::any_of(stubs_, [&](const Segment& stubs) { return stubs.holds(address); });
}

std::vector<SourceLine> Symbols::lines_at(std::uintptr_t address) const {
  std::vector<SourceLine> lines = lines_ ? lines_->at(address) : std::vector<SourceLine>(1);
  if (const std::string_view symbol = at(address); !symbol.empty()) {
    lines.front().symbol = symbol;
  }
  return lines;
}

const Symbols& symbols_of(const LoadedObject& object) {
  static std::map<std::pair<Path, std::string>, Symbols> known;
  return known.try_emplace({object.path, object.build_id}, object).first->second;
}

}  // namespace hipgauge
