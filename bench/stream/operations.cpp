// Asking a stream, waiting for it, and ordering work across streams and the host.
#include <atomic>

#include "harness/hip/counted_kernel.hpp"
#include "harness/runner/catalogue.hpp"

namespace hipgauge {
namespace {

template <class Call>
auto on_idle_stream(Call call, bool after_kernel = false) {
  return [=](Bench& bench) {
    hipStream_t stream = bench.stream();
    if (after_kernel) {
      run_one_kernel(stream);
    }
    bench.time_batch(query_batch, [&] { call(stream); });
  };
}

void capture_query(Bench& bench) {
  hipStreamCaptureStatus status = hipStreamCaptureStatusActive;
  bench.time_batch(query_batch,
                   [&, stream = bench.stream()] { HIP_CHECK(hipStreamIsCapturing(stream, &status)); });
  if (status != hipStreamCaptureStatusNone) {
    throw Failure("wrong data: hipStreamIsCapturing says that an idle stream is capturing");
  }
}

/// With an event that has completed, since the share of pending ones would be left to chance.
void wait_completed(Bench& bench) {
  const Event event = make_event(hipEventDisableTiming);
  HIP_CHECK(hipEventRecord(event.get(), nullptr));
  HIP_CHECK(hipEventSynchronize(event.get()));
  bench.time_enqueue(bench.stream(),
                     [&, stream = bench.stream()] { HIP_CHECK(hipStreamWaitEvent(stream, event.get(), 0)); });
}

void wait_event(Bench& bench) {
  const Stream other = make_stream();
  const Event event = make_event(hipEventDisableTiming);
  CountedKernel kernel;
  bench.time_completion(bench.stream(), [&, stream = bench.stream()] {
    kernel.launch({.stream = other.get()});
    HIP_CHECK(hipEventRecord(event.get(), other.get()));
    HIP_CHECK(hipStreamWaitEvent(stream, event.get(), 0));
    kernel.launch({.stream = stream});
  });
  kernel.verify();
}

using Counter = std::atomic<std::size_t>;

void host_work(Bench& bench, void (*enqueue)(hipStream_t, Counter*)) {
  static Counter calls;  // outlives a callback that a failure leaves queued
  std::size_t expected = calls;
  bench.time_completion(bench.stream(), [&, stream = bench.stream()] {
    enqueue(stream, &calls);
    ++expected;
  });
  if (calls != expected) {
    throw Failure(fmt::format("host functions did not all run: counted {}, not {}", calls.load(), expected));
  }
}

void enqueue_host_function([[maybe_unused]] hipStream_t stream, [[maybe_unused]] Counter* calls) {
#if HIPGAUGE_HIP_AT_LEAST(5, 4)  // earlier headers declare it, but the library lacks it
  HIP_CHECK(hipLaunchHostFunc(
      stream, [](void* counter) { ++*static_cast<Counter*>(counter); }, calls));
#else
  throw Skip("hipLaunchHostFunc needs HIP 5.4");
#endif
}

void enqueue_callback(hipStream_t stream, Counter* calls) {
  HIP_CHECK(hipStreamAddCallback(
      stream, [](hipStream_t, hipError_t, void* counter) { ++*static_cast<Counter*>(counter); }, calls, 0));
}

/// A word that streams can write and wait on, and that the host can read. AMD wants signal memory for it.
class StreamWord {
 public:
  explicit StreamWord([[maybe_unused]] const Device& device) {
#if HIPGAUGE_HAS_AMD_EXTENSIONS
    device.require(hipDeviceAttributeCanUseStreamWaitValue, "waiting on a value");
    HIP_CHECK(hipExtMallocWithFlags(memory_.out(), sizeof(std::uint64_t), hipMallocSignalMemory));
#else
    memory_ = allocate_pinned(sizeof(std::uint64_t), hipHostMallocMapped);
#endif
    *static_cast<volatile std::uint64_t*>(address()) = 0;
  }
  [[nodiscard]] void* address() const { return memory_.get(); }
  [[nodiscard]] volatile std::int32_t& value() const {
    return *static_cast<volatile std::int32_t*>(address());
  }

 private:
  std::conditional_t<on_amd, DeviceMemory, PinnedMemory> memory_;
};

void write_value(Bench& bench) {
  const StreamWord word(bench.device());
  std::int32_t written = 0;
  bench.time_completion(bench.stream(), [&, stream = bench.stream()] {
    HIP_CHECK(hipStreamWriteValue32(stream, word.address(), ++written, 0));
  });
  if (const std::int32_t found = word.value(); found != written) {
    throw Failure(fmt::format("wrong data: the word is {}, not {}", found, written));
  }
}

// The call has no time-out, so it only ever waits for a value that is already there.
void wait_value(Bench& bench) {
  const StreamWord word(bench.device());
  word.value() = 1;
  bench.time_completion(bench.stream(), [&, stream = bench.stream()] {
    HIP_CHECK(hipStreamWaitValue32(stream, word.address(), 1, hipStreamWaitValueEq, 0xFFFFFFFF));
  });
}

const Registrar registrar([](Catalogue& catalogue) {
  constexpr std::string_view idle =
      "The call on an idle stream, in batches: after hipDeviceSynchronize, or after a kernel and "
      "hipStreamSynchronize.";
  catalogue.add("stream/sync_idle", {idle, Suite::quick}, on_idle_stream(synchronise));
  catalogue.add("stream/sync_idle/after:kernel", {idle}, on_idle_stream(synchronise, true));
  catalogue.add("stream/query_idle", {idle, Suite::quick},
                on_idle_stream([](hipStream_t stream) { HIP_CHECK(hipStreamQuery(stream)); }));
  catalogue.add("stream/get_flags", {idle, Suite::full}, on_idle_stream([](hipStream_t stream) {
                  unsigned flags = 0;
                  HIP_CHECK(hipStreamGetFlags(stream, &flags));
                }));
  catalogue.add("stream/get_priority", {idle, Suite::full}, on_idle_stream([](hipStream_t stream) {
                  int priority = 0;
                  HIP_CHECK(hipStreamGetPriority(stream, &priority));
                }));
  catalogue.add(
      "stream/wait_event",
      {"A kernel and an event on one stream, a wait for it and a kernel on another, until that one is done."},
      wait_event);
  catalogue.add(
      "stream/wait_event/enqueue",
      {"hipStreamWaitEvent alone, in batches, for another stream's event that has completed.", Suite::quick},
      wait_completed);
  catalogue.add("stream/capture_query", {"hipStreamIsCapturing on an idle stream, in batches."},
                capture_query);
  const Traits host{.about = "Queueing a function for the host, until the stream is done.",
                    .child = child::host_threads,
                    .feels_neighbours = true};
  catalogue.add("stream/host_function", host, [](Bench& bench) { host_work(bench, enqueue_host_function); });
  catalogue.add("stream/callback", host, [](Bench& bench) { host_work(bench, enqueue_callback); });
  constexpr std::string_view value =
      "Writing a word, or waiting for one that is already there, until the stream is done.";
  catalogue.add("stream/write_value", {value}, write_value);
  catalogue.add("stream/wait_value", {value}, wait_value);
});

}  // namespace
}  // namespace hipgauge
