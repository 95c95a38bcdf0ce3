// Whether priority works: how soon a kernel starts while another stream keeps the device full.
#include "harness/hip/emulator_gaps.hpp"
#include "harness/runner/catalogue.hpp"
#include "kernels/kernels.hpp"

namespace hipgauge {
namespace {

void latency_under_load(Bench& bench, Priority priority) {
  constexpr unsigned threads = 256;
  constexpr unsigned waves = 16;
  Device& device = bench.device();
  device.fill_queue_pool(Priority::low);
  device.fill_queue_pool(Priority::high);
  const std::uint64_t wave_ticks = device.ticks(std::chrono::microseconds(20));
  const auto resident_blocks = static_cast<unsigned>(device.properties().multiProcessorCount *
                                                     device.properties().maxThreadsPerMultiProcessor) /
                               threads;
  const Flag busy;
  const Flag started;
  const Stream background = make_stream(hipStreamNonBlocking, priority_number(Priority::low));
  const Stream probe = make_stream(hipStreamNonBlocking, priority_number(priority));
  bench.sample([&](Timer& timer) {
    busy.lower();
    started.lower();
    HIP_CHECK(
        kernels::spin({background.get(), waves * resident_blocks, threads}, wave_ticks, busy.on_device()));
    busy.await("the background kernel to start");
    timer.time([&] {
      HIP_CHECK(kernels::spin({probe.get(), 1, threads}, 0, started.on_device()));
      started.await("the kernel to start");
    });
    synchronise(probe.get());
    synchronise(background.get());
  });
}

const Registrar registrar([](Catalogue& catalogue) {
  for (const Priority priority : {Priority::low, Priority::high}) {
    catalogue.add(
        fmt::format("stream/busy_latency/priority:{}", name(priority)),
        {.about = "From a launch until the kernel starts, while a low-priority kernel fills the device for "
                  "16 waves of 20 us. "
                  "Where priority works, high waits for one wave and low for all.",
         .child = child::for_priority(Priority::low),
         .why_not_emulable = emulator_gap::device_clock},
        [=](Bench& bench) { latency_under_load(bench, priority); });
  }
});

}  // namespace
}  // namespace hipgauge
