// Known bytes: written before a copy or a fill is timed, and checked after it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "harness/hip/buffers.hpp"

namespace hipgauge {

/// Rows of `width` bytes, `pitch` bytes apart.
struct Shape {
  std::size_t width;
  std::size_t rows;
  std::size_t pitch;

  static Shape linear(std::size_t bytes) { return {bytes, 1, bytes}; }
  [[nodiscard]] std::size_t bytes() const { return width * rows; }
  [[nodiscard]] std::size_t extent() const { return pitch * rows; }
};

/// An endless, repeating sequence of bytes.
class Pattern {
 public:
  static constexpr std::size_t max_piece = MiB;

  /// Never zero, and with a prime period, so that a shifted copy does not match.
  static const Pattern& varied();
  static const Pattern& poison();
  static Pattern repeating(std::uint32_t word);

  [[nodiscard]] std::span<const std::byte> piece(std::size_t position, std::size_t bytes) const;

 private:
  explicit Pattern(std::span<const std::byte> period);
  std::size_t period_;
  std::vector<std::byte> bytes_;
};

/// Writes the pattern over the shape's extent and the guard bytes after it.
void write(View target, const Shape& shape, const Pattern& pattern);

/// Throws unless the rows hold the pattern, and the gaps and the guard bytes still hold poison.
void verify(View target, const Shape& shape, const Pattern& pattern);

/// Throws unless the 4 KiB from here on keep what is written to them.
void verify_usable(DeviceView memory);

}  // namespace hipgauge
