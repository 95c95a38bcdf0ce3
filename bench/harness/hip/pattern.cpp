#include "harness/hip/pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace hipgauge {
namespace {

constexpr std::size_t guard_bytes = 64;

void put(HostView target, std::size_t position, std::span<const std::byte> bytes) {
  std::memcpy(target.data + position, bytes.data(), bytes.size());
}

void put(DeviceView target, std::size_t position, std::span<const std::byte> bytes) {
  HIP_CHECK(hipMemcpy(target.data + position, bytes.data(), bytes.size(), hipMemcpyHostToDevice));
}

std::span<const std::byte> get(HostView source, std::size_t position, std::size_t bytes) {
  return {source.data + position, bytes};
}

std::span<const std::byte> get(DeviceView source, std::size_t position, std::size_t bytes) {
  static std::vector<std::byte> staging(Pattern::max_piece);
  // What the last check left here must not pass for this one's result.
  std::memset(staging.data(), 0, bytes);
  HIP_CHECK(hipMemcpy(staging.data(), source.data + position, bytes, hipMemcpyDeviceToHost));
  return {staging.data(), bytes};
}

void compare(std::span<const std::byte> found, std::size_t position, const Pattern& pattern) {
  const auto expected = pattern.piece(position, found.size());
  if (std::memcmp(found.data(), expected.data(), found.size()) != 0) {
    const auto [is, should_be] = std::mismatch(found.begin(), found.end(), expected.begin());
    throw Failure(fmt::format("wrong data: byte {} is {:#04x}, not {:#04x}",
                              position + static_cast<std::size_t>(is - found.begin()),
                              std::to_integer<int>(*is), std::to_integer<int>(*should_be)));
  }
}

/// Compares one piece of the destination, split where rows and gaps meet.
void compare_rows(std::span<const std::byte> found, std::size_t position, const Shape& shape,
                  const Pattern& pattern) {
  while (!found.empty()) {
    const std::size_t column = position % shape.pitch;
    const bool in_row = position < shape.extent() && column < shape.width;
    const std::size_t bytes = std::min((in_row ? shape.width : shape.pitch) - column, found.size());
    compare(found.first(bytes), position, in_row ? pattern : Pattern::poison());
    found = found.subspan(bytes);
    position += bytes;
  }
}

template <class Action>
void for_each_piece(View view, const Shape& shape, Action action) {
  const std::size_t end = shape.extent() + guard_bytes;
  HIP_CHECK(hipDeviceSynchronize());
  for (std::size_t position = 0; position < end; position += Pattern::max_piece) {
    std::visit([&](auto side) { action(side, position, std::min(Pattern::max_piece, end - position)); },
               view);
  }
  // An upload from pageable memory may return before it has arrived.
  HIP_CHECK(hipDeviceSynchronize());
}

}  // namespace

Pattern::Pattern(std::span<const std::byte> period)
    : period_(period.size()), bytes_(period.begin(), period.end()) {
  while (bytes_.size() < period_ + max_piece) {
    const std::size_t filled = bytes_.size();
    bytes_.resize(2 * filled);
    std::memcpy(&bytes_[filled], bytes_.data(), filled);
  }
}

const Pattern& Pattern::varied() {
  static const Pattern pattern = [] {
    constexpr std::size_t prime = 65521;
    std::vector<std::byte> period(prime);
    for (std::size_t i = 0; i < prime; ++i) {
      period[i] = static_cast<std::byte>(1 + (i * i + i) % prime % 255);
    }
    return Pattern(period);
  }();
  return pattern;
}

const Pattern& Pattern::poison() {
  static const Pattern pattern = repeating(0);
  return pattern;
}

Pattern Pattern::repeating(std::uint32_t word) { return Pattern(std::as_bytes(std::span(&word, 1))); }

std::span<const std::byte> Pattern::piece(std::size_t position, std::size_t bytes) const {
  return std::span(bytes_).subspan(position % period_, bytes);
}

void write(View target, const Shape& shape, const Pattern& pattern) {
  for_each_piece(target, shape, [&](auto side, std::size_t position, std::size_t bytes) {
    put(side, position, pattern.piece(position, bytes));
  });
}

void verify(View target, const Shape& shape, const Pattern& pattern) {
  for_each_piece(target, shape, [&](auto side, std::size_t position, std::size_t bytes) {
    compare_rows(get(side, position, bytes), position, shape, pattern);
  });
}

void verify_usable(DeviceView memory) {
  const Shape shape = Shape::linear(4 * KiB - guard_bytes);
  write(memory, shape, Pattern::poison());
  put(memory, 0, Pattern::varied().piece(0, shape.width));
  verify(memory, shape, Pattern::varied());
}

}  // namespace hipgauge
