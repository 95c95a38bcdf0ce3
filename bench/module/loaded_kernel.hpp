#pragma once

#include "harness/hip/handles.hpp"
#include "kernels/kernels.hpp"

namespace hipgauge {

/// The counting kernel, from a code object that is loaded at run time.
struct LoadedKernel {
  /// A runtime that loads lazily does its work when the function is asked for.
  void load(const void* image = kernels::module_image()) {
    HIP_CHECK(hipModuleLoadData(module.out(), image));
    HIP_CHECK(hipModuleGetFunction(&function, module.get(), kernels::module_kernel));
  }

  void launch(hipStream_t stream) {
    HIP_CHECK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments.data(), nullptr));
  }

  static void* counter_address() {
    void* address = nullptr;
    HIP_CHECK(hipGetSymbolAddress(&address, kernels::counter_symbol()));
    return address;
  }

  Module module;
  hipFunction_t function = nullptr;
  void* counter = counter_address();
  std::array<void*, 1> arguments{static_cast<void*>(&counter)};
};

}  // namespace hipgauge
