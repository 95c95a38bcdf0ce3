// Move-only owners of HIP objects.
#pragma once

#include <utility>

#include "harness/hip/hip.hpp"

namespace hipgauge {

/// Owns one object. `Kind` gives its raw type, the call that releases it, and that call's name.
template <class Kind>
class Handle {
 public:
  using Raw = typename Kind::Raw;

  Handle() = default;
  Handle(Handle&& other) noexcept : raw_(std::exchange(other.raw_, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept {
    Handle taken(std::move(other));
    std::swap(raw_, taken.raw_);
    return *this;
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (raw_ != nullptr) {
      check_later(Kind::release(raw_), Kind::release_call);
    }
  }

  [[nodiscard]] Raw get() const { return raw_; }

  /// Where a creating call writes the object. The handle must be empty.
  [[nodiscard]] Raw* out() { return &raw_; }

  /// Releases the object now, and throws if that fails.
  void destroy() { check(Kind::release(std::exchange(raw_, nullptr)), Kind::release_call); }

  /// Gives the object up, to a call that releases it.
  [[nodiscard]] Raw release() { return std::exchange(raw_, nullptr); }

 private:
  Raw raw_ = nullptr;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `Name` is declared here. Only a macro can spell the call's name.
#define HIPGAUGE_HANDLE(Name, RawType, call)                 \
  struct Name##Kind {                                        \
    using Raw = RawType;                                     \
    static constexpr std::string_view release_call = #call;  \
    static hipError_t release(Raw raw) { return call(raw); } \
  };                                                         \
  using Name = Handle<Name##Kind>
// NOLINTEND(bugprone-macro-parentheses)

HIPGAUGE_HANDLE(Stream, hipStream_t, hipStreamDestroy);
HIPGAUGE_HANDLE(Event, hipEvent_t, hipEventDestroy);
HIPGAUGE_HANDLE(Graph, hipGraph_t, hipGraphDestroy);
HIPGAUGE_HANDLE(GraphExec, hipGraphExec_t, hipGraphExecDestroy);
HIPGAUGE_HANDLE(Module, hipModule_t, hipModuleUnload);
HIPGAUGE_HANDLE(Array, hipArray_t, hipFreeArray);
HIPGAUGE_HANDLE(MemoryPool, hipMemPool_t, hipMemPoolDestroy);
HIPGAUGE_HANDLE(DeviceMemory, void*, hipFree);
HIPGAUGE_HANDLE(PinnedMemory, void*, hipHostFree);
HIPGAUGE_HANDLE(Registration, void*, hipHostUnregister);

inline Stream make_stream(unsigned flags = hipStreamNonBlocking) {
  Stream stream;
  HIP_CHECK(hipStreamCreateWithFlags(stream.out(), flags));
  return stream;
}

inline Stream make_stream(unsigned flags, int priority) {
  Stream stream;
  HIP_CHECK(hipStreamCreateWithPriority(stream.out(), flags, priority));
  return stream;
}

inline Event make_event(unsigned flags = hipEventDefault) {
  Event event;
  HIP_CHECK(hipEventCreateWithFlags(event.out(), flags));
  return event;
}

inline DeviceMemory allocate_device(std::size_t bytes) {
  DeviceMemory memory;
  HIP_CHECK(hipMalloc(memory.out(), bytes));
  return memory;
}

inline PinnedMemory allocate_pinned(std::size_t bytes, unsigned flags = hipHostMallocDefault) {
  PinnedMemory memory;
  HIP_CHECK(hipHostMalloc(memory.out(), bytes, flags));
  return memory;
}

inline Registration register_host(void* memory, std::size_t bytes) {
  HIP_CHECK(hipHostRegister(memory, bytes, hipHostRegisterDefault));
  Registration registration;
  *registration.out() = memory;
  return registration;
}

}  // namespace hipgauge
