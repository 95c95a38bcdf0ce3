// The life of a graph that is a chain of kernels.
#include "harness/runner/catalogue.hpp"
#include "launch/graphs.hpp"

namespace hipgauge {
namespace {

Graph capture_chain(hipStream_t stream, std::size_t nodes, unsigned blocks = 1) {
  return capture(stream, [&] {
    for (std::size_t i = 0; i < nodes; ++i) {
      HIP_CHECK(kernels::count({.stream = stream, .blocks = blocks}));
    }
  });
}

/// What each step starts from. After the step, the graph as the step left it must run every node.
struct Chain {
  Chain(Bench& bench, std::size_t count) : stream(bench.stream()), nodes(count) {}

  void launch() {
    HIP_CHECK(hipGraphLaunch(executable.get(), stream));
    kernel.expect(nodes);
  }

  hipStream_t stream;
  std::size_t nodes;
  CountedKernel kernel;
  Graph graph = capture_chain(stream, nodes);
  GraphExec executable = instantiate(graph);
};

void time_capture(Bench& bench, Chain& chain) {
  bench.sample([&](Timer& timer) {
    chain.graph = {};
    timer.time([&] { chain.graph = capture_chain(chain.stream, chain.nodes); });
  });
  chain.executable = instantiate(chain.graph);
}

void time_instantiate(Bench& bench, Chain& chain) {
  bench.sample([&](Timer& timer) {
    chain.executable = {};
    timer.time([&] { chain.executable = instantiate(chain.graph); });
  });
}

void time_upload([[maybe_unused]] Bench& bench, [[maybe_unused]] Chain& chain) {
#if HIPGAUGE_HIP_AT_LEAST(5, 5)
  bench.sample([&](Timer& timer) {
    chain.executable = {};
    chain.executable = instantiate(chain.graph);
    timer.time([&] {
      HIP_CHECK(hipGraphUpload(chain.executable.get(), chain.stream));
      synchronise(chain.stream);
    });
  });
#else
  throw Skip("hipGraphUpload needs HIP 5.5");
#endif
}

void time_enqueue(Bench& bench, Chain& chain) {
  bench.time_enqueue(
      chain.stream, [&] { chain.launch(); }, chain.nodes == 1 ? enqueue_batch : 1);
}

void time_round_trip(Bench& bench, Chain& chain) {
  bench.time_completion(chain.stream, [&] { chain.launch(); });
}

void time_update(Bench& bench, Chain& chain) {
  const Graph wider = capture_chain(chain.stream, chain.nodes, 2);
  const std::array alternatives{wider.get(), chain.graph.get()};
  bench.sample([&](Timer& timer) {
    timer.time_each(alternatives, [&](hipGraph_t graph) {
      hipGraphNode_t refused = nullptr;
      hipGraphExecUpdateResult result{};
      HIP_CHECK(hipGraphExecUpdate(chain.executable.get(), graph, &refused, &result));
    });
  });
}

struct Step {
  std::string_view name;
  std::string_view about;
  void (*time)(Bench&, Chain&);
};

constexpr std::array steps{
    Step{"capture", "Capturing a chain of this many kernels from a stream.", time_capture},
    Step{"instantiate", "hipGraphInstantiate.", time_instantiate},
    Step{"upload",
         "hipGraphUpload of a new executable graph, and hipStreamSynchronize. ROCm uploads nothing here, up "
         "to HIP 7.15 at least.",
         time_upload},
    Step{"enqueue", "hipGraphLaunch alone.", time_enqueue},
    Step{"round_trip", "hipGraphLaunch and hipStreamSynchronize.", time_round_trip},
    Step{"update", "hipGraphExecUpdate to a graph in which every node's grid differs.", time_update},
};

Suite suite_of(const Step& step, std::size_t nodes) {
  const bool launches = step.time == time_enqueue || step.time == time_round_trip;
  if (step.time == time_round_trip && nodes == 16) {
    return Suite::quick;
  }
  return standard_if(step.time == time_enqueue || nodes == 16 || nodes == 128 || (launches && nodes == 1));
}

const Registrar registrar([](Catalogue& catalogue) {
  for (const Step& step : steps) {
    for (const std::size_t nodes : {1, 16, 128, 512}) {
      const bool visits_each_node = step.time != time_enqueue && step.time != time_round_trip;
      catalogue.add(fmt::format("graph/{}/nodes:{}", step.name, nodes),
                    {.about = step.about,
                     .suite = suite_of(step, nodes),
                     .slow_to_count = visits_each_node && nodes > 16,
                     .feels_neighbours = step.time == time_round_trip && nodes > 1},
                    [=](Bench& bench) {
                      Chain chain(bench, nodes);
                      step.time(bench, chain);
                      chain.launch();
                      chain.kernel.verify();
                    });
    }
  }
});

}  // namespace
}  // namespace hipgauge
