// Calls beside other host threads and other streams. Each call is timed alone, for the tail.
#include <future>
#include <thread>

#include "harness/hip/counted_kernel.hpp"
#include "harness/hip/emulator_gaps.hpp"
#include "harness/runner/catalogue.hpp"

namespace hipgauge {
namespace {

constexpr std::size_t calls_per_thread = 64;

/// Lets threads go together. They spin, since waking from a sleep takes as long as all their launches.
class StartLine {
 public:
  explicit StartLine(std::size_t threads) : missing_(threads) {}

  void arrive_and_wait() {
    --missing_;
    const auto deadline = std::chrono::steady_clock::now() + 5 * wait_limit;
    while (missing_ != 0) {
      if (std::chrono::steady_clock::now() > deadline) {
        throw Failure("timed out waiting for the other threads");
      }
      std::this_thread::yield();
    }
  }

 private:
  std::atomic<std::size_t> missing_;
};

template <class Call>
std::vector<Nanoseconds> call_from_thread(int device, hipStream_t stream, StartLine& start, Call call) {
  HIP_CHECK(hipSetDevice(device));
  run_one_kernel(stream);  // a thread's first launch sets up its state
  std::vector<Nanoseconds> times(calls_per_thread);
  start.arrive_and_wait();
  for (Nanoseconds& time : times) {
    time = elapsed([&] { call(stream); });
  }
  synchronise(stream);
  return times;
}

/// Each `call` makes this many launches.
template <class Call>
void host_threads(Bench& bench, std::size_t count, std::size_t stream_count, std::size_t launches,
                  Call call) {
  const std::vector<Stream> streams = make_used_streams(stream_count, hipStreamNonBlocking);
  CountedKernel kernel;
  bench.sample([&](Timer& timer) {
    StartLine start(count);
    std::vector<std::future<std::vector<Nanoseconds>>> threads;
    threads.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      threads.push_back(std::async(std::launch::async, call_from_thread<Call>, bench.device_index(),
                                   streams[i % stream_count].get(), std::ref(start), call));
    }
    for (auto& thread : threads) {
      for (const Nanoseconds time : thread.get()) {
        timer.record(time);
      }
      kernel.expect(calls_per_thread * launches + 1);
    }
  });
  kernel.verify();
}

void launch_from_threads(Bench& bench, std::size_t count, std::size_t stream_count) {
  host_threads(bench, count, stream_count, 1,
               [](hipStream_t stream) { HIP_CHECK(kernels::count({.stream = stream})); });
}

void events_from_threads(Bench& bench, std::size_t count) {
  host_threads(bench, count, count, 0, [](hipStream_t stream) {
    Event event = make_event(hipEventDisableTiming);
    HIP_CHECK(hipEventRecord(event.get(), stream));
    event.destroy();
  });
}

/// The others are blocking streams, which the null stream must look at before each launch.
void other_streams(Bench& bench, std::size_t count, bool null_stream, bool round_trip) {
  bench.device().prepare_for_many_streams();
  const std::vector<Stream> others = make_used_streams(count, hipStreamDefault);
  const kernels::Launch launch{.stream = null_stream ? nullptr : bench.stream()};
  CountedKernel kernel;
  if (round_trip) {
    bench.time_completion(launch.stream, [&] { kernel.launch(launch); });
  } else {
    bench.sample([&](Timer& timer) {
      for (std::size_t i = 0; i < enqueue_batch; ++i) {
        timer.time([&] { kernel.launch(launch); });
      }
      synchronise(launch.stream);
    });
  }
  kernel.verify();
}

const Registrar registrar([](Catalogue& catalogue) {
  for (const std::size_t count : {1, 2, 4, 8, 16}) {
    catalogue.add(
        fmt::format("launch/contended/host_threads:{}", count),
        {.about = "Each launching call, while this many threads launch at once, each on its own stream.",
         .suite = standard_if(count == 4 || count == 16),
         .child = child::host_threads,
         .tail = Tail::gated,
         .why_not_emulable = emulator_gap::other_threads},
        [=](Bench& bench) { launch_from_threads(bench, count, count); });
    catalogue.add(fmt::format("event/contended/host_threads:{}", count),
                  {.about = "Creating, recording and destroying an event, while this many threads do so at "
                            "once, each on its own stream.",
                   .suite = Suite::full,
                   .child = child::host_threads,
                   .tail = Tail::reported,
                   .why_not_emulable = emulator_gap::other_threads},
                  [=](Bench& bench) { events_from_threads(bench, count); });
    if (count > 1) {
      catalogue.add(fmt::format("launch/shared_stream/host_threads:{}", count),
                    {.about = "Each launching call, while this many threads launch at once on one stream.",
                     .suite = standard_if(count == 4),
                     .child = child::host_threads,
                     .tail = Tail::gated,
                     .why_not_emulable = emulator_gap::other_threads},
                    [=](Bench& bench) { launch_from_threads(bench, count, 1); });
    }
  }
  for (const bool round_trip : {false, true}) {
    for (const bool null_stream : {false, true}) {
      for (const std::size_t count : {4, 21, 64}) {
        catalogue.add(
            fmt::format("launch/crowded/{}/stream:{}/others:{}", round_trip ? "round_trip" : "enqueue",
                        null_stream ? "null" : "nonblocking", count),
            {.about = "Each launch, or its round trip, while this many other streams exist: blocking, used "
                      "once, and idle.",
             .suite = standard_if(count == 64 ? round_trip == null_stream
                                              : count == 21 && null_stream && !round_trip),
             .child = child::many_streams,
             .tail = Tail::gated},
            [=](Bench& bench) { other_streams(bench, count, null_stream, round_trip); });
      }
    }
  }
});

}  // namespace
}  // namespace hipgauge
