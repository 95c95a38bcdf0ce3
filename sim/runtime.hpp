// The simulated runtime's core: a clock, queues that run in order against it, and the frame of every call.
// No thread plays the device. Queued work takes place when a call or a clock read finds that it is due.
#pragma once

#include <hip/hip_runtime_api.h>

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "settings.hpp"

namespace sim {

struct Work {
  Time duration{};
  /// Takes place when the work ends, and is given that time.
  std::function<void(Time)> effect{};
  /// If set, holds the work up. Given the earliest start and the present, it returns the start once that is
  /// known.
  std::function<std::optional<Time>(Time, Time)> gate{};
  Time earliest{};
};

/// What the address given to a launch call points to. `bind` copies the arguments, as a launch must.
struct Kernel {
  Work (*bind)(void** arguments);
};

inline constexpr Time kernel_time{1000};

/// About what the host needs to really move the bytes, at 10 GB/s.
inline Time transfer_time(std::size_t bytes) { return kernel_time + Time(bytes / 10); }

}  // namespace sim

struct ihipStream_t {
  unsigned flags = 0;
  int priority = 0;
  std::deque<sim::Work> pending{};
  sim::Time free_at{};
  std::optional<std::vector<sim::Work>> captured{};
};

namespace sim {

hipError_t run_call(const char* name, const std::function<void()>& body, bool releases);

/// Runs `body` as the call `name`: under the runtime's lock, at a small cost in time and in work, with any
/// injected fault. What a call does outside its body is counted as work too, so it must be the same each
/// time: no allocation.
template <class Body>
hipError_t call(const char* name, const Body& body) {
  return run_call(name, std::cref(body), false);
}

/// A call that releases something does so even when it is told to fail, since nobody could try again.
template <class Body>
hipError_t releasing_call(const char* name, const Body& body) {
  return run_call(name, std::cref(body), true);
}

/// Makes the call in progress return this error.
struct Refusal {
  hipError_t error;
};
void require(bool condition, hipError_t otherwise = hipErrorInvalidValue);

// The rest is for the bodies of calls.

ihipStream_t& queue(hipStream_t stream);
void submit(hipStream_t stream, Work work);
void launch(hipStream_t stream, Work work);
void wait_until(const std::function<bool()>& done);
void finish(hipStream_t stream);
void finish_all();
void spend(Time duration);
/// For a call that no capture allows: invalidates those in progress, and then fails.
void forbid_captures();

/// Objects that are still held at exit are reported, and change the exit code.
void hold(const void* object, const char* kind);
void let_go(const void* object, const char* kind);
bool is_held(const void* object, const char* kind);

/// Zeroed memory, which is held until it is released.
void* allocate(std::size_t bytes, const char* kind);
/// Waits for the device first, since queued work may use the memory.
void release(void* memory, const char* kind);
/// Of the allocation that starts here, or zero.
std::size_t allocated_bytes(void* memory);
/// Takes this much from the device's free memory, for good.
void lose_device_memory(std::size_t bytes);

template <class Object>
Object* create(const char* kind, Object object = {}) {
  auto* created = new Object(std::move(object));
  hold(created, kind);
  return created;
}

template <class Object>
void destroy(Object* object, const char* kind) {
  let_go(object, kind);
  delete object;
}

}  // namespace sim
