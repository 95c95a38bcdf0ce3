// The constants and types of the calls in hip_runtime_api.h.
#pragma once

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN: the names and forms are HIP's
#define HIP_VERSION_MAJOR 6
#define HIP_VERSION_MINOR 4
#define HIP_VERSION_PATCH 0

enum hipError_t {
  hipSuccess = 0,
  hipErrorInvalidValue = 1,
  hipErrorOutOfMemory = 2,
  hipErrorInsufficientDriver = 35,
  hipErrorNoDevice = 100,
  hipErrorInvalidDevice = 101,
  hipErrorNotReady = 600,
  hipErrorPeerAccessAlreadyEnabled = 704,
  hipErrorNotSupported = 801,
  hipErrorStreamCaptureUnsupported = 900,
  hipErrorStreamCaptureInvalidated = 901,
  hipErrorUnknown = 999,
};
enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault
};
enum hipMemoryType { hipMemoryTypeHost = 1, hipMemoryTypeDevice };
enum hipPointer_attribute { HIP_POINTER_ATTRIBUTE_DEVICE_POINTER = 3 };
enum hipDeviceAttribute_t {
  hipDeviceAttributeCanUseStreamWaitValue,
  hipDeviceAttributeConcurrentManagedAccess,
  hipDeviceAttributeCooperativeLaunch,
  hipDeviceAttributeImageSupport,
  hipDeviceAttributeManagedMemory,
  hipDeviceAttributeMaxThreadsPerBlock,
  hipDeviceAttributeMemoryPoolsSupported,
  hipDeviceAttributeVirtualMemoryManagementSupported,
};
enum hipChannelFormatKind { hipChannelFormatKindUnsigned = 1 };
enum hipStreamCaptureMode { hipStreamCaptureModeGlobal };
enum hipStreamCaptureStatus {
  hipStreamCaptureStatusNone,
  hipStreamCaptureStatusActive,
  hipStreamCaptureStatusInvalidated
};
enum hipFuncAttribute { hipFuncAttributeMaxDynamicSharedMemorySize = 8 };
enum hipMemAccessFlags { hipMemAccessFlagsProtReadWrite = 3 };
enum hipMemAllocationGranularity_flags { hipMemAllocationGranularityMinimum };
enum hipGraphExecUpdateResult { hipGraphExecUpdateSuccess };
enum hipMemAllocationType { hipMemAllocationTypePinned = 1 };
enum hipMemLocationType { hipMemLocationTypeDevice = 1 };
enum hipMemPoolAttr { hipMemPoolAttrReleaseThreshold = 4 };

inline constexpr unsigned hipStreamDefault = 0, hipStreamNonBlocking = 1, hipStreamWaitValueEq = 1;
inline constexpr unsigned hipEventDefault = 0, hipEventBlockingSync = 1, hipEventDisableTiming = 2,
                          hipEventInterprocess = 4;
inline constexpr unsigned hipHostMallocDefault = 0, hipHostMallocMapped = 2, hipHostMallocWriteCombined = 4,
                          hipHostMallocCoherent = 0x40000000;
inline constexpr unsigned hipHostRegisterDefault = 0, hipArrayDefault = 0, hipMemAttachGlobal = 1,
                          hipMallocSignalMemory = 2;
inline constexpr unsigned hipIpcMemLazyEnablePeerAccess = 1;
inline constexpr int hipCpuDeviceId = -1;

using hipStream_t = struct ihipStream_t*;
using hipEvent_t = struct ihipEvent_t*;
using hipGraph_t = struct ihipGraph*;
using hipGraphExec_t = struct hipGraphExec*;
using hipGraphNode_t = struct hipGraphNode*;
using hipModule_t = struct ihipModule_t*;
using hipFunction_t = const void*;
using hipArray_t = struct hipArray*;
using hipMemPool_t = struct ihipMemPoolHandle_t*;
using hipMemGenericAllocationHandle_t = struct ihipMemGenericAllocationHandle*;
using hipDeviceptr_t = void*;
using hipHostFn_t = void (*)(void*);
using hipStreamCallback_t = void (*)(hipStream_t, hipError_t, void*);
#define hipStreamPerThread ((hipStream_t)2)
#define HIP_LAUNCH_PARAM_BUFFER_POINTER ((void*)1)
#define HIP_LAUNCH_PARAM_BUFFER_SIZE ((void*)2)
#define HIP_LAUNCH_PARAM_END ((void*)3)

struct dim3 {
  dim3() = default;
  explicit dim3(unsigned length) : x(length) {}
  unsigned x;
};
struct hipUUID {
  char bytes[16];
};
struct hipDeviceProp_t {
  char name[256];
  char gcnArchName[256];
  size_t totalGlobalMem;
  int multiProcessorCount;
  int maxThreadsPerMultiProcessor;
};
struct hipChannelFormatDesc {
  int x;
};
struct hipPitchedPtr {
  void* ptr;
  size_t pitch, xsize, ysize;
};
struct hipExtent {
  size_t width, height, depth;
};
struct hipMemcpy3DParms {
  hipPitchedPtr srcPtr, dstPtr;
  hipExtent extent;
  hipMemcpyKind kind;
};
struct hip_Memcpy2D {
  hipMemoryType srcMemoryType, dstMemoryType;
  const void* srcHost;
  void* dstHost;
  hipDeviceptr_t srcDevice, dstDevice;
  size_t srcPitch, dstPitch, WidthInBytes, Height;
};
struct hipMemLocation {
  hipMemLocationType type;
  int id;
};
struct hipMemPoolProps {
  hipMemAllocationType allocType;
  hipMemLocation location;
};
struct hipMemAllocationProp {
  hipMemAllocationType type;
  hipMemLocation location;
};
struct hipMemAccessDesc {
  hipMemLocation location;
  hipMemAccessFlags flags;
};
struct hipIpcMemHandle_t {
  int process, file;
  size_t bytes;
};
struct hipIpcEventHandle_t {
  int process;
};
struct hipPointerAttribute_t {
  void *devicePointer, *hostPointer;
};
struct hipFuncAttributes {
  int maxThreadsPerBlock;
};
struct hipKernelNodeParams {
  void* func;
  dim3 gridDim, blockDim;
  void** kernelParams;
};

inline hipPitchedPtr make_hipPitchedPtr(void* ptr, size_t pitch, size_t xsize, size_t ysize) {
  return {ptr, pitch, xsize, ysize};
}
inline hipExtent make_hipExtent(size_t width, size_t height, size_t depth) { return {width, height, depth}; }
inline hipChannelFormatDesc hipCreateChannelDesc(int x, int, int, int, hipChannelFormatKind) { return {x}; }

// NOLINTEND
