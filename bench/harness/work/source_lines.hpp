// Source lines and inlined functions, from a library's DWARF.
#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "harness/work/elfutils.hpp"

namespace hipgauge {

/// What is not known is empty or 0. The text lasts as long as what it came from.
struct SourceLine {
  /// Mangled, or else with the scopes that the source gives it.
  std::string_view symbol{};
  std::string_view file{};
  int line = 0;
};

class SourceLines {
 public:
  /// Null if the file, which must outlive it, has no DWARF.
  static std::unique_ptr<SourceLines> of(elfutils::Elf* file);

  explicit SourceLines(elfutils::Dwarf* dwarf);
  SourceLines(const SourceLines&) = delete;
  SourceLines& operator=(const SourceLines&) = delete;
  ~SourceLines();

  /// The function that holds the address and each one that is inlined there, outermost first. At least one.
  std::vector<SourceLine> at(std::uintptr_t address);

 private:
  struct Unit;
  struct Range {
    std::uintptr_t end;
    Unit* unit;
  };

  elfutils::Dwarf* dwarf_;
  std::vector<std::unique_ptr<Unit>> units_;
  /// By where each starts.
  std::map<std::uintptr_t, Range> ranges_;
};

}  // namespace hipgauge
