// Allocating and freeing: on the device, pinned on the host, and by registering.
#include "harness/runner/catalogue.hpp"

namespace hipgauge {
namespace {

enum class Step : std::uint8_t { acquire, release };

/// Each sample acquires and releases once, and times one of the two.
template <class Acquire>
void cycle(Bench& bench, Step timed, Acquire acquire) {
  bench.sample([&](Timer& timer) {
    decltype(acquire()) handle;
    timer.time_if(timed == Step::acquire, [&] { handle = acquire(); });
    timer.time_if(timed == Step::release, [&] { handle.destroy(); });
  });
}

void device_memory(Bench& bench, Step timed, std::size_t bytes) {
  require_device_memory(bytes);
  cycle(bench, timed, [&] { return allocate_device(bytes); });
}

void large_device_memory(Bench& bench, Step timed, std::size_t bytes) {
  device_memory(bench, timed, bytes);
  const DeviceBuffer memory(bytes);
  verify_usable(memory.view(bytes - 4 * KiB));
}

void pinned_memory(Bench& bench, Step timed, std::size_t bytes) {
  cycle(bench, timed, [&] { return allocate_pinned(bytes); });
}

void registration(Bench& bench, Step timed, std::size_t bytes) {
  if (!on_amd && bench.budget().count && bytes > 4 * KiB) {
    throw NotCounted("with NVIDIA's driver, its count is a fifth lower in one process of six");
  }
  const HostBuffer pages(Memory::pageable, bytes);
  cycle(bench, timed, [&] { return register_host(pages.view().data, bytes); });
}

struct Pair {
  std::string_view acquire;
  std::string_view release;
  void (*measure)(Bench&, Step, std::size_t);
};

const Registrar registrar([](Catalogue& catalogue) {
  for (const Pair& pair :
       {Pair{"malloc", "free", device_memory}, Pair{"host_malloc", "host_free", pinned_memory},
        Pair{"host_register", "host_unregister", registration}}) {
    for (const std::size_t bytes : {4 * KiB, 256 * KiB, 4 * MiB, 64 * MiB}) {
      const Traits traits{.about =
                              "hipMalloc, hipHostMalloc or hipHostRegister (of touched pages), or the call "
                              "that undoes it, with no other allocation of the benchmark's alive.",
                          .suite = standard_if(bytes == 4 * KiB || bytes == 4 * MiB),
                          .child = child::allocations};
      for (const Step step : {Step::acquire, Step::release}) {
        catalogue.add(
            fmt::format("memory/{}/bytes:{}", step == Step::acquire ? pair.acquire : pair.release, bytes),
            traits, [=](Bench& bench) { pair.measure(bench, step, bytes); });
      }
    }
  }
  // Apart from the others, since a driver may go on clearing so much memory after the call has returned.
  for (const Step step : {Step::acquire, Step::release}) {
    constexpr std::size_t bytes = 1024 * MiB;
    catalogue.add(fmt::format("memory/{}/bytes:{}", step == Step::acquire ? "malloc" : "free", bytes),
                  {.about = "hipMalloc or hipFree of a gibibyte.",
                   .suite = standard_if(step == Step::acquire),
                   .child = child::mappings,
                   .feels_neighbours = true},
                  [=](Bench& bench) { large_device_memory(bench, step, bytes); });
  }
});

}  // namespace
}  // namespace hipgauge
