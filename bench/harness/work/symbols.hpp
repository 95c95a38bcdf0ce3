// The functions of a loaded library, from its own file and from a separate file of debug information.
#pragma once

#include <memory>
#include <memory_resource>

#include "harness/machine/loaded.hpp"
#include "harness/work/source_lines.hpp"

namespace hipgauge {

/// Addresses here are those in the file.
class Symbols {
 public:
  /// Empty if the file cannot be read, or is no longer the one that was loaded.
  explicit Symbols(const LoadedObject& object);

  /// Whether only the exported functions are known.
  [[nodiscard]] bool stripped() const { return stripped_; }

  /// The symbol of the function that holds the address, else empty.
  [[nodiscard]] std::string_view at(std::uintptr_t address) const;

  /// Whether the address is in one of the linker's stubs, through which other libraries are called.
  [[nodiscard]] bool in_stub(std::uintptr_t address) const;

  /// The function and each one that is inlined at the address, outermost first. At least one.
  [[nodiscard]] std::vector<SourceLine> lines_at(std::uintptr_t address) const;

 private:
  struct Function {
    std::uintptr_t start;
    std::size_t size;
    const char* symbol;
  };
  using File = std::shared_ptr<elfutils::Elf>;

  void read_sections(const File& file, const LoadedObject& object);

  /// The symbols' text lies in these.
  std::vector<File> files_;
  std::pmr::vector<Function> functions_;
  std::vector<Segment> stubs_;
  bool stripped_ = true;
  std::unique_ptr<SourceLines> lines_;
};

/// Each library is read once.
const Symbols& symbols_of(const LoadedObject& object);

}  // namespace hipgauge
