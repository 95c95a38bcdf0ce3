// Waiting for work, and making a stream wait for another's.
#include <filesystem>

#include "harness/hip/counted_kernel.hpp"
#include "harness/hip/emulator_gaps.hpp"
#include "harness/hip/running_kernel.hpp"
#include "harness/runner/catalogue.hpp"

#if HIPGAUGE_HAS_AMD_EXTENSIONS
#include <hip/hip_ext.h>
#endif

namespace hipgauge {
namespace {

void wait_for_device(hipStream_t /*stream*/) { HIP_CHECK(hipDeviceSynchronize()); }

/// The timer starts when the last kernel has been seen to run. Or a faster launch would leave more to wait
/// for, and read as a slower wait.
void wait_alone(Bench& bench, hipStream_t stream, std::size_t launches, void (*wait)(hipStream_t)) {
  const Flag last_ran;
  CountedKernel kernel;
  bench.sample([&](Timer& timer) {
    last_ran.lower();
    for (std::size_t i = 1; i < launches; ++i) {
      kernel.launch({.stream = stream});
    }
    HIP_CHECK(kernels::raise(stream, last_ran.on_device()));
    last_ran.await("the kernel to start");
    timer.time([&] { wait(stream); });
  });
  kernel.verify();
}

void burst(Bench& bench, std::size_t launches) {
  CountedKernel kernel;
  bench.sample([&, stream = bench.stream()](Timer& timer) {
    timer.time_batch(launches, [&, left = launches]() mutable {
      kernel.launch({.stream = stream});
      if (--left == 0) {
        wait_for_device(stream);
      }
    });
  });
  kernel.verify();
}

void query_busy(Bench& bench) {
  RunningKernel kernel(bench.device());
  bench.sample([&, stream = bench.stream()](Timer& timer) {
    kernel.start(stream);
    kernel.time(timer, [&] {
      if (const hipError_t status = hipStreamQuery(stream); status != hipErrorNotReady) {
        check(status, "hipStreamQuery");
      }
    });
    synchronise(stream);
  });
}

/// `event` gives the event for each sample.
template <class GetEvent>
void wait_for_pending(Bench& bench, unsigned stream_flags, GetEvent event) {
  const std::vector<Stream> waiting = make_used_streams(1, stream_flags);
  fill_signal_pool(waiting.front().get());
  RunningKernel kernel(bench.device());
  bench.sample([&, busy = bench.stream(), stream = waiting.front().get()](Timer& timer) {
    hipEvent_t pending = event();
    kernel.start(busy);
    HIP_CHECK(hipEventRecord(pending, busy));
    kernel.time(timer, [&] { HIP_CHECK(hipStreamWaitEvent(stream, pending, 0)); });
    synchronise(stream);
    HIP_CHECK(hipEventQuery(pending));  // which is not ready if the stream did not wait
    synchronise(busy);
  });
}

void wait_for_own_event(Bench& bench, unsigned stream_flags) {
  const Event event = make_event(hipEventDisableTiming);
  wait_for_pending(bench, stream_flags, [&] { return event.get(); });
}

Event shared_event([[maybe_unused]] hipStream_t stream) {
  Event event = make_event(hipEventInterprocess | hipEventDisableTiming);
  hipIpcEventHandle_t handle{};
  const hipError_t status = hipIpcGetEventHandle(&handle, event.get());
  if (status == hipErrorNotSupported) {
    throw Skip("the driver shares no events between processes");
  }
  check(status, "hipIpcGetEventHandle");
#if HIPGAUGE_HAS_AMD_EXTENSIONS
  // AMD's runtime makes up the shared memory's name with an empty file in /tmp, and leaves that behind.
  const std::string_view bytes(reinterpret_cast<const char*>(&handle), sizeof(handle));
  if (bytes.starts_with("/hip_event")) {
    std::error_code already_gone;
    std::filesystem::remove(fmt::format("/tmp/{}", bytes.substr(5, bytes.find('\0') - 5)), already_gone);
  }
  // Before ROCm 7, an event's records reach the shared memory only once it has been a launch's stop event.
  void* no_arguments = nullptr;
  HIP_CHECK(hipExtLaunchKernel(kernels::count_function(), dim3(1), dim3(1), &no_arguments, 0, stream, nullptr,
                               event.get(), 0));
  synchronise(stream);
#endif
  return event;
}

void wait_for_shared_event(Bench& bench) {
  // Some releases of AMD's runtime refuse to wait for an event's 33rd record.
  constexpr std::size_t records = 30;
  Event event = shared_event(bench.stream());
  std::size_t uses = 0;
  wait_for_pending(bench, hipStreamNonBlocking, [&] {
    if (on_amd && ++uses % records == 0) {
      event = shared_event(bench.stream());
    }
    return event.get();
  });
}

/// As simulation codes do. The host waits for an event, and never for a stream, so what the runtime tidies up
/// only in a stream's wait piles up.
void ping_pong(Bench& bench) {
  const std::vector<Stream> streams = make_used_streams(2, hipStreamNonBlocking);
  const std::array events{make_event(hipEventDisableTiming), make_event(hipEventDisableTiming)};
  CountedKernel kernel;
  bench.time([&] {
    for (std::size_t turn = 0; turn < 2; ++turn) {
      kernel.launch({.stream = streams[turn].get()});
      HIP_CHECK(hipEventRecord(events.at(turn).get(), streams[turn].get()));
      HIP_CHECK(hipStreamWaitEvent(streams[1 - turn].get(), events.at(turn).get(), 0));
    }
    HIP_CHECK(hipEventSynchronize(events.back().get()));
  });
  kernel.verify();
}

/// The null stream and blocking streams wait for each other, though nobody asks them to.
void beside_null_stream(Bench& bench) {
  const std::vector<Stream> blocking = make_used_streams(1, hipStreamDefault);
  CountedKernel kernel;
  bench.time_completion(nullptr, [&] {
    kernel.launch({.stream = blocking.front().get()});
    kernel.launch({.stream = nullptr});
  });
  kernel.verify();
}

const Registrar registrar([](Catalogue& catalogue) {
  constexpr std::string_view alone =
      "hipDeviceSynchronize or hipStreamSynchronize alone, after this many launches, from when the last "
      "kernel has been seen to run.";
  for (const std::size_t launches : {1, 8, 16, 64}) {
    const Suite longer = standard_if(launches == 64);
    catalogue.add(fmt::format("device/sync/launches:{}", launches),
                  {alone, launches == 1 ? Suite::quick : longer},
                  [=](Bench& bench) { wait_alone(bench, bench.stream(), launches, wait_for_device); });
    catalogue.add(fmt::format("stream/sync/stream:null/launches:{}", launches),
                  {alone, launches == 1 ? Suite::quick : Suite::full},
                  [=](Bench& bench) { wait_alone(bench, nullptr, launches, synchronise); });
    catalogue.add(fmt::format("stream/sync/stream:nonblocking/launches:{}", launches),
                  {alone, standard_if(launches == 1)},
                  [=](Bench& bench) { wait_alone(bench, bench.stream(), launches, synchronise); });
    if (launches > 1) {
      catalogue.add(fmt::format("launch/burst/launches:{}", launches),
                    {"One of this many launches in a row, with its share of the hipDeviceSynchronize that "
                     "ends them."},
                    [=](Bench& bench) { burst(bench, launches); });
    }
  }
  catalogue.add("stream/query_busy", {"hipStreamQuery while the stream's kernel runs."}, query_busy);

  constexpr std::string_view pending =
      "hipStreamWaitEvent alone, for an event behind another stream's running kernel: on a non-blocking "
      "stream, on a blocking one, or for an event that other processes can open.";
  catalogue.add("stream/wait_event/pending", {pending},
                [](Bench& bench) { wait_for_own_event(bench, hipStreamNonBlocking); });
  catalogue.add("stream/wait_event/pending/stream:blocking", {pending},
                [](Bench& bench) { wait_for_own_event(bench, hipStreamDefault); });
  catalogue.add("stream/wait_event/pending/event:ipc", {pending, Suite::standard, child::mappings},
                wait_for_shared_event);
  catalogue.add("stream/ping_pong",
                {.about = "A kernel on each of two streams that wait for each other's events, until "
                          "hipEventSynchronize returns.",
                 .why_not_emulable = emulator_gap::chained_waits},
                ping_pong);
  catalogue.add("launch/alternating/stream:null",
                {"A kernel on a blocking stream and one on the null stream, until the null stream is done."},
                beside_null_stream);
});

}  // namespace
}  // namespace hipgauge
