// What the runtime's own threads burn while the program does nothing.
#include <algorithm>
#include <thread>

#include "harness/hip/counted_kernel.hpp"
#include "harness/runner/catalogue.hpp"

namespace hipgauge {
namespace {

/// Other threads' CPU time is booked by the scheduler's tick, which can be as long as 10 ms.
constexpr std::chrono::milliseconds window{20};

/// Of a core. Below this lie only timers and chance, and their ratios would be judged as changes.
constexpr double resolution = 0.05;

double cores_busy() {
  const auto start = std::chrono::steady_clock::now();
  const Nanoseconds before = process_cpu_time();
  std::this_thread::sleep_for(window);
  return (process_cpu_time() - before) / (std::chrono::steady_clock::now() - start);
}

void idle_cpu(Timer& timer, int device) {
  start_runtime(device);
  run_one_kernel(nullptr);
  CountedKernel::since_start(1).verify();
  // The median, since a runtime may rightly spin for a moment before it sleeps.
  std::array<double, 5> cores{};
  std::generate(cores.begin(), cores.end(), cores_busy);
  std::sort(cores.begin(), cores.end());
  timer.record(std::chrono::seconds(1) * std::max(quantile(cores, 0.5), resolution));
}

const Registrar registrar([](Catalogue& catalogue) {
  catalogue.add_cold(
      {"device/idle_cpu"},
      {.about = "The CPU time that a process burns for each second that it sleeps, after one "
                "kernel. The counter `idle_cpu` has it in cores. Less than 0.05 reads as 0.05.",
       .suite = Suite::quick,
       .load_counter = "idle_cpu",
       .then = child::crowd},
      idle_cpu);
});

}  // namespace
}  // namespace hipgauge
