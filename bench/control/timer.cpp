// What the harness's own timer costs.
#include <benchmark/benchmark.h>

#include "harness/runner/catalogue.hpp"

namespace hipgauge {
namespace {

void clock_read(Bench& bench) {
  bench.time_batch(query_batch, [] {
    auto time = now();
    benchmark::DoNotOptimize(time);
  });
}

const Registrar registrar([](Catalogue& catalogue) {
  catalogue.add("timer/clock_read", {"One read of the host's clock, in batches.", Suite::full}, clock_read);
  catalogue.add("timer/empty_region",
                {"A timed region with nothing in it: what each unbatched sample includes.", Suite::full},
                [](Bench& bench) { bench.time([] {}); });
});

}  // namespace
}  // namespace hipgauge
