#include "harness/runner/bench.hpp"

#include "harness/machine/emulator.hpp"
#include "harness/timing/sustain.hpp"

namespace hipgauge {
namespace {

std::optional<std::size_t> device_memory_in_use() {
  std::size_t free = 0;
  std::size_t total = 0;
  if (hipMemGetInfo(&free, &total) != hipSuccess) {
    static_cast<void>(hipGetLastError());  // or the benchmark's next launch would meet it
    return std::nullopt;
  }
  return total - free;
}

void finish_all_work() { HIP_CHECK(hipDeviceSynchronize()); }

}  // namespace

void Bench::sample(const std::function<void(Timer&)>& take_sample) {
  const std::size_t lead_in_bytes = emulator() ? 256 * KiB : 16 * MiB;
  Budget budget = budget_;
  budget.lead_in = std::min(budget.lead_in, lead_in_bytes / std::max<std::size_t>(result_.bytes, 1));
  report(budget.sustain ? sustain(budget, take_sample, {device_memory_in_use, finish_all_work})
                        : hipgauge::sample(budget, take_sample));
}

void Bench::time_on_device(hipStream_t stream, std::size_t batch, const std::function<void()>& operation) {
  if (budget_.count) {
    throw NotCounted("timed on the device");
  }
  const DeviceTimer& device_timer = device().timer();
  operation();  // a kernel's first launch loads it, which would stall behind the blocking kernel
  synchronise(stream);
  const std::function<void()> enqueue = [&] {
    for (std::size_t i = 0; i < batch; ++i) {
      operation();
    }
  };
  sample([&](Timer& timer) { timer.record(device_timer.time(stream, enqueue), batch); });
}

bool Bench::checks(const Shape& shape) const { return first_repetition_ || shape.extent() <= 256 * KiB; }

void Bench::verify_writes(View destination, const Shape& shape, const Pattern& pattern,
                          const std::function<void()>& measure) {
  set_bytes(shape.bytes());
  if (checks(shape)) {
    write(destination, shape, Pattern::poison());
  }
  measure();
  if (checks(shape)) {
    verify(destination, shape, pattern);
  }
}

void Bench::verify_copies(View destination, View source, const Shape& shape,
                          const std::function<void()>& measure) {
  if (checks(shape)) {
    write(source, shape, Pattern::varied());
  }
  verify_writes(destination, shape, Pattern::varied(), measure);
}

}  // namespace hipgauge
