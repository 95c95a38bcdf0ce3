// Controls for the device and its link: kernels that do the work themselves, timed on the device.
#include "harness/catalogue.hpp"
#include "kernels/kernels.hpp"

namespace hipgauge {
namespace {

void* seen_from_device(View view) {
  const auto* host = std::get_if<HostView>(&view);
  return host != nullptr ? mapped_address(*host) : address(view);
}

void kernel_copy(Bench& bench, Memory from, Memory to, std::size_t bytes) {
  Device& device = bench.device();
  const View source = device.scratch().any(from, bytes, Slot::first);
  const View target = device.scratch().any(to, bytes, from == to ? Slot::second : Slot::first);
  const kernels::Launch launch{bench.stream(),
                               4 * static_cast<unsigned>(device.properties().multiProcessorCount), 256};
  bench.verify_copies(target, source, Shape::linear(bytes), [&] {
    bench.time_on_device(launch.stream, 1,
                         [&, in = seen_from_device(source), out = seen_from_device(target)] {
                           HIP_CHECK(kernels::copy(launch, out, in, bytes));
                         });
  });
}

void link_latency(Bench& bench) {
  constexpr unsigned reads = 128;
  const Flag word;
  const Flag sum;
  word.raise();
  bench.time_on_device(bench.stream(), 1, [&, stream = bench.stream()] {
    HIP_CHECK(kernels::read_repeatedly(stream, word.on_device(), reads, sum.on_device()));
  });
  if (!sum.raised()) {
    throw Failure("wrong data: the kernel did not read the host's word");
  }
}

const Registrar registrar([](Catalogue& catalogue) {
  constexpr std::string_view copy =
      "A kernel that copies 16 MiB across the link, or 64 MiB within the device.";
  catalogue.add("control/gpu/link_read", {copy},
                [](Bench& bench) { kernel_copy(bench, Memory::pinned, Memory::device, 16 * MiB); });
  catalogue.add("control/gpu/link_write", {copy},
                [](Bench& bench) { kernel_copy(bench, Memory::device, Memory::pinned, 16 * MiB); });
  catalogue.add("control/gpu/memory", {copy},
                [](Bench& bench) { kernel_copy(bench, Memory::device, Memory::device, 64 * MiB); });
  catalogue.add("control/gpu/link_latency", {"A kernel that makes 128 dependent reads of host memory."},
                link_latency);
});

}  // namespace
}  // namespace hipgauge
