// What the graph benchmarks share.
#pragma once

#include "harness/hip/counted_kernel.hpp"
#include "harness/hip/handles.hpp"

namespace hipgauge {

template <class Enqueue>
Graph capture(hipStream_t stream, Enqueue enqueue) {
  Graph graph;
  HIP_CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  try {
    enqueue();
  } catch (...) {
    // Or the stream would stay in capture for the benchmarks that follow.
    check_later(hipStreamEndCapture(stream, graph.out()), "hipStreamEndCapture");
    throw;
  }
  HIP_CHECK(hipStreamEndCapture(stream, graph.out()));
  return graph;
}

inline Graph capture_chain(hipStream_t stream, std::size_t nodes, unsigned blocks = 1) {
  return capture(stream, [&] {
    for (std::size_t i = 0; i < nodes; ++i) {
      HIP_CHECK(kernels::count({.stream = stream, .blocks = blocks}));
    }
  });
}

inline GraphExec instantiate(const Graph& graph) {
  GraphExec executable;
  HIP_CHECK(hipGraphInstantiate(executable.out(), graph.get(), nullptr, nullptr, 0));
  return executable;
}

}  // namespace hipgauge
