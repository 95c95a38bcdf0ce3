// One step of a program's inner loop: upload the input, launch a kernel, fetch the result, and wait.
#include <hipgauge.hpp>

namespace {

using namespace hipgauge;

void step(Bench& bench, std::size_t bytes) {
  Scratch& scratch = bench.device().scratch();
  const HostView input = scratch.host(Memory::pinned, bytes, Slot::first);
  const HostView result = scratch.host(Memory::pinned, bytes, Slot::second);
  const DeviceView on_device = scratch.device(bytes);
  hipStream_t stream = bench.stream();
  CountedKernel kernel;

  bench.verify_copies(result, input, Shape::linear(bytes), [&] {
    bench.time_completion(stream, [&] {
      HIP_CHECK(hipMemcpyAsync(on_device.data, input.data, bytes, hipMemcpyHostToDevice, stream));
      kernel.launch({.stream = stream});
      HIP_CHECK(hipMemcpyAsync(result.data, on_device.data, bytes, hipMemcpyDeviceToHost, stream));
    });
  });
  kernel.verify();
}

const Registrar registrar([](Catalogue& catalogue) {
  for (const std::size_t bytes : {KiB, 64 * KiB}) {
    catalogue.add(fmt::format("app/step/bytes:{}", bytes),
                  {"An upload, a kernel and a download, until all have ended.", Suite::quick},
                  [=](Bench& bench) { step(bench, bytes); });
  }
});

}  // namespace
