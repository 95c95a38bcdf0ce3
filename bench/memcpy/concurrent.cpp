// Copies beside other work, which they should overlap with, and behind it.
#include "harness/hip/emulator_gaps.hpp"
#include "harness/hip/running_kernel.hpp"
#include "kernels/kernels.hpp"
#include "memcpy/copy.hpp"

namespace hipgauge::copies {
namespace {

constexpr std::size_t bytes = 4 * MiB;

void both_directions(Bench& bench) {
  Scratch& scratch = bench.device().scratch();
  const Shape shape = Shape::linear(bytes);
  const HostView host_source = scratch.host(Memory::pinned, bytes, Slot::first);
  const HostView host_target = scratch.host(Memory::pinned, bytes, Slot::second);
  const DeviceView device_source = scratch.device(bytes, Slot::first);
  const DeviceView device_target = scratch.device(bytes, Slot::second);
  const Stream other = make_stream();
  const auto copy = [&, stream = bench.stream()] {
    HIP_CHECK(hipMemcpyAsync(device_target.data, host_source.data, bytes, hipMemcpyHostToDevice, stream));
    HIP_CHECK(
        hipMemcpyAsync(host_target.data, device_source.data, bytes, hipMemcpyDeviceToHost, other.get()));
    synchronise(other.get());
  };
  bench.verify_copies(device_target, host_source, shape, [&] {
    bench.verify_copies(host_target, device_source, shape,
                        [&] { bench.time_completion(bench.stream(), copy); });
  });
  bench.set_bytes(2 * bytes);
}

void beside_kernel(Bench& bench, const Route& route) {
  Device& device = bench.device();
  const View from = device.scratch().any(route.from, bytes);
  const View to = device.scratch().any(route.to, bytes);
  const std::uint64_t length = device.ticks(std::chrono::microseconds(100));
  const auto blocks = static_cast<unsigned>(device.properties().multiProcessorCount);
  const Stream other = make_stream();
  bench.verify_copies(to, from, Shape::linear(bytes), [&] {
    bench.time_completion(bench.stream(), [&, stream = bench.stream()] {
      HIP_CHECK(kernels::spin({other.get(), blocks, 256}, length, nullptr));
      HIP_CHECK(hipMemcpyAsync(address(to), address(from), bytes, route.kind(), stream));
      synchronise(other.get());
    });
  });
}

constexpr std::size_t result_bytes = 64 * KiB;

void behind_kernel(Bench& bench, Memory memory) {
  Device& device = bench.device();
  const DeviceView from = device.scratch().device(result_bytes);
  const HostView to = device.scratch().host(memory, result_bytes);
  RunningKernel kernel(device);
  bench.verify_copies(to, from, Shape::linear(result_bytes), [&] {
    bench.sample([&](Timer& timer) {
      kernel.start(nullptr);
      kernel.time(timer,
                  [&] { HIP_CHECK(hipMemcpy(to.data, from.data, result_bytes, hipMemcpyDeviceToHost)); });
    });
  });
}

const Registrar registrar([](Catalogue& catalogue) {
  catalogue.add("memcpy/both/pinned/async/complete/" + bytes_axis(bytes),
                {.about = "An upload and a download of this size on two streams, until both have ended. The "
                          "rate counts both.",
                 .why_not_emulable = emulator_gap::moving(bytes)},
                both_directions);
  for (const Route& route : {upload(Memory::pinned), download(Memory::pinned)}) {
    catalogue.add(
        fmt::format("memcpy/{}/beside_kernel/complete/{}", route.name(), bytes_axis(bytes)),
        {.about = "A copy and a kernel of 100 us on two streams, until both have ended: the longer of the "
                  "two if they overlap, else the sum.",
         .why_not_emulable = emulator_gap::device_clock},
        [route](Bench& bench) { beside_kernel(bench, route); });
  }
  for (const Memory memory : {Memory::pinned, Memory::pageable}) {
    catalogue.add(
        fmt::format("memcpy/{}/behind_kernel/complete/{}", download(memory).name(), bytes_axis(result_bytes)),
        {"hipMemcpy of a result, from when a kernel of 20 us before it has started."},
        [=](Bench& bench) { behind_kernel(bench, memory); });
  }
});

}  // namespace
}  // namespace hipgauge::copies
