#include "harness/work/source_lines.hpp"

#include <algorithm>
#include <string>

#include "harness/work/mapped_memory.hpp"

namespace hipgauge {
namespace {

using elfutils::api;
using elfutils::Attribute;
using elfutils::Die;

/// DWARF's DW_TAG_, DW_AT_ and DW_UT_ constants.
namespace tag {
constexpr int class_type = 0x02;
constexpr int lexical_block = 0x0b;
constexpr int structure_type = 0x13;
constexpr int union_type = 0x17;
constexpr int inlined_subroutine = 0x1d;
constexpr int subprogram = 0x2e;
constexpr int name_space = 0x39;
}  // namespace tag
namespace attribute {
constexpr unsigned name = 0x03;
constexpr unsigned call_file = 0x58;
constexpr unsigned call_line = 0x59;
constexpr unsigned linkage_name = 0x6e;
}  // namespace attribute
constexpr std::uint8_t skeleton_unit = 4;

std::string_view or_empty(const char* text) { return text != nullptr ? text : ""; }

std::string_view own_text(Die& die, unsigned code) {
  Attribute found{};
  return or_empty(api().dwarf_formstring(api().dwarf_attr(&die, code, &found)));
}

std::uint64_t own_number(Die& die, unsigned code) {
  Attribute found{};
  std::uint64_t number = 0;
  api().dwarf_formudata(api().dwarf_attr(&die, code, &found), &number);
  return number;
}

template <class Visit>
void for_each_range(Die& die, Visit visit) {
  std::uint64_t base = 0;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  for (std::ptrdiff_t next = 0; (next = api().dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
    if (start != 0 && start < end) {  // code that the linker dropped starts at 0
      visit(start, end);
    }
  }
}

}  // namespace

/// One compiled file. Its functions are listed when an address in it is first asked for.
struct SourceLines::Unit {
  /// A stretch of code, and the function that it belongs to or was inlined from.
  struct Code {
    std::uintptr_t start;
    std::uintptr_t end;
    Die die;
  };

  /// With -gsplit-dwarf these differ: the lines are in the library, and the functions in another file.
  Die with_lines{};
  Die with_functions{};
  bool listed = false;
  /// A function's code comes before that of the functions inlined in it.
  std::pmr::vector<Code> code{mapped_memory()};
  /// GCC gives no mangled name to a function that is local to its file. By where the plain name is stored.
  std::map<const unsigned char*, std::string> scoped_names{};

  void list(Die& parent, const std::string& scope);
  std::string_view symbol_of(Die& function);
  std::string_view file_of_call(Die& inlined);
};

void SourceLines::Unit::list(Die& parent, const std::string& scope) {
  Die die{};
  for (int end = api().dwarf_child(&parent, &die); end == 0; end = api().dwarf_siblingof(&die, &die)) {
    const int kind = api().dwarf_tag(&die);
    if (kind == tag::subprogram || kind == tag::inlined_subroutine) {
      for_each_range(die, [&](std::uintptr_t start, std::uintptr_t stop) {
        code.push_back({start, stop, die});
      });
      Attribute name{};
      Attribute mangled{};
      if (!scope.empty() && api().dwarf_attr(&die, attribute::name, &name) != nullptr &&
          api().dwarf_attr(&die, attribute::linkage_name, &mangled) == nullptr) {
        scoped_names.emplace(name.value, scope + std::string(own_text(die, attribute::name)));
      }
      list(die, scope);
    } else if (kind == tag::lexical_block) {
      list(die, scope);
    } else if (kind == tag::name_space || kind == tag::class_type || kind == tag::structure_type ||
               kind == tag::union_type) {
      const std::string name(own_text(die, attribute::name));
      list(die, name.empty() ? scope : scope + name + "::");
    }
  }
}

std::string_view SourceLines::Unit::symbol_of(Die& function) {
  Attribute found{};
  if (api().dwarf_attr_integrate(&function, attribute::linkage_name, &found) == nullptr &&
      api().dwarf_attr_integrate(&function, attribute::name, &found) == nullptr) {
    return "";
  }
  const auto scoped = scoped_names.find(found.value);
  return scoped != scoped_names.end() ? scoped->second : or_empty(api().dwarf_formstring(&found));
}

std::string_view SourceLines::Unit::file_of_call(Die& inlined) {
  elfutils::Files* files = nullptr;
  api().dwarf_getsrcfiles(&with_functions, &files, nullptr);
  return or_empty(api().dwarf_filesrc(files, own_number(inlined, attribute::call_file), nullptr, nullptr));
}

std::unique_ptr<SourceLines> SourceLines::of(elfutils::Elf* file) {
  elfutils::Dwarf* dwarf = api().dwarf_begin_elf(file, elfutils::read_dwarf, nullptr);
  auto lines = dwarf != nullptr ? std::make_unique<SourceLines>(dwarf) : nullptr;
  return lines && !lines->ranges_.empty() ? std::move(lines) : nullptr;
}

// libdw's own search for an address needs .debug_aranges, which Clang does not write.
SourceLines::SourceLines(elfutils::Dwarf* dwarf) : dwarf_(dwarf) {
  elfutils::Unit* next = nullptr;
  std::uint8_t type = 0;
  Die die{};
  Die split{};
  while (api().dwarf_get_units(dwarf, next, &next, nullptr, &type, &die, &split) == 0) {
    Unit& unit = *units_.emplace_back(std::make_unique<Unit>());
    unit.with_lines = die;
    unit.with_functions = type == skeleton_unit && split.address != nullptr ? split : die;
    // Of the units that claim one copy of an inline function, the first is the one that the linker kept.
    for_each_range(die, [&](std::uintptr_t start, std::uintptr_t end) {
      ranges_.try_emplace(start, Range{end, &unit});
    });
  }
}

SourceLines::~SourceLines() { api().dwarf_end(dwarf_); }

std::vector<SourceLine> SourceLines::at(std::uintptr_t address) {
  const auto after = ranges_.upper_bound(address);
  if (after == ranges_.begin() || address >= std::prev(after)->second.end) {
    return {SourceLine{}};
  }
  Unit& unit = *std::prev(after)->second.unit;
  if (!unit.listed) {
    unit.listed = true;
    unit.list(unit.with_functions, "");
  }
  std::vector<SourceLine> lines;
  for (Unit::Code& code : unit.code) {
    if (address < code.start || address >= code.end) {
      continue;
    }
    if (!lines.empty()) {
      if (api().dwarf_tag(&code.die) == tag::subprogram) {  // another function, merged with the first
        break;
      }
      lines.back().file = unit.file_of_call(code.die);
      lines.back().line = static_cast<int>(own_number(code.die, attribute::call_line));
    }
    lines.push_back({.symbol = unit.symbol_of(code.die)});
  }
  lines.resize(std::max<std::size_t>(lines.size(), 1));
  if (elfutils::Line* row = api().dwarf_getsrc_die(&unit.with_lines, address)) {
    lines.back().file = or_empty(api().dwarf_linesrc(row, nullptr, nullptr));
    api().dwarf_lineno(row, &lines.back().line);
  }
  return lines;
}

}  // namespace hipgauge
