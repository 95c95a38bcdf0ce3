// Controls for the link: a kernel that does the copying itself, timed on the device.
// On the machines tried they did not narrow the bands (docs/measurements.md), so only the full suite has
// them.
#include "harness/hip/emulator_gaps.hpp"
#include "harness/runner/catalogue.hpp"
#include "kernels/kernels.hpp"

namespace hipgauge {
namespace {

void across_link(Bench& bench, bool reading) {
  constexpr std::size_t bytes = 16 * MiB;
  Device& device = bench.device();
  const HostView host = device.scratch().host(Memory::pinned, bytes);
  const DeviceView local = device.scratch().device(bytes);
  void* const mapped = mapped_address(host);
  const kernels::Launch launch{bench.stream(),
                               4 * static_cast<unsigned>(device.properties().multiProcessorCount), 256};
  const auto time = [&](void* to, const void* from) {
    bench.time_on_device(launch.stream, 1, [&] { HIP_CHECK(kernels::copy(launch, to, from, bytes)); });
  };
  if (reading) {
    bench.verify_copies(local, host, Shape::linear(bytes), [&] { time(local.data, mapped); });
  } else {
    bench.verify_copies(host, local, Shape::linear(bytes), [&] { time(mapped, local.data); });
  }
}

const Registrar registrar([](Catalogue& catalogue) {
  const Traits traits{.about = "A kernel that reads or writes 16 MiB of pinned host memory.",
                      .suite = Suite::full,
                      .why_not_emulable = emulator_gap::device_clock};
  catalogue.add("control/gpu/link_read", traits, [](Bench& bench) { across_link(bench, true); });
  catalogue.add("control/gpu/link_write", traits, [](Bench& bench) { across_link(bench, false); });
});

}  // namespace
}  // namespace hipgauge
