#pragma once

#include <string>

#include "harness/hip/device.hpp"
#include "harness/hip/pattern.hpp"
#include "harness/timing/sampling.hpp"

namespace hipgauge {

/// What one repetition came to.
struct Result {
  enum class Status : std::uint8_t { ok, failed, skipped };

  Status status = Status::ok;
  std::string message{};
  Summary summary{};
  std::size_t bytes = 0;
  /// The benchmark's own.
  RowCounters counters{};
};

/// The GPU that a process measures. It stays untouched until a benchmark asks for it.
struct Target {
  int index = 0;
  Once<Device> device{};
};

/// Calls that only queue work are timed this many at a time.
inline constexpr std::size_t enqueue_batch = 16;

/// Calls that never reach the device are timed this many at a time.
inline constexpr std::size_t query_batch = 64;

/// One repetition, as a benchmark's function sees it. The function sets up, says what to time, and verifies.
class Bench {
 public:
  Bench(Target& target, const Budget& budget, bool first_repetition)
      : target_(target), budget_(budget), first_repetition_(first_repetition) {}

  Device& device() {
    return target_.device.get([&] { return Device(target_.index); });
  }
  [[nodiscard]] int device_index() const { return target_.index; }
  [[nodiscard]] const Budget& budget() const { return budget_; }
  hipStream_t stream() { return device().stream(); }

  /// The general form: `take_sample` is called again and again, and times a part of itself.
  void sample(const std::function<void(Timer&)>& take_sample);

  template <class Operation>
  void time(Operation operation) {
    sample([&](Timer& timer) { timer.time(operation); });
  }

  template <class Operation>
  void time_batch(std::size_t size, Operation operation) {
    sample([&](Timer& timer) { timer.time_batch(size, operation); });
  }

  /// The cost of queueing work. The stream drains outside the timer.
  template <class Operation>
  void time_enqueue(hipStream_t stream, Operation operation, std::size_t batch = enqueue_batch) {
    sample([&](Timer& timer) {
      timer.time_batch(batch, operation);
      synchronise(stream);
    });
  }

  /// From the call that queues work until hipStreamSynchronize returns.
  template <class Operation>
  void time_completion(hipStream_t stream, Operation operation) {
    time([&] {
      operation();
      synchronise(stream);
    });
  }

  /// The device's time for each of `batch` operations queued back to back.
  void time_on_device(hipStream_t stream, std::size_t batch, const std::function<void()>& operation);

  /// Reports the rate at which each operation moves this many bytes.
  void set_bytes(std::size_t bytes) { result_.bytes = bytes; }

  /// Adds a counter of the benchmark's own to this repetition's row.
  void set_counter(const std::string& name, double value) { result_.counters[name] = value; }

  /// Poisons the destination, runs `measure`, and checks that it wrote the pattern there and nowhere else.
  /// Large shapes are checked in the first repetition only.
  void verify_writes(View destination, const Shape& shape, const Pattern& pattern,
                     const std::function<void()>& measure);

  /// The same for a copy, whose source is filled first.
  void verify_copies(View destination, View source, const Shape& shape, const std::function<void()>& measure);

  void report(const Summary& summary) { result_.summary = summary; }
  [[nodiscard]] const Result& result() const { return result_; }

 private:
  [[nodiscard]] bool checks(const Shape& shape) const;

  Target& target_;
  Budget budget_;
  bool first_repetition_;
  Result result_;
};

}  // namespace hipgauge
