// The life of a graph that is a chain of kernels.
#include "harness/runner/catalogue.hpp"
#include "launch/graphs.hpp"
#include "launch/idle_chain.hpp"

namespace hipgauge {
namespace {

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
  const Graph graph = capture(chain.stream, [&] { launch_idle_chain(chain.stream, chain.nodes); });
  const GraphExec idle = instantiate(graph);
  bench.time_completion(chain.stream, [&] {
    HIP_CHECK(hipGraphLaunch(idle.get(), chain.stream));
    chain.kernel.expect(1);
  });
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

void time_clone(Bench& bench, Chain& chain) {
  Graph clone;
  bench.sample([&](Timer& timer) {
    clone = {};
    timer.time([&] { HIP_CHECK(hipGraphClone(clone.out(), chain.graph.get())); });
  });
  chain.executable = instantiate(clone);
}

void time_first_launch(Bench& bench, Chain& chain) {
  bench.sample([&](Timer& timer) {
    chain.executable = {};
    chain.executable = instantiate(chain.graph);
    timer.time([&] { chain.launch(); });
    synchronise(chain.stream);
  });
}

void time_destroy(Bench& bench, Chain& chain) {
  bench.sample([&](Timer& timer) {
    chain.launch();
    synchronise(chain.stream);
    timer.time([&] {
      chain.executable.destroy();
      chain.graph.destroy();
    });
    chain.graph = capture_chain(chain.stream, chain.nodes);
    chain.executable = instantiate(chain.graph);
  });
}

/// Frameworks try a capture, and fall back when the code in it turns out to wait for the device.
void invalidated_capture(Bench& bench) {
  CountedKernel none_ran;
  bench.sample([&](Timer& timer) {
    const Stream stream = make_stream();  // ROCm 6 leaves a stream unfit for another capture
    hipError_t ended = hipSuccess;
    Graph graph;
    timer.time([&] {
      HIP_CHECK(hipStreamBeginCapture(stream.get(), hipStreamCaptureModeGlobal));
      check_later(kernels::count({.stream = stream.get()}), "kernels::count");
      static_cast<void>(hipDeviceSynchronize());
      ended = hipStreamEndCapture(stream.get(), graph.out());
      static_cast<void>(hipGetLastError());
    });
    if (ended == hipSuccess) {
      throw Skip("this runtime does not invalidate a capture that waits for the device");
    }
    if (ended != hipErrorStreamCaptureInvalidated) {
      check(ended, "hipStreamEndCapture");
    }
  });
  none_ran.verify();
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
    Step{"clone", "hipGraphClone.", time_clone},
    Step{"first_launch", "hipGraphLaunch alone, of a new executable graph.", time_first_launch},
    Step{"destroy", "hipGraphExecDestroy and hipGraphDestroy, after a launch has ended.", time_destroy},
};

Suite suite_of(const Step& step, std::size_t nodes) {
  if (nodes == 16) {
    return step.time == time_round_trip ? Suite::quick : standard_if(step.time != time_clone);
  }
  if (step.time == time_enqueue) {
    return Suite::standard;
  }
  return standard_if(nodes == 128 && (step.time == time_instantiate || step.time == time_round_trip));
}

const Registrar registrar([](Catalogue& catalogue) {
  for (const Step& step : steps) {
    for (const std::size_t nodes : {1, 16, 128, 512}) {
      const bool visits_each_node = step.time != time_enqueue && step.time != time_round_trip;
      catalogue.add(fmt::format("graph/{}/nodes:{}", step.name, nodes),
                    {.about = step.about,
                     .suite = suite_of(step, nodes),
                     .revision = step.time == time_round_trip && nodes > 1 ? 2 : 1,
                     .slow_to_count = visits_each_node && nodes > (step.time == time_instantiate ? 1 : 16)},
                    [=](Bench& bench) {
                      Chain chain(bench, nodes);
                      step.time(bench, chain);
                      chain.launch();
                      chain.kernel.verify();
                    });
    }
  }
  catalogue.add("graph/capture/invalidated",
                {"Capturing one kernel and a hipDeviceSynchronize, which is not allowed, until "
                 "hipStreamEndCapture has refused."},
                invalidated_capture);
});

}  // namespace
}  // namespace hipgauge
