// On NVIDIA some HIP calls are inline calls of the driver library. Linking that library would make the
// loader fail on a machine with no driver, before any clear message. These definitions find it at run time.
#include <cuda.h>
#include <dlfcn.h>

namespace {

void* driver_function(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  return library != nullptr ? dlsym(library, name) : nullptr;
}

}  // namespace

// cuda.h renames most functions to a versioned symbol, so the name is expanded before it is quoted.
#define QUOTE(name) #name
#define FORWARD(name, parameters, arguments)                                                     \
  CUresult name parameters {                                                                     \
    static auto* const real = reinterpret_cast<decltype(&(name))>(driver_function(QUOTE(name))); \
    return real != nullptr ? real arguments : CUDA_ERROR_NOT_FOUND;                              \
  }

FORWARD(cuDeviceGetAttribute, (int* value, CUdevice_attribute attribute, CUdevice device),
        (value, attribute, device))
FORWARD(cuMemcpyHtoD, (CUdeviceptr to, const void* from, size_t n), (to, from, n))
FORWARD(cuMemcpyDtoH, (void* to, CUdeviceptr from, size_t n), (to, from, n))
FORWARD(cuMemcpyDtoD, (CUdeviceptr to, CUdeviceptr from, size_t n), (to, from, n))
FORWARD(cuMemcpyHtoDAsync, (CUdeviceptr to, const void* from, size_t n, CUstream s), (to, from, n, s))
FORWARD(cuMemcpyDtoHAsync, (void* to, CUdeviceptr from, size_t n, CUstream s), (to, from, n, s))
FORWARD(cuMemcpyDtoDAsync, (CUdeviceptr to, CUdeviceptr from, size_t n, CUstream s), (to, from, n, s))
FORWARD(cuMemcpy2D, (const CUDA_MEMCPY2D* copy), (copy))
FORWARD(cuMemcpy2DAsync, (const CUDA_MEMCPY2D* copy, CUstream s), (copy, s))
FORWARD(cuMemsetD8, (CUdeviceptr to, unsigned char value, size_t n), (to, value, n))
FORWARD(cuMemsetD16, (CUdeviceptr to, unsigned short value, size_t n), (to, value, n))
FORWARD(cuMemsetD32, (CUdeviceptr to, unsigned value, size_t n), (to, value, n))
FORWARD(cuMemsetD8Async, (CUdeviceptr to, unsigned char value, size_t n, CUstream s), (to, value, n, s))
FORWARD(cuMemsetD16Async, (CUdeviceptr to, unsigned short value, size_t n, CUstream s), (to, value, n, s))
FORWARD(cuMemsetD32Async, (CUdeviceptr to, unsigned value, size_t n, CUstream s), (to, value, n, s))
FORWARD(cuStreamWaitValue32, (CUstream s, CUdeviceptr at, cuuint32_t value, unsigned flags),
        (s, at, value, flags))
FORWARD(cuStreamWriteValue32, (CUstream s, CUdeviceptr at, cuuint32_t value, unsigned flags),
        (s, at, value, flags))
FORWARD(cuMemGetAllocationGranularity,
        (size_t * granularity, const CUmemAllocationProp* properties,
         CUmemAllocationGranularity_flags option),
        (granularity, properties, option))
FORWARD(cuMemAddressReserve,
        (CUdeviceptr * at, size_t n, size_t alignment, CUdeviceptr wanted, unsigned long long flags),
        (at, n, alignment, wanted, flags))
FORWARD(cuMemAddressFree, (CUdeviceptr at, size_t n), (at, n))
FORWARD(cuMemCreate,
        (CUmemGenericAllocationHandle * memory, size_t n, const CUmemAllocationProp* properties,
         unsigned long long flags),
        (memory, n, properties, flags))
FORWARD(cuMemRelease, (CUmemGenericAllocationHandle memory), (memory))
FORWARD(cuMemMap,
        (CUdeviceptr at, size_t n, size_t offset, CUmemGenericAllocationHandle memory,
         unsigned long long flags),
        (at, n, offset, memory, flags))
FORWARD(cuMemSetAccess, (CUdeviceptr at, size_t n, const CUmemAccessDesc* access, size_t count),
        (at, n, access, count))
FORWARD(cuMemUnmap, (CUdeviceptr at, size_t n), (at, n))
FORWARD(cuPointerGetAttribute, (void* value, CUpointer_attribute attribute, CUdeviceptr at),
        (value, attribute, at))
FORWARD(cuMemGetAddressRange, (CUdeviceptr * start, size_t* n, CUdeviceptr at), (start, n, at))
FORWARD(cuModuleLoadData, (CUmodule * module, const void* image), (module, image))
FORWARD(cuModuleUnload, (CUmodule module), (module))
FORWARD(cuModuleGetFunction, (CUfunction * function, CUmodule module, const char* name),
        (function, module, name))
FORWARD(cuLaunchKernel,
        (CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
         unsigned shared, CUstream s, void** parameters, void** extra),
        (f, gx, gy, gz, bx, by, bz, shared, s, parameters, extra))
