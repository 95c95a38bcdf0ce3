// Memory whose type says on which side of the link it lies.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <variant>

#include "harness/hip/handles.hpp"

namespace hipgauge {

inline constexpr std::size_t KiB = 1024;
inline constexpr std::size_t MiB = 1024 * KiB;

enum class Memory : std::uint8_t { pageable, pinned, write_combined, registered, device };
std::string_view name(Memory memory);

struct HostView {
  std::byte* data;
};

struct DeviceView {
  std::byte* data;
};

/// For tables whose rows lie on either side.
using View = std::variant<HostView, DeviceView>;
std::byte* address(View view);

/// Page-aligned host memory of any kind, with every page touched.
class HostBuffer {
 public:
  HostBuffer(Memory kind, std::size_t bytes);
  [[nodiscard]] HostView view(std::size_t offset = 0) const;

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(void* pages) const;
  };
  std::unique_ptr<void, Unmap> pages_;
  PinnedMemory pinned_;
  Registration registration_;
};

class DeviceBuffer {
 public:
  /// Throws Skip if the current device has no room for it.
  explicit DeviceBuffer(std::size_t bytes);
  [[nodiscard]] DeviceView view(std::size_t offset = 0) const;

 private:
  DeviceMemory memory_;
};

/// Throws Skip if the current device has less than this free.
void require_device_memory(std::size_t bytes);

void* mapped_address(HostView pinned);

}  // namespace hipgauge
