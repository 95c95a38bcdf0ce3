#pragma once

#include <array>
#include <set>
#include <string_view>

#include "harness/hip/device_timer.hpp"
#include "harness/hip/scratch.hpp"
#include "harness/once.hpp"

namespace hipgauge {

enum class Priority : std::uint8_t { low, normal, high };
inline constexpr std::array priorities{Priority::low, Priority::normal, Priority::high};
std::string_view name(Priority priority);

/// AMD never gives a hardware queue back, and has room for only 8 to 24 across all processes before it must
/// take turns among them. So there, only benchmarks of low and high priority fill those pools, in a child.
constexpr bool needs_own_queues(Priority priority) { return on_amd && priority != Priority::normal; }

/// The current device's number for a level. On NVIDIA, low and normal are the same.
int priority_number(Priority priority);

/// Throws NoGpu if there is none.
int count_devices();

/// Makes the device current, and has the runtime finish starting.
void start_runtime(int index);

hipDeviceProp_t device_properties(int index);

/// A device in the state from which every warm benchmark starts, and what those benchmarks share.
class Device {
 public:
  explicit Device(int index);

  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] const hipDeviceProp_t& properties() const { return properties_; }

  /// A non-blocking stream of normal priority, for benchmarks that need just any stream.
  [[nodiscard]] hipStream_t stream() const { return stream_.get(); }

  Scratch& scratch() { return scratch_; }
  const DeviceTimer& timer();

  /// A duration as kernels count it.
  std::uint64_t ticks(Nanoseconds duration);

  /// Throws Skip unless the device has this attribute.
  void require(hipDeviceAttribute_t attribute, std::string_view feature) const;

  /// Creates, uses and destroys streams, so that the runtime has their queues at hand. Once is enough.
  void fill_queue_pool(Priority priority);
  void prepare_for_many_streams();

 private:
  std::uint64_t ticks_per_second();

  int index_;
  hipDeviceProp_t properties_;
  Stream stream_;
  Scratch scratch_;
  Once<std::uint64_t> ticks_per_second_;
  Once<DeviceTimer> timer_;
  std::set<Priority> filled_pools_;
  bool had_many_streams_ = false;
};

/// The benchmarks with many streams all start from a pool of this many, so that none depends on another.
inline constexpr std::size_t most_streams = 128;

/// Launches a kernel and waits for its stream, but not for the device.
void run_one_kernel(hipStream_t stream);

/// Idle streams that have each run a kernel, so each has its queue.
std::vector<Stream> make_used_streams(std::size_t count, unsigned flags,
                                      Priority priority = Priority::normal);

/// On AMD each of a stream's first 64 waits creates a signal, which is up to 12% of a short operation's work.
/// Whether a count falls among them would depend on how many samples came before it.
void fill_signal_pool(hipStream_t stream);

}  // namespace hipgauge
