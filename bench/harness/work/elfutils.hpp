// The part of elfutils (libdw and libelf) that names functions and lines. It is loaded when first needed, so
// nothing needs it to build or to time. None of these functions uses the network, as those of libdwfl may.
#pragma once

#include <elf.h>

#include <cstddef>
#include <cstdint>

namespace hipgauge::elfutils {

struct Elf;
struct Section;
struct Dwarf;
struct Unit;
struct Line;
struct Files;

/// Elf_Data, Dwarf_Die and Dwarf_Attribute.
struct Data {
  const void* bytes;
  int type;
  unsigned version;
  std::size_t size;
};
struct Die {
  void* address;
  Unit* unit;
  void* abbreviation;
  long padding;
};
struct Attribute {
  unsigned code;
  unsigned form;
  const unsigned char* value;
  Unit* unit;
};

/// ELF_C_FDDONE, ELF_C_READ_MMAP and DWARF_C_READ.
inline constexpr int done_with_descriptor = 6;
inline constexpr int read_mapped = 8;
inline constexpr int read_dwarf = 0;

// clang-format off
#define HIPGAUGE_ELFUTILS(FUNCTION) \
  FUNCTION(elf_version, unsigned(unsigned)) \
  FUNCTION(elf_begin, Elf*(int, int, Elf*)) \
  FUNCTION(elf_cntl, int(Elf*, int)) \
  FUNCTION(elf_end, int(Elf*)) \
  FUNCTION(elf_rawfile, const unsigned char*(Elf*, std::size_t*)) \
  FUNCTION(elf_nextscn, Section*(Elf*, Section*)) \
  FUNCTION(elf64_getshdr, const Elf64_Shdr*(Section*)) \
  FUNCTION(elf_getshdrstrndx, int(Elf*, std::size_t*)) \
  FUNCTION(elf_getdata, const Data*(Section*, Data*)) \
  FUNCTION(elf_strptr, const char*(Elf*, std::size_t, std::size_t)) \
  FUNCTION(dwelf_elf_gnu_build_id, std::ptrdiff_t(Elf*, const void**)) \
  FUNCTION(dwelf_elf_gnu_debuglink, const char*(Elf*, std::uint32_t*)) \
  FUNCTION(crc32_z, unsigned long(unsigned long, const unsigned char*, std::size_t)) \
  FUNCTION(dwarf_begin_elf, Dwarf*(Elf*, int, Section*)) \
  FUNCTION(dwarf_end, int(Dwarf*)) \
  FUNCTION(dwarf_get_units, int(Dwarf*, Unit*, Unit**, std::uint16_t*, std::uint8_t*, Die*, Die*)) \
  FUNCTION(dwarf_ranges, std::ptrdiff_t(Die*, std::ptrdiff_t, std::uint64_t*, std::uint64_t*, std::uint64_t*)) \
  FUNCTION(dwarf_child, int(Die*, Die*)) \
  FUNCTION(dwarf_siblingof, int(Die*, Die*)) \
  FUNCTION(dwarf_tag, int(Die*)) \
  FUNCTION(dwarf_attr, Attribute*(Die*, unsigned, Attribute*)) \
  FUNCTION(dwarf_attr_integrate, Attribute*(Die*, unsigned, Attribute*)) \
  FUNCTION(dwarf_formstring, const char*(Attribute*)) \
  FUNCTION(dwarf_formudata, int(Attribute*, std::uint64_t*)) \
  FUNCTION(dwarf_getsrc_die, Line*(Die*, std::uint64_t)) \
  FUNCTION(dwarf_lineno, int(Line*, int*)) \
  FUNCTION(dwarf_linesrc, const char*(Line*, std::uint64_t*, std::uint64_t*)) \
  FUNCTION(dwarf_getsrcfiles, int(Die*, Files**, std::size_t*)) \
  FUNCTION(dwarf_filesrc, const char*(Files*, std::size_t, std::uint64_t*, std::uint64_t*))
// clang-format on

struct Functions {
  template <class Signature>
  using Pointer = Signature*;
#define HIPGAUGE_MEMBER(name, signature) \
  Pointer<signature> name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  HIPGAUGE_ELFUTILS(HIPGAUGE_MEMBER)
#undef HIPGAUGE_MEMBER
};

/// Null if the library cannot be loaded, which is said once on standard error.
const Functions* load();

/// Once `load` has succeeded.
inline const Functions& api() { return *load(); }

}  // namespace hipgauge::elfutils
