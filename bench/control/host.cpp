// Controls for the host. They time no runtime call, so they show the state of the machine.
#include <benchmark/benchmark.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "harness/runner/catalogue.hpp"

namespace hipgauge {
namespace {

/// Follows the core's clock, and little else.
void cpu_chain(Bench& bench) {
  std::uint64_t value = 1;
  bench.time([&] {
    std::uint64_t chain = value;
    for (int i = 0; i < 4096; ++i) {
      chain = chain * chain + 1;
    }
    benchmark::DoNotOptimize(value = chain);
  });
}

/// Branchy code like a runtime's, which a busy sibling thread slows.
void cpu_mixed(Bench& bench) {
  bench.time([] {
    for (int i = 0; i < 64; ++i) {
      const std::size_t bytes = 64 + 16 * static_cast<std::size_t>(i);
      const std::unique_ptr<char, decltype(&std::free)> text(static_cast<char*>(std::malloc(bytes)),
                                                             std::free);
      if (text) {
        int length = std::snprintf(text.get(), bytes, "%d %s %.3f", i, "control", 0.37 * i);
        benchmark::DoNotOptimize(length);
        benchmark::ClobberMemory();
      }
    }
  });
}

void system_call(Bench& bench) {
  bench.time_batch(query_batch, [] { syscall(SYS_getppid); });
}

/// The staging copy that a pageable transfer needs.
void host_memcpy(Bench& bench) {
  constexpr std::size_t bytes = 16 * MiB;
  static const HostBuffer from(Memory::pageable, bytes + Scratch::slack);
  static const HostBuffer to(Memory::pageable, bytes + Scratch::slack);
  bench.verify_copies(to.view(), from.view(), Shape::linear(bytes), [&] {
    bench.time([] {
      std::memcpy(to.view().data, from.view().data, bytes);
      benchmark::ClobberMemory();
    });
  });
}

const Registrar registrar([](Catalogue& catalogue) {
  catalogue.add("control/cpu_chain", {"A chain of 4096 dependent multiplications.", Suite::quick}, cpu_chain);
  catalogue.add("control/cpu_mixed", {"64 rounds of malloc, snprintf and free.", Suite::quick}, cpu_mixed);
  catalogue.add("control/syscall", {"getppid, in batches.", Suite::quick}, system_call);
  catalogue.add("control/host_memcpy", {"memcpy of 16 MiB of pageable memory.", Suite::quick}, host_memcpy);
});

}  // namespace
}  // namespace hipgauge
