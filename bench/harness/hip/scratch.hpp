#pragma once

#include <map>
#include <tuple>

#include "harness/hip/buffers.hpp"

namespace hipgauge {

/// Tells apart two buffers of one kind that are in use at once.
enum class Slot : std::uint8_t { first, second };

/// Buffers that live as long as the process, since touching a large one costs more than measuring it.
/// They come in fixed size classes, so a benchmark gets the same allocation whatever ran before it.
class Scratch {
 public:
  /// Room after the last byte asked for, for offsets and guard bytes.
  static constexpr std::size_t slack = 4 * KiB;

  HostView host(Memory kind, std::size_t bytes, Slot slot = Slot::first, std::size_t offset = 0);
  DeviceView device(std::size_t bytes, Slot slot = Slot::first, std::size_t offset = 0);
  View any(Memory kind, std::size_t bytes, Slot slot = Slot::first, std::size_t offset = 0);

  void clear() {
    host_.clear();
    device_.clear();
  }

 private:
  std::map<std::tuple<Memory, Slot, std::size_t>, HostBuffer> host_;
  std::map<std::tuple<Slot, std::size_t>, DeviceBuffer> device_;
};

}  // namespace hipgauge
