// Launching by address, modules and graphs.
#include <utility>

#include "runtime.hpp"

using sim::call;
using sim::releasing_call;
using sim::require;

struct ihipModule_t {
  hipFunction_t only_function;
};

struct hipGraphNode {
  size_t position;
};

/// Its nodes run in the order in which they were added, which is one that their dependencies allow.
struct ihipGraph {
  std::vector<sim::Work> nodes;
  std::deque<hipGraphNode> handles{};
};

struct hipGraphExec {
  std::vector<sim::Work> nodes;
};

namespace {

/// Whether each capture in progress is still valid.
std::map<hipStream_t, bool> captures;

sim::Work work_of(const void* function, void** arguments) {
  return static_cast<const sim::Kernel*>(function)->bind(arguments);
}

hipError_t launch(const char* name, const void* function, void** arguments, hipStream_t stream) {
  return call(name, [&] { sim::launch(stream, work_of(function, arguments)); });
}

}  // namespace

void sim::forbid_captures() {
  for (auto& [stream, valid] : captures) {
    valid = false;
  }
  require(captures.empty(), hipErrorStreamCaptureUnsupported);
}

hipError_t hipLaunchKernel(const void* function, dim3 /*grid*/, dim3 /*block*/, void** arguments,
                           size_t /*shared*/, hipStream_t stream) {
  return launch(__func__, function, arguments, stream);
}

hipError_t hipLaunchCooperativeKernel(const void* function, dim3 /*grid*/, dim3 /*block*/, void** arguments,
                                      unsigned /*shared*/, hipStream_t stream) {
  return launch(__func__, function, arguments, stream);
}

hipError_t hipExtLaunchKernel(const void* function, dim3 /*grid*/, dim3 /*block*/, void** arguments,
                              size_t /*shared*/, hipStream_t stream, hipEvent_t /*start*/,
                              hipEvent_t /*stop*/, int /*flags*/) {
  return launch(__func__, function, arguments, stream);
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return call(__func__, [&] { *module = sim::create<ihipModule_t>("module", {image}); });
}

hipError_t hipModuleUnload(hipModule_t module) {
  return releasing_call(__func__, [&] { sim::destroy(module, "module"); });
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* /*name*/) {
  return call(__func__, [&] { *function = module->only_function; });
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned /*grid_x*/, unsigned /*grid_y*/,
                                 unsigned /*grid_z*/, unsigned /*block_x*/, unsigned /*block_y*/,
                                 unsigned /*block_z*/, unsigned /*shared*/, hipStream_t stream,
                                 void** arguments, void** /*extra*/) {
  return launch(__func__, function, arguments, stream);
}

hipError_t hipExtModuleLaunchKernel(hipFunction_t function, uint32_t /*global_x*/, uint32_t /*global_y*/,
                                    uint32_t /*global_z*/, uint32_t /*local_x*/, uint32_t /*local_y*/,
                                    uint32_t /*local_z*/, size_t /*shared*/, hipStream_t stream,
                                    void** arguments, void** extra, hipEvent_t /*start*/, hipEvent_t /*stop*/,
                                    uint32_t /*flags*/) {
  // The buffer's address follows its marker, and the kernels here have one argument.
  return launch(__func__, function, extra != nullptr ? extra + 1 : arguments, stream);
}

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* /*function*/) {
  return call(__func__, [&] { *attributes = {1024}; });
}

hipError_t hipFuncSetAttribute(const void* function, hipFuncAttribute /*attribute*/, int value) {
  return call(__func__, [&] { require(function != nullptr && value >= 0); });
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                        size_t /*shared*/) {
  return call(__func__, [&] {
    require(function != nullptr && threads > 0);
    *blocks = 1024 / threads;
  });
}

hipError_t hipGraphCreate(hipGraph_t* graph, unsigned /*flags*/) {
  return call(__func__, [&] { *graph = sim::create<ihipGraph>("graph"); });
}

hipError_t hipGraphAddKernelNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* /*after*/,
                                 size_t /*count*/, const hipKernelNodeParams* parameters) {
  return call(__func__, [&] {
    *node = &graph->handles.emplace_back(hipGraphNode{graph->nodes.size()});
    graph->nodes.push_back(work_of(parameters->func, parameters->kernelParams));
  });
}

hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                           const hipKernelNodeParams* parameters) {
  return call(__func__, [&] {
    require(node != nullptr && node->position < executable->nodes.size());
    executable->nodes[node->position] = work_of(parameters->func, parameters->kernelParams);
  });
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode /*mode*/) {
  return call(__func__, [&] {
    sim::queue(stream).captured.emplace();
    captures[stream] = true;
  });
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  return releasing_call(__func__, [&] {
    auto captured = std::exchange(sim::queue(stream).captured, std::nullopt);
    require(captured.has_value());
    require(captures.extract(stream).mapped(), hipErrorStreamCaptureInvalidated);
    *graph = sim::create<ihipGraph>("graph", {std::move(*captured)});
  });
}

hipError_t hipGraphClone(hipGraph_t* clone, hipGraph_t graph) {
  return call(__func__, [&] { *clone = sim::create<ihipGraph>("graph", {graph->nodes}); });
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  return releasing_call(__func__, [&] { sim::destroy(graph, "graph"); });
}

hipError_t hipGraphInstantiate(hipGraphExec_t* executable, hipGraph_t graph, hipGraphNode_t* /*refused*/,
                               char* /*log*/, size_t /*log_size*/) {
  return call(__func__, [&] {
    sim::spend(sim::kernel_time * graph->nodes.size());
    *executable = sim::create<hipGraphExec>("executable graph", {graph->nodes});
  });
}

hipError_t hipGraphExecDestroy(hipGraphExec_t executable) {
  return releasing_call(__func__, [&] { sim::destroy(executable, "executable graph"); });
}

hipError_t hipGraphUpload(hipGraphExec_t /*executable*/, hipStream_t stream) {
  return call(__func__, [&] { sim::submit(stream, {}); });
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
  return call(__func__, [&] {
    for (const sim::Work& node : executable->nodes) {
      sim::submit(stream, node);
    }
  });
}

hipError_t hipGraphExecUpdate(hipGraphExec_t executable, hipGraph_t graph, hipGraphNode_t* /*refused*/,
                              hipGraphExecUpdateResult* result) {
  return call(__func__, [&] {
    require(executable->nodes.size() == graph->nodes.size());
    sim::spend(sim::kernel_time * graph->nodes.size());
    executable->nodes = graph->nodes;
    *result = hipGraphExecUpdateSuccess;
  });
}
