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

inline GraphExec instantiate(const Graph& graph) {
  GraphExec executable;
  HIP_CHECK(hipGraphInstantiate(executable.out(), graph.get(), nullptr, nullptr, 0));
  return executable;
}

}  // namespace hipgauge
