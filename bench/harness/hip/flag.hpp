#pragma once

#include <fmt/format.h>

#include <atomic>
#include <cstdint>

#include "harness/hip/buffers.hpp"
#include "harness/timing/clock.hpp"
#include "harness/work/trap_flag.hpp"

namespace hipgauge {

/// How long any host loop or kernel waits for the other side.
inline constexpr std::chrono::seconds wait_limit{1};

/// A word of host memory that the host and a running kernel both see.
class Flag {
 public:
  Flag()
      : memory_(allocate_pinned(sizeof(std::uint32_t), hipHostMallocMapped | hipHostMallocCoherent)),
        on_device_(mapped_address({static_cast<std::byte*>(memory_.get())})) {
    lower();
  }

  [[nodiscard]] std::uint32_t* on_device() const { return static_cast<std::uint32_t*>(on_device_); }
  [[nodiscard]] bool raised() const { return word().load(std::memory_order_acquire) != 0; }
  void raise() const { word().store(1); }
  void lower() const { word().store(0); }

  void await(std::string_view what) const {
    const trap_flag::Pause waiting_is_no_work;
    const auto deadline = now() + wait_limit;
    while (!raised()) {
      // Look once more, in case this thread was descheduled between the two reads.
      if (now() > deadline && !raised()) {
        throw Failure(fmt::format("timed out waiting for {}", what));
      }
    }
  }

 private:
  [[nodiscard]] std::atomic_ref<std::uint32_t> word() const {
    return std::atomic_ref(*static_cast<std::uint32_t*>(memory_.get()));
  }

  PinnedMemory memory_;
  void* on_device_;
};

}  // namespace hipgauge
