// Kernels and small copies in turn on one stream. Each change of engine can cost the device a wait.
#include "harness/hip/counted_kernel.hpp"
#include "harness/hip/emulator_gaps.hpp"
#include "memcpy/copy.hpp"

namespace hipgauge::copies {
namespace {

constexpr std::size_t pairs = 8;
constexpr std::size_t bytes = 32 * KiB;  // past the size up to which AMD's runtime copies with a kernel

void alternate(Bench& bench, const Route& route) {
  Scratch& scratch = bench.device().scratch();
  const View from = scratch.any(route.from, bytes, Slot::first);
  const View to = scratch.any(route.to, bytes, Slot::second);
  hipStream_t stream = bench.stream();
  CountedKernel kernel;
  bench.verify_copies(to, from, Shape::linear(bytes), [&] {
    bench.sample([&, source = address(from), destination = address(to), kind = route.kind()](Timer& timer) {
      timer.time_batch(pairs, [&, left = pairs]() mutable {
        kernel.launch({.stream = stream});
        HIP_CHECK(hipMemcpyAsync(destination, source, bytes, kind, stream));
        if (--left == 0) {
          synchronise(stream);
        }
      });
    });
  });
  bench.set_bytes(0);
  kernel.verify();
}

const Registrar registrar([](Catalogue& catalogue) {
  for (const auto& [axis, route] : {std::pair{"d2d", on_device}, {"h2d", upload(Memory::pinned)}}) {
    catalogue.add(
        fmt::format("launch/alternating/copy:{}", axis),
        {.about = "A kernel and a copy of 32 KiB, as one of eight such pairs on a stream, until all have "
                  "ended.",
         .why_not_emulable = route.uses(Memory::pinned) ? emulator_gap::chained_waits : nullptr},
        [chosen = route](Bench& bench) { alternate(bench, chosen); });
  }
});

}  // namespace
}  // namespace hipgauge::copies
