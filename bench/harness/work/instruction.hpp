// The little that counting needs to know about an x86-64 instruction.
#pragma once

#include <cstdint>

namespace hipgauge {

struct Instruction {
  enum class Kind : std::uint8_t {
    plain,
    call,
    atomic,
    syscall,
    repeated_copy,
    repeated_fill,
    repeated_other
  };

  Kind kind = Kind::plain;
  /// The bytes in each round of a repeated copy or fill.
  int width = 0;

  [[nodiscard]] bool repeats() const { return kind >= Kind::repeated_copy; }
};

/// Reads no byte beyond the instruction's own.
inline Instruction decode(const std::uint8_t* code) {
  using Kind = Instruction::Kind;
  bool repeated = false;
  bool resized = false;  // by a prefix for the operand's size, the address's size or the segment
  for (;; ++code) {
    if (*code == 0xF0) {
      return {Kind::atomic};
    }
    if (*code == 0xF2 || *code == 0xF3) {
      repeated = true;
    } else if ((*code & 0xFC) == 0x64 || (*code & 0xE7) == 0x26) {
      resized = true;
    } else {
      break;
    }
  }
  const bool has_rex = (*code & 0xF0) == 0x40;
  const int wide = has_rex && (*code & 0x08) != 0 ? 8 : 4;
  code += has_rex ? 1 : 0;
  const int operation = *code & 0xFE;  // the lowest bit chooses between bytes and wider operands
  if (operation == 0x86) {             // xchg, which locks memory without a prefix
    return {code[1] < 0xC0 ? Kind::atomic : Kind::plain};
  }
  if (code[0] == 0xE8 || (code[0] == 0xFF && (code[1] & 0x38) == 0x10)) {
    return {Kind::call};
  }
  if (code[0] == 0x0F && code[1] == 0x05) {
    return {Kind::syscall};
  }
  if (!repeated || operation < 0xA4 || operation > 0xAE || operation == 0xA8) {
    return {};
  }
  if (resized || (operation != 0xA4 && operation != 0xAA)) {
    return {Kind::repeated_other};
  }
  return {operation == 0xA4 ? Kind::repeated_copy : Kind::repeated_fill, (*code & 1) != 0 ? wide : 1};
}

}  // namespace hipgauge
