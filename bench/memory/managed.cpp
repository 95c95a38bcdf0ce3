// Managed memory, which runs only under --managed: where a driver pages it badly, it can stall the GPU.
#include <cstring>

#include "harness/runner/catalogue.hpp"

namespace hipgauge {
namespace {

DeviceMemory allocate_managed(std::size_t bytes) {
  DeviceMemory memory;
  HIP_CHECK(hipMallocManaged(memory.out(), bytes, hipMemAttachGlobal));
  return memory;
}

void allocate(Bench& bench, std::size_t bytes) {
  bench.device().require(hipDeviceAttributeManagedMemory, "managed memory");
  require_device_memory(bytes);
  bench.sample([&](Timer& timer) {
    DeviceMemory memory;
    timer.time([&] { memory = allocate_managed(bytes); });
  });
}

void prefetch(Bench& bench, std::size_t bytes, bool to_device) {
  bench.device().require(hipDeviceAttributeConcurrentManagedAccess, "migrating managed memory");
  require_device_memory(bytes);
  const DeviceMemory memory = allocate_managed(bytes + Scratch::slack);
  const HostView view{static_cast<std::byte*>(memory.get())};
  const auto move = [&, stream = bench.stream()](bool onto_device) {
    HIP_CHECK(
        hipMemPrefetchAsync(view.data, bytes, onto_device ? bench.device_index() : hipCpuDeviceId, stream));
    synchronise(stream);
  };
  const Shape shape = Shape::linear(bytes);
  bench.verify_writes(view, shape, Pattern::varied(), [&] {
    std::memcpy(view.data, Pattern::varied().piece(0, bytes).data(), bytes);
    bench.sample([&](Timer& timer) {
      move(!to_device);
      timer.time([&] { move(to_device); });
    });
  });
}

const Registrar registrar([](Catalogue& catalogue) {
  const Traits traits{
      .about = "hipMallocManaged, and hipMemPrefetchAsync until the pages have moved. Only with --managed.",
      .child = child::managed_memory};
  for (const std::size_t bytes : {64 * KiB, Pattern::max_piece}) {
    catalogue.add(fmt::format("memory/managed/malloc/bytes:{}", bytes), traits,
                  [=](Bench& bench) { allocate(bench, bytes); });
    catalogue.add(fmt::format("memory/managed/prefetch_to_device/bytes:{}", bytes), traits,
                  [=](Bench& bench) { prefetch(bench, bytes, true); });
    catalogue.add(fmt::format("memory/managed/prefetch_to_host/bytes:{}", bytes), traits,
                  [=](Bench& bench) { prefetch(bench, bytes, false); });
  }
});

}  // namespace
}  // namespace hipgauge
