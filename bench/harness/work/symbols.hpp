// The functions of a library, from its full symbol table.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace hipgauge {

class SymbolTable {
 public:
  /// Empty for a stripped library. Its exported names would take the blame for the functions between them.
  explicit SymbolTable(const std::filesystem::path& library);

  /// The symbol of the function at this address in the file.
  [[nodiscard]] std::optional<std::string_view> at(std::uintptr_t address) const;

 private:
  struct Function {
    std::size_t size;
    std::size_t name;
  };

  std::map<std::uintptr_t, Function> functions_;
  std::string names_;
};

/// Demangled, without the return type, parameters, template arguments or a compiler's suffix for a clone.
std::string function_name(std::string_view symbol);

}  // namespace hipgauge
