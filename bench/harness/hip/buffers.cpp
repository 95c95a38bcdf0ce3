#include "harness/hip/buffers.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstring>

namespace hipgauge {

std::string_view name(Memory memory) {
  switch (memory) {
    case Memory::pageable:
      return "pageable";
    case Memory::pinned:
      return "pinned";
    case Memory::write_combined:
      return "write_combined";
    case Memory::registered:
      return "registered";
    case Memory::device:
      break;
  }
  return "device";
}

std::byte* address(View view) {
  return std::visit([](auto side) { return side.data; }, view);
}

void HostBuffer::Unmap::operator()(void* pages) const { munmap(pages, bytes); }

HostBuffer::HostBuffer(Memory kind, std::size_t bytes) : pages_(nullptr, Unmap{bytes}) {
  if (kind == Memory::pinned || kind == Memory::write_combined) {
    pinned_ =
        allocate_pinned(bytes, kind == Memory::pinned ? hipHostMallocDefault : hipHostMallocWriteCombined);
    return;
  }
  // Not malloc, whose choice between heap and fresh pages depends on what was freed before.
  void* pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages == MAP_FAILED) {
    throw Failure(fmt::format("mmap of {} bytes failed: {}", bytes, std::strerror(errno)));
  }
  pages_.reset(pages);
  if (kind == Memory::registered) {
    registration_ = register_host(pages, bytes);
  }
}

HostView HostBuffer::view(std::size_t offset) const {
  return {static_cast<std::byte*>(pages_ ? pages_.get() : pinned_.get()) + offset};
}

DeviceBuffer::DeviceBuffer(std::size_t bytes) {
  require_device_memory(bytes);
  memory_ = allocate_device(bytes);
}

DeviceView DeviceBuffer::view(std::size_t offset) const {
  return {static_cast<std::byte*>(memory_.get()) + offset};
}

void require_device_memory(std::size_t bytes) {
  constexpr std::size_t headroom = 32 * MiB;
  std::size_t free = 0;
  std::size_t total = 0;
  HIP_CHECK(hipMemGetInfo(&free, &total));
  if (bytes + headroom > free) {
    throw Skip(fmt::format("needs {} MiB of device memory, and {} MiB are free", (bytes + headroom) / MiB,
                           free / MiB));
  }
}

void* mapped_address(HostView pinned) {
  void* mapped = nullptr;
  HIP_CHECK(hipHostGetDevicePointer(&mapped, pinned.data, 0));
  return mapped;
}

}  // namespace hipgauge
