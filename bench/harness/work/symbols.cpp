#include "harness/work/symbols.hpp"

#include <cxxabi.h>
#include <elf.h>

#include <cstdlib>
#include <fstream>
#include <memory>
#include <regex>
#include <vector>

namespace hipgauge {
namespace {

/// None if the file does not hold them all.
template <class Item>
std::vector<Item> read_items(const std::filesystem::path& path, std::size_t offset, std::size_t bytes) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error || offset > size || bytes > size - offset) {
    return {};
  }
  std::vector<Item> items(bytes / sizeof(Item));
  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(items.data()), static_cast<std::streamsize>(items.size() * sizeof(Item)));
  return file ? items : std::vector<Item>{};
}

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> text(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr,
      std::free);
  return text ? text.get() : symbol;
}

}  // namespace

SymbolTable::SymbolTable(const std::filesystem::path& library) {
  const auto header = read_items<Elf64_Ehdr>(library, 0, sizeof(Elf64_Ehdr));
  if (header.empty()) {
    return;
  }
  const auto sections =
      read_items<Elf64_Shdr>(library, header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  for (const Elf64_Shdr& table : sections) {
    if (table.sh_type != SHT_SYMTAB || table.sh_link >= sections.size()) {
      continue;
    }
    const Elf64_Shdr& strings = sections[table.sh_link];
    const auto names = read_items<char>(library, strings.sh_offset, strings.sh_size);
    names_.assign(names.begin(), names.end());
    for (const Elf64_Sym& symbol : read_items<Elf64_Sym>(library, table.sh_offset, table.sh_size)) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size != 0 &&
          symbol.st_name < names_.size()) {
        functions_.try_emplace(symbol.st_value, Function{symbol.st_size, symbol.st_name});
      }
    }
    return;
  }
}

std::optional<std::string_view> SymbolTable::at(std::uintptr_t address) const {
  auto found = functions_.upper_bound(address);
  if (found == functions_.begin()) {
    return std::nullopt;
  }
  const auto& [start, function] = *--found;
  return address - start < function.size ? std::optional<std::string_view>(&names_[function.name])
                                         : std::nullopt;
}

std::string function_name(std::string_view symbol) {
  static const std::regex an_operator(R"(operator(\(\)|\[\]|[-+*/%^&|~!=<>,]+| \w+(\[\])?))");
  const std::string full = demangled(std::string(symbol.substr(0, symbol.find('.'))));
  std::string name;
  int depth = 0;
  for (std::size_t i = 0; i < full.size(); ++i) {
    const std::string_view rest = std::string_view(full).substr(i);
    const char c = rest.front();
    if (std::cmatch found;
        rest.starts_with("operator") &&
        std::regex_search(&full[i], found, an_operator, std::regex_constants::match_continuous)) {
      name += depth == 0 ? found.str() : "";
      i += static_cast<std::size_t>(found.length()) - 1;
    } else if (constexpr std::string_view unnamed = "(anonymous namespace)::"; rest.starts_with(unnamed)) {
      i += unnamed.size() - 1;
    } else if (c == '(' || c == '<' || c == '[') {
      ++depth;
    } else if (c == ')' || c == '>' || c == ']') {
      --depth;
    } else if (depth == 0 && c == ' ' && full[i - 1] == ')' && !name.empty()) {  // such as const
      i = std::min(full.find(':', i), full.size()) - 1;
    } else if (depth == 0 && c == ' ' && !rest.starts_with(" <")) {  // so far, it was the return type
      name.clear();
    } else if (depth == 0 && c != ' ') {
      name += c;
    }
  }
  return name.empty() ? full : name;
}

}  // namespace hipgauge
