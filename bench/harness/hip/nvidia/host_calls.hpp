// HIP's NVIDIA headers show these calls only to nvcc. Here they are mapped to CUDA for the host
// compiler. They are macros so that they also work with headers that do declare the calls.
#pragma once

#include <cuda_runtime.h>  // make_hipExtent and its kin need it
#include <hip/hip_runtime_api.h>

#define hipStreamBeginCapture(...) hipCUDAErrorTohipError(cudaStreamBeginCapture(__VA_ARGS__))
#define hipStreamEndCapture(...) hipCUDAErrorTohipError(cudaStreamEndCapture(__VA_ARGS__))
#define hipStreamIsCapturing(...) hipCUDAErrorTohipError(cudaStreamIsCapturing(__VA_ARGS__))
#define hipGraphCreate(...) hipCUDAErrorTohipError(cudaGraphCreate(__VA_ARGS__))
#define hipGraphAddKernelNode(...) hipCUDAErrorTohipError(cudaGraphAddKernelNode(__VA_ARGS__))
#define hipGraphExecKernelNodeSetParams(...) \
  hipCUDAErrorTohipError(cudaGraphExecKernelNodeSetParams(__VA_ARGS__))
#define hipDeviceGraphMemTrim(...) hipCUDAErrorTohipError(cudaDeviceGraphMemTrim(__VA_ARGS__))
#define hipGraphClone(...) hipCUDAErrorTohipError(cudaGraphClone(__VA_ARGS__))
#define hipGraphDestroy(...) hipCUDAErrorTohipError(cudaGraphDestroy(__VA_ARGS__))
#define hipGraphInstantiate(executable, graph, ...) \
  hipCUDAErrorTohipError(cudaGraphInstantiateWithFlags(executable, graph, 0))
#define hipGraphUpload(...) hipCUDAErrorTohipError(cudaGraphUpload(__VA_ARGS__))
#define hipGraphLaunch(...) hipCUDAErrorTohipError(cudaGraphLaunch(__VA_ARGS__))
#define hipGraphExecUpdate(...) ::hipgauge::update_cuda_graph(__VA_ARGS__)
#define hipGraphExecDestroy(...) hipCUDAErrorTohipError(cudaGraphExecDestroy(__VA_ARGS__))
#define hipLaunchHostFunc(...) hipCUDAErrorTohipError(cudaLaunchHostFunc(__VA_ARGS__))
#define hipStreamWriteValue32(stream, word, value, flags) \
  hipCUResultTohipError(cuStreamWriteValue32(stream, reinterpret_cast<CUdeviceptr>(word), value, flags))
#define hipStreamWaitValue32(stream, word, value, flags, mask) \
  hipCUResultTohipError(cuStreamWaitValue32(stream, reinterpret_cast<CUdeviceptr>(word), value, flags))

namespace hipgauge {

inline hipError_t update_cuda_graph(hipGraphExec_t executable, hipGraph_t graph, hipGraphNode_t* refused,
                                    hipGraphExecUpdateResult* result) {
  cudaGraphExecUpdateResultInfo info{};
  const cudaError_t status = cudaGraphExecUpdate(executable, graph, &info);
  *refused = info.errorNode;
  *result = info.result;
  return hipCUDAErrorTohipError(status);
}

}  // namespace hipgauge
