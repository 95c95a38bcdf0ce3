#include "harness/work/hsa.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "harness/machine/loaded.hpp"
#include "harness/machine/switches.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): the addresses here come from registers

namespace hipgauge {
namespace {

using Role = HsaFunction::Role;

constexpr auto watched = std::to_array<HsaFunction>({
    {"hsa_signal_wait_scacquire", Role::wait},
    {"hsa_signal_wait_relaxed", Role::wait},
    {"hsa_amd_signal_wait_any", Role::wait},
    {"hsa_amd_signal_wait_all", Role::wait},
    {"hsa_queue_add_write_index_screlease", Role::reserve_packets},
    {"hsa_queue_add_write_index_scacquire", Role::reserve_packets},
    {"hsa_queue_add_write_index_scacq_screl", Role::reserve_packets},
    {"hsa_queue_add_write_index_relaxed", Role::reserve_packets},
    {"hsa_signal_store_screlease", Role::store_signal},
    {"hsa_signal_store_relaxed", Role::store_signal},
    {"hsa_amd_memory_async_copy", Role::transfer, 5},
    {"hsa_amd_memory_async_copy_on_engine", Role::transfer, 5},
    {"hsa_amd_memory_async_copy_rect", Role::transfer, 7},
    {"hsa_amd_memory_async_batch_copy", Role::transfer, 2},
    {"hsa_amd_svm_prefetch_async", Role::transfer, 3},
});

struct HsaLibrary {
  std::vector<HsaFunction> functions;
  /// hsa_amd_async_function, which calls back on the thread that runs the handlers, and returns 0 if it will.
  int (*call_on_handler_thread)(void (*)(void*), void*) = nullptr;
} loaded_hsa;

}  // namespace

/// What the AQL packets that wait for signals have in common.
struct HsaWatch::Packet {
  static constexpr std::uint8_t vendor_specific = 0;
  static constexpr std::uint8_t barrier_and = 3;
  static constexpr std::uint8_t barrier_or = 5;
  static constexpr std::uint8_t amd_barrier_value = 2;

  std::uint8_t type;
  std::uint8_t flags;
  std::uint8_t amd_format;
  std::array<std::uint64_t, 5> signals;
  std::array<std::uint64_t, 2> rest;

  [[nodiscard]] std::size_t dependencies() const {
    if (type == barrier_and || type == barrier_or) {
      return signals.size() - std::ranges::count(signals, 0);
    }
    return type == vendor_specific && amd_format == amd_barrier_value && signals[0] != 0 ? 1 : 0;
  }
};

/// How hsa_queue_t starts.
struct HsaWatch::Queue {
  std::uint32_t type;
  std::uint32_t features;
  const Packet* ring;
  static_assert(sizeof(Packet) == 64);
  long long doorbell;
  std::uint32_t size;
};

std::span<const HsaFunction> hsa_functions() { return loaded_hsa.functions; }

void find_hsa() {
  const auto loaded = loaded_hsa.functions.empty() ? find_library("libhsa-runtime64.so") : std::nullopt;
  void* handle = loaded ? dlopen(loaded->path.c_str(), RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (handle == nullptr) {
    return;
  }
  for (HsaFunction function : watched) {
    function.address = reinterpret_cast<std::uintptr_t>(dlsym(handle, function.name));
    if (function.address != 0) {
      loaded_hsa.functions.push_back(function);
    }
  }
  loaded_hsa.call_on_handler_thread =
      reinterpret_cast<decltype(loaded_hsa.call_on_handler_thread)>(dlsym(handle, "hsa_amd_async_function"));
}

bool caller_drives_hsa() {
  return !loaded_hsa.functions.empty() && runtime_switch("AMD_DIRECT_DISPATCH").value_or(true);
}

const HsaFunction* HsaWatch::find(std::span<const HsaFunction> functions, std::uintptr_t address) {
  const auto found = std::ranges::find(functions, address, &HsaFunction::address);
  return found != functions.end() ? &*found : nullptr;
}

std::uint16_t HsaWatch::packets(const HsaFunction& function, const Arguments& arguments) {
  std::uint64_t count = 0;
  if (function.role == Role::transfer) {
    count = 1 + static_cast<std::uint32_t>(arguments[function.dependencies]);
  } else if (function.role == Role::reserve_packets) {
    const auto* queue = reinterpret_cast<const Queue*>(arguments[0]);
    count = arguments[1];
    reserved_ = count + (queue == queue_ ? reserved_ : 0);
    queue_ = queue;
  } else if (function.role == Role::store_signal && queue_ != nullptr && arguments[0] == queue_->doorbell) {
    // The packets are written by now, and the GPU has yet to learn of them. The value is the last one's
    // index.
    const auto last = static_cast<std::uint64_t>(arguments[1]);
    for (std::uint64_t back = 0; back < std::min<std::uint64_t>(reserved_, queue_->size); ++back) {
      count += queue_->ring[(last - back) % queue_->size].dependencies();
    }
    queue_ = nullptr;
  }
  return static_cast<std::uint16_t>(std::min<std::uint64_t>(count, UINT16_MAX));
}

struct HandlerHold::Shared {
  std::chrono::nanoseconds limit{};
  std::mutex mutex;
  std::condition_variable changed;
  bool held = false;
  bool released = false;
  bool ran_out = false;
  /// The callback's share, since it may come after the hold has been given up.
  std::shared_ptr<Shared> self;
};

HandlerHold::HandlerHold(std::chrono::nanoseconds limit) : shared_(std::make_shared<Shared>()) {
  const auto hold = [](void* argument) {
    const std::shared_ptr<Shared> shared = std::move(static_cast<Shared*>(argument)->self);
    std::unique_lock lock(shared->mutex);
    shared->held = true;
    shared->changed.notify_all();
    shared->ran_out = !shared->changed.wait_for(lock, shared->limit, [&] { return shared->released; });
  };
  shared_->limit = limit;
  shared_->self = shared_;
  if (loaded_hsa.call_on_handler_thread == nullptr ||
      loaded_hsa.call_on_handler_thread(hold, shared_.get()) != 0) {
    shared_->self.reset();
    return;
  }
  std::unique_lock lock(shared_->mutex);
  began_ = shared_->changed.wait_for(lock, std::chrono::seconds(2), [&] { return shared_->held; });
}

HandlerHold::~HandlerHold() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->released = true;
  shared_->changed.notify_all();
}

bool HandlerHold::ran_out() const {
  const std::scoped_lock lock(shared_->mutex);
  return shared_->ran_out;
}

}  // namespace hipgauge

// NOLINTEND(performance-no-int-to-ptr)
