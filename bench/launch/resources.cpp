// Launches that need more of the runtime than a packet: scratch memory, a heap, or room for arguments.
#include "harness/hip/counted_kernel.hpp"
#include "harness/runner/catalogue.hpp"
#include "kernels/modules.hpp"
#include "module/loaded_kernel.hpp"

namespace hipgauge {
namespace {

void from_image(Bench& bench, const void* image, bool round_trip) {
  LoadedKernel kernel;
  kernel.load(image);
  CountedKernel counted;
  hipStream_t stream = bench.stream();
  const auto launch = [&] {
    kernel.launch(stream);
    counted.expect(1);
  };
  round_trip ? bench.time_completion(stream, launch) : bench.time_enqueue(stream, launch);
  counted.verify();
}

void require_device_heap() {
  if (!HIPGAUGE_HIP_AT_LEAST(5, 4)) {
    throw Skip("allocating in a kernel needs HIP 5.4");
  }
}

void first_use_of_heap(Timer& timer, int device) {
  start_runtime(device);
  run_one_kernel(nullptr);
  LoadedKernel kernel;
  kernel.load(kernels::heap_image());
  timer.time([&] {
    kernel.launch(nullptr);
    synchronise(nullptr);
  });
  CountedKernel::since_start(2).verify();
}

/// AMD gives each stream memory for arguments, whose pages can fault when they are first written: once in 512
/// small launches, which no typical time would show, but once in 16 of these.
void on_new_stream(Bench& bench) {
  CountedKernel kernel;
  bench.sample([&](Timer& timer) {
    const Stream stream = make_stream();
    const auto launch = [&] { kernel.launch({.stream = stream.get()}, kernels::argument_sizes.back()); };
    launch();
    timer.time_batch(48, launch);
    synchronise(stream.get());
  });
  kernel.verify();
}

const Registrar registrar([](Catalogue& catalogue) {
  constexpr std::string_view about =
      "hipModuleLaunchKernel, alone or until the stream is done, of a kernel that uses scratch memory or "
      "allocates from the device's heap.";
  for (const bool round_trip : {false, true}) {
    const std::string stem = round_trip ? "launch/round_trip/uses:" : "launch/enqueue/uses:";
    catalogue.add(stem + "scratch", {about, standard_if(round_trip), child::mappings},
                  [=](Bench& bench) { from_image(bench, kernels::scratch_image(), round_trip); });
    catalogue.add(stem + "heap",
                  {.about = about,
                   .suite = standard_if(round_trip),
                   .child = child::mappings,
                   .precondition = require_device_heap},
                  [=](Bench& bench) { from_image(bench, kernels::heap_image(), round_trip); });
  }
  catalogue.add_cold(
      {"launch/cold/uses:heap"},
      {.about = "A process's first launch of a kernel that allocates, until it has ended. AMD's "
                "runtime sets the heap up there.",
       .suite = standard_if(on_amd),
       .precondition = require_device_heap,
       .slow_to_count = true},
      first_use_of_heap);
  catalogue.add("launch/enqueue/stream:new/args:4000",
                {"The launching call alone, with large arguments, in a new stream's first launches."},
                on_new_stream);
});

}  // namespace
}  // namespace hipgauge
