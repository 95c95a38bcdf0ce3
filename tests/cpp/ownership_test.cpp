// What must not compile is stated as a requirement that must be false, beside its twin that must be true.
#include <gtest/gtest.h>

#include "harness/hip/buffers.hpp"

namespace hipgauge {
namespace {

template <class... Owners>
constexpr bool move_only = ((!std::is_copy_constructible_v<Owners> && !std::is_copy_assignable_v<Owners> &&
                             std::is_nothrow_move_constructible_v<Owners> &&
                             std::is_nothrow_destructible_v<Owners>)&&...);

static_assert(move_only<Stream, Event, Graph, GraphExec, Module, Array, MemoryPool>);
static_assert(move_only<DeviceMemory, PinnedMemory, Registration, HostBuffer, DeviceBuffer>);
static_assert(!move_only<hipStream_t>);

template <class Buffer>
constexpr bool passes_as_host_memory = requires(const Buffer& buffer) {
  mapped_address(buffer.view());
};

static_assert(passes_as_host_memory<HostBuffer>);
static_assert(!passes_as_host_memory<DeviceBuffer>);
static_assert(!std::is_convertible_v<HostView, DeviceView> &&
              !std::is_convertible_v<DeviceMemory, PinnedMemory>);

std::size_t free_device_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  HIP_CHECK(hipMemGetInfo(&free, &total));
  return free;
}

TEST(Handle, MovingReleasesWhatItReplacesAndNothingTwice) {
  const std::size_t before = free_device_memory();
  {
    DeviceMemory kept = allocate_device(KiB);
    DeviceMemory moved = allocate_device(MiB);
    kept = std::move(moved);
    EXPECT_EQ(free_device_memory(), before - MiB);
  }
  EXPECT_EQ(free_device_memory(), before);
  EXPECT_NO_THROW(throw_deferred_failure());
}

TEST(Handle, AFailureInADestructorIsThrownLaterAndOnce) {
  int not_from_the_runtime = 0;
  {
    Registration registration;
    *registration.out() = &not_from_the_runtime;
  }
  EXPECT_THROW(throw_deferred_failure(), Failure);
  EXPECT_NO_THROW(throw_deferred_failure());
}

TEST(Check, NamesTheCallAndTheError) {
  try {
    HIP_CHECK(hipSetDevice(99));
    FAIL();
  } catch (const Failure& failure) {
    EXPECT_STREQ(failure.what(), "hipSetDevice failed: hipErrorInvalidDevice");
  }
}

TEST(DeviceBuffer, ThatDoesNotFitIsASkip) { EXPECT_THROW(DeviceBuffer{free_device_memory()}, Skip); }

TEST(SimulatedRuntimeDeathTest, ReportsALiveHandleAtExit) {
  EXPECT_EXIT(
      {
        static hipStream_t leaked = make_stream().release();
        std::exit(leaked != nullptr ? 0 : 1);
      },
      testing::ExitedWithCode(70), "1 live handles at exit, among them: stream");
}

}  // namespace
}  // namespace hipgauge
