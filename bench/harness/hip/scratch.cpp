#include "harness/hip/scratch.hpp"

namespace hipgauge {
namespace {

std::size_t size_class(std::size_t bytes) {
  std::size_t size = 4 * MiB;
  while (size < bytes) {
    size *= 4;
  }
  return size + Scratch::slack;
}

}  // namespace

HostView Scratch::host(Memory kind, std::size_t bytes, Slot slot, std::size_t offset) {
  const std::size_t size = size_class(bytes);
  return host_.try_emplace({kind, slot, size}, kind, size).first->second.view(offset);
}

DeviceView Scratch::device(std::size_t bytes, Slot slot, std::size_t offset) {
  const std::size_t size = size_class(bytes);
  return device_.try_emplace({slot, size}, size).first->second.view(offset);
}

View Scratch::any(Memory kind, std::size_t bytes, Slot slot, std::size_t offset) {
  if (kind == Memory::device) {
    return device(bytes, slot, offset);
  }
  return host(kind, bytes, slot, offset);
}

}  // namespace hipgauge
