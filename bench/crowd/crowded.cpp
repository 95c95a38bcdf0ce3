// Calls in a process that has thousands of objects alive, as real programs have. A cost that grows with their
// number shows only here.
#include <algorithm>

#include "harness/hip/counted_kernel.hpp"
#include "harness/hip/emulator_gaps.hpp"
#include "harness/machine/emulator.hpp"
#include "harness/runner/catalogue.hpp"
#include "launch/graphs.hpp"
#include "module/loaded_kernel.hpp"

namespace hipgauge {
namespace {

constexpr std::size_t block_bytes = 4 * KiB;

template <class Make>
auto many(std::size_t count, Make make) {
  std::vector<decltype(make())> objects(count);
  std::generate(objects.begin(), objects.end(), make);
  return objects;
}

/// With a few holes, so that the next small allocation never needs a new slab.
template <class Allocate>
auto allocations(std::size_t count, Allocate allocate) {
  constexpr std::ptrdiff_t holes = 8;
  auto blocks = many(count + holes, allocate);
  const auto first_hole = blocks.begin() + std::ssize(blocks) / 4;
  blocks.erase(first_hole, first_hole + holes);
  return blocks;
}

bool has_pools(const Device& device) {
  int supported = 0;
  HIP_CHECK(hipDeviceGetAttribute(&supported, hipDeviceAttributeMemoryPoolsSupported, device.index()));
  return supported != 0 && (!emulator() || emulator_gap::memory_pools().empty());
}

double free_device_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  HIP_CHECK(hipMemGetInfo(&free, &total));
  return static_cast<double>(free);
}

/// All of it is there for every benchmark, so that none depends on which others run.
class Crowd {
 public:
  explicit Crowd(Device& device) {
    require_device_memory(64 * MiB);
    on_device_ = allocations(4096, [] { return allocate_device(block_bytes); });
    pinned_ = allocations(512, [] { return allocate_pinned(block_bytes); });
    events_ = many(2048, [] { return make_event(); });
    modules_ = many(256, [] {
      LoadedKernel kernel;
      kernel.load();
      return std::move(kernel.module);
    });
    from_pool_ = many(has_pools(device) ? 2048 : 0, [&] {
      DeviceMemory block;
      HIP_CHECK(hipMallocAsync(block.out(), 256, device.stream()));
      return block;
    });
    add_graphs(device.stream());
  }

  /// From the middle, which a search reaches late from either end.
  [[nodiscard]] DeviceView device_block(std::size_t index = 0) const {
    return {static_cast<std::byte*>(on_device_.at(on_device_.size() / 2 + index).get())};
  }
  [[nodiscard]] HostView pinned_block() const {
    return {static_cast<std::byte*>(pinned_.at(pinned_.size() / 2).get())};
  }

  [[nodiscard]] double device_bytes_for_each_graph() const { return device_bytes_for_each_graph_; }

 private:
  void add_graphs(hipStream_t stream) {
    constexpr std::size_t count = 64;
    // Drivers take memory 2 MiB at a time, so less than two such steps in all says nothing.
    constexpr double resolution = 4.0 * MiB / count;
    const Graph graph = capture_chain(stream, 16);
    const GraphExec first = instantiate(graph);  // pays for what all of them share
    HIP_CHECK(hipDeviceSynchronize());
    const double before = free_device_bytes();
    graphs_ = many(count, [&] { return instantiate(graph); });
    device_bytes_for_each_graph_ = std::max((before - free_device_bytes()) / count, resolution);
  }

  std::vector<DeviceMemory> on_device_;
  std::vector<PinnedMemory> pinned_;
  std::vector<Event> events_;
  std::vector<Module> modules_;
  std::vector<DeviceMemory> from_pool_;
  std::vector<GraphExec> graphs_;
  double device_bytes_for_each_graph_ = 0;
};

const Crowd& crowd(Bench& bench) {
  static Once<Crowd> once;
  return once.get([&] { return Crowd(bench.device()); });
}

/// Runs another benchmark's function. It is looked up late, since files register in no fixed order.
void run_in_crowd(Bench& bench, std::string_view original) {
  crowd(bench);
  const auto& entries = Catalogue::global().entries();
  const auto found = std::ranges::find(entries, original, &Entry::name);
  if (found == entries.end()) {
    throw Failure(fmt::format("there is no benchmark {}", original));
  }
  found->body(bench);
}

void pointer_attributes(Bench& bench) {
  const std::byte* inside = crowd(bench).device_block().data + KiB;
  hipPointerAttribute_t attributes{};
  bench.time_batch(query_batch, [&] { HIP_CHECK(hipPointerGetAttributes(&attributes, inside)); });
  if (attributes.devicePointer != inside) {
    throw Failure("wrong data: hipPointerGetAttributes describes other memory");
  }
}

void small_copy(Bench& bench, View from, hipMemcpyKind kind) {
  const DeviceView to = crowd(bench).device_block(1);
  constexpr std::size_t bytes = 8;
  bench.verify_copies(to, from, Shape::linear(bytes), [&] {
    bench.time_enqueue(bench.stream(), [&, source = address(from), stream = bench.stream()] {
      HIP_CHECK(hipMemcpyAsync(to.data, source, bytes, kind, stream));
    });
  });
}

void instantiate_one_more(Bench& bench) {
  run_in_crowd(bench, "graph/instantiate/nodes:1");
  // Counting processes run side by side, and each would see the others' memory.
  if (!bench.budget().count) {
    bench.set_counter("held_device_bytes", crowd(bench).device_bytes_for_each_graph());
  }
}

struct Repeat {
  std::string_view original;
  Suite suite = Suite::standard;
  bool slow_to_count = false;
  emulator_gap::Gap gap = nullptr;
};

constexpr std::array repeats{
    Repeat{"device/sync/launches:1"},
    Repeat{.original = "event/contended/host_threads:4", .gap = emulator_gap::other_threads},
    Repeat{"event/create"},
    Repeat{"event/destroy"},
    Repeat{"event/record"},
    Repeat{"graph/enqueue/nodes:16"},
    Repeat{"launch/enqueue/call:launch_kernel", Suite::quick},
    Repeat{"launch/enqueue/call:module"},
    Repeat{"launch/round_trip", Suite::quick},
    Repeat{"memcpy/d2h/pageable/sync/complete/bytes:1"},
    Repeat{"memory/malloc/bytes:4096", Suite::quick},
    Repeat{"memory/free/bytes:4096", Suite::quick},
    Repeat{"memory/host_malloc/bytes:4096", Suite::full},
    Repeat{"memory/host_free/bytes:4096"},
    Repeat{.original = "memory/malloc_async/bytes:256", .gap = emulator_gap::memory_pools},
    Repeat{.original = "memory/free_async/bytes:256", .gap = emulator_gap::memory_pools},
    Repeat{"memory/memset/async/enqueue/bytes:4096"},
    Repeat{"memory/pointer_attribute/memory:pageable"},
    Repeat{.original = "module/load", .slow_to_count = true},
    Repeat{"module/unload"},
    Repeat{"stream/create/plain", Suite::full},
};

const Registrar registrar([](Catalogue& catalogue) {
  constexpr std::string_view about =
      "As the benchmark of this name without `crowded`, while 4,096 device allocations, 512 pinned ones, "
      "2,048 blocks of a pool, 2,048 events, 256 modules and 64 executable graphs are alive.";
  for (const Repeat& repeat : repeats) {
    std::string name(repeat.original);
    catalogue.add(name.insert(name.find('/'), "/crowded"),
                  {.about = about,
                   .suite = repeat.suite,
                   .child = child::crowd,
                   .slow_to_count = repeat.slow_to_count,
                   .why_not_emulable = repeat.gap},
                  [&repeat](Bench& bench) { run_in_crowd(bench, repeat.original); });
  }
  catalogue.add("memory/crowded/pointer_attributes/memory:device", {about, Suite::quick, child::crowd},
                pointer_attributes);
  catalogue.add("memcpy/crowded/h2d/pinned/async/enqueue/bytes:8", {about, Suite::quick, child::crowd},
                [](Bench& bench) { small_copy(bench, crowd(bench).pinned_block(), hipMemcpyHostToDevice); });
  catalogue.add(
      "memcpy/crowded/d2d/device/async/enqueue/bytes:8", {about, Suite::standard, child::crowd},
      [](Bench& bench) { small_copy(bench, crowd(bench).device_block(), hipMemcpyDeviceToDevice); });
  catalogue.add(
      "graph/crowded/instantiate/nodes:1",
      {.about = "hipGraphInstantiate among the same live objects. The counter `held_device_bytes` is "
                "the device memory that each of their graphs holds. Less than 64 KiB reads as that.",
       .child = child::crowd},
      instantiate_one_more);
});

}  // namespace
}  // namespace hipgauge
