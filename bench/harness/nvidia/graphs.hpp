// HIP's NVIDIA headers show their graph calls only to nvcc. These are the same one-line mappings, for the host
// compiler. They are macros so that they also work with headers that do declare the calls.
#pragma once

#include <cuda_runtime.h>

// NOLINTBEGIN(cppcoreguidelines-macro-usage)
#define hipStreamBeginCapture(...) hipCUDAErrorTohipError(cudaStreamBeginCapture(__VA_ARGS__))
#define hipStreamEndCapture(...) hipCUDAErrorTohipError(cudaStreamEndCapture(__VA_ARGS__))
#define hipGraphDestroy(...) hipCUDAErrorTohipError(cudaGraphDestroy(__VA_ARGS__))
#define hipGraphInstantiate(...) hipCUDAErrorTohipError(cudaGraphInstantiate(__VA_ARGS__))
#define hipGraphUpload(...) hipCUDAErrorTohipError(cudaGraphUpload(__VA_ARGS__))
#define hipGraphLaunch(...) hipCUDAErrorTohipError(cudaGraphLaunch(__VA_ARGS__))
#define hipGraphExecUpdate(...) hipCUDAErrorTohipError(cudaGraphExecUpdate(__VA_ARGS__))
#define hipGraphExecDestroy(...) hipCUDAErrorTohipError(cudaGraphExecDestroy(__VA_ARGS__))
// NOLINTEND(cppcoreguidelines-macro-usage)
