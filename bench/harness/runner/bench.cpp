#include "harness/runner/bench.hpp"

namespace hipgauge {

void Bench::time_on_device(hipStream_t stream, std::size_t batch, const std::function<void()>& operation) {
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
