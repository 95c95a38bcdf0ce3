// Graphs that are more than a fixed chain: with branches, allocations or copies, and with a node that
// changes.
#include "harness/hip/emulator_gaps.hpp"
#include "harness/machine/emulator.hpp"
#include "harness/runner/catalogue.hpp"
#include "harness/timing/process_state.hpp"
#include "launch/graphs.hpp"
#include "launch/idle_chain.hpp"

namespace hipgauge {
namespace {

constexpr std::size_t kernel_nodes = 16;

/// A node's parameters, for the kernel that adds its argument's last byte to the counter.
class Addition {
 public:
  explicit Addition(unsigned char amount) {
    payload_.back() = amount;
    parameters_.func = const_cast<void*>(kernels::add_function());
    parameters_.gridDim = dim3(1);
    parameters_.blockDim = dim3(1);
    parameters_.kernelParams = &argument_;
  }
  Addition(const Addition&) = delete;
  Addition& operator=(const Addition&) = delete;
  ~Addition() = default;

  [[nodiscard]] const hipKernelNodeParams* parameters() const { return &parameters_; }

 private:
  std::array<unsigned char, kernels::add_argument_bytes> payload_{};
  void* argument_ = payload_.data();
  hipKernelNodeParams parameters_{};
};

Graph empty_graph() {
  Graph graph;
  HIP_CHECK(hipGraphCreate(graph.out(), 0));
  return graph;
}

using Nodes = std::vector<hipGraphNode_t>;

hipGraphNode_t add_kernel(const Graph& graph, const Nodes& after) {
  static const Addition one(1);
  hipGraphNode_t node = nullptr;
  HIP_CHECK(hipGraphAddKernelNode(&node, graph.get(), after.data(), after.size(), one.parameters()));
  return node;
}

/// Returns how many of them count their runs.
std::size_t launch_kernels(hipStream_t stream, std::size_t count, bool round_trip) {
  if (round_trip) {
    launch_idle_chain(stream, count);
    return 1;
  }
  for (std::size_t i = 0; i < count; ++i) {
    HIP_CHECK(kernels::count({.stream = stream}));
  }
  return count;
}

/// After a launch has ended, a thread of AMD's runtime still holds the executable and tidies its commands up.
/// Destroying it then may leave the work to that thread, and in ROCm 6.4 may corrupt the heap.
void let_runtime_release_launch() {
  if (on_amd) {
    emulator() ? let_emulator_catch_up() : let_other_threads_finish(true);
  }
}

void time_launches(Bench& bench, const Graph& graph, bool round_trip, std::size_t counting) {
  CountedKernel kernel;
  const GraphExec executable = instantiate(graph);
  hipStream_t stream = bench.stream();
  const auto launch = [&] {
    HIP_CHECK(hipGraphLaunch(executable.get(), stream));
    kernel.expect(counting);
  };
  round_trip ? bench.time_completion(stream, launch) : bench.time_enqueue(stream, launch, 1);
  kernel.verify();
  let_runtime_release_launch();
}

/// The runtime runs the branches on streams of its own.
Graph fan(std::size_t width) {
  Graph graph = empty_graph();
  const Nodes root{add_kernel(graph, {})};
  Nodes branches(width);
  std::generate(branches.begin(), branches.end(), [&] { return add_kernel(graph, root); });
  add_kernel(graph, branches);
  return graph;
}

void launch_fan(Bench& bench, bool round_trip) {
  bench.device().prepare_for_many_streams();
  time_launches(bench, fan(kernel_nodes - 2), round_trip, kernel_nodes);
}

void destroy_fan(Bench& bench) {
  // ROCm 6.4 crashes once two of a graph's streams share the launching stream's hardware queue, which many
  // instantiations bring about. A stream of high priority has its queue from another pool.
  Stream apart;
  if (on_amd) {
    bench.device().fill_queue_pool(Priority::high);
    apart = make_stream(hipStreamNonBlocking, priority_number(Priority::high));
  } else {
    bench.device().prepare_for_many_streams();
  }
  constexpr std::size_t width = on_amd ? 2 : kernel_nodes - 2;  // AMD's emulator stalls on more
  const Graph graph = fan(width);
  CountedKernel kernel;
  bench.sample([&, stream = on_amd ? apart.get() : bench.stream()](Timer& timer) {
    GraphExec executable = instantiate(graph);
    HIP_CHECK(hipGraphLaunch(executable.get(), stream));
    kernel.expect(width + 2);
    synchronise(stream);
    let_runtime_release_launch();
    timer.time([&] { executable.destroy(); });
  });
  kernel.verify();
}

void mixed(Bench& bench, bool round_trip) {
  constexpr std::size_t bytes = KiB;
  Scratch& scratch = bench.device().scratch();
  const DeviceView filled = scratch.device(bytes, Slot::first);
  const DeviceView copied = scratch.device(bytes, Slot::second);
  hipStream_t stream = bench.stream();
  std::size_t counting = 0;
  const Graph graph = capture(stream, [&] {
    HIP_CHECK(hipMemsetAsync(filled.data, 0x5A, bytes, stream));
    counting = launch_kernels(stream, kernel_nodes, round_trip);
    HIP_CHECK(hipMemcpyAsync(copied.data, filled.data, bytes, hipMemcpyDeviceToDevice, stream));
  });
  write(filled, Shape::linear(bytes), Pattern::poison());
  bench.verify_writes(copied, Shape::linear(bytes), Pattern::repeating(0x5A5A5A5A),
                      [&] { time_launches(bench, graph, round_trip, counting); });
  bench.set_bytes(0);
}

void allocating([[maybe_unused]] Bench& bench, [[maybe_unused]] bool round_trip) {
#if HIPGAUGE_HIP_AT_LEAST(5, 7)
  constexpr std::size_t blocks = 4;
  bench.device().require(hipDeviceAttributeMemoryPoolsSupported, "memory pools");
  require_device_memory(blocks * MiB);
  hipStream_t stream = bench.stream();
  std::size_t counting = 0;
  const Graph graph = capture(stream, [&] {
    for (std::size_t i = 0; i < blocks; ++i) {
      DeviceMemory block;
      HIP_CHECK(hipMallocAsync(block.out(), MiB, stream));
      counting += launch_kernels(stream, kernel_nodes / blocks, round_trip);
      HIP_CHECK(hipFreeAsync(block.release(), stream));
    }
  });
  time_launches(bench, graph, round_trip, counting);
  HIP_CHECK(hipDeviceGraphMemTrim(bench.device_index()));
#else
  throw Skip("allocating in a graph needs HIP 5.7");
#endif
}

void set_node_params(Bench& bench) {
  CountedKernel kernel;
  const Graph graph = empty_graph();
  Nodes last;
  for (std::size_t i = 0; i < kernel_nodes; ++i) {
    last = {add_kernel(graph, last)};
  }
  const GraphExec executable = instantiate(graph);
  const std::array<Addition, 2> alternatives{Addition(2), Addition(3)};
  bench.sample([&](Timer& timer) {
    timer.time_each(alternatives, [&](const Addition& addition) {
      HIP_CHECK(hipGraphExecKernelNodeSetParams(executable.get(), last.front(), addition.parameters()));
    });
  });
  HIP_CHECK(hipGraphLaunch(executable.get(), bench.stream()));
  kernel.expect(kernel_nodes - 1 + 3);
  kernel.verify();
}

const Registrar registrar([](Catalogue& catalogue) {
  for (const bool round_trip : {false, true}) {
    const std::string stem = round_trip ? "graph/round_trip/shape:" : "graph/enqueue/shape:";
    catalogue.add(stem + "fan",
                  {"Launching a graph of one kernel, 14 side by side, and one that waits for them all.",
                   Suite::standard, child::many_streams},
                  [=](Bench& bench) { launch_fan(bench, round_trip); });
    catalogue.add(
        stem + "alloc",
        {.about = "Launching a chain of 16 kernels in which four blocks of 1 MiB are allocated and freed.",
         .suite = standard_if(!round_trip),
         .child = child::memory_pools,
         .revision = round_trip ? 2 : 1,
         .why_not_emulable = emulator_gap::virtual_memory},
        [=](Bench& bench) { allocating(bench, round_trip); });
    catalogue.add(stem + "mixed",
                  {"Launching a chain of a fill, 16 kernels and a copy.", standard_if(!round_trip)},
                  [=](Bench& bench) { mixed(bench, round_trip); });
  }
  catalogue.add(
      "graph/destroy/shape:fan",
      {.about = "hipGraphExecDestroy of a graph with branches, after a launch has ended. It has 14 of them "
                "on NVIDIA, and 2 on AMD.",
       .child = on_amd ? child::priority_queues : child::many_streams,
       .slow_to_count = true},
      destroy_fan);
  catalogue.add("graph/set_node_params",
                {"hipGraphExecKernelNodeSetParams, with another argument for one node of 16."},
                set_node_params);
});

}  // namespace
}  // namespace hipgauge
