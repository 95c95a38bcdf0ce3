// Further code objects. Like `module_image`, each has a kernel named `module_kernel`, which adds one to the
// counter at the address that it is given. They are apart from the executable's own kernels, so that they add
// nothing to a process's start.
#pragma once

namespace hipgauge::kernels {

/// It has this many such kernels.
const void* many_kernels_image();
inline constexpr int many_kernels = 128;

/// Its kernel keeps an array in scratch memory, which NVIDIA calls local memory.
const void* scratch_image();

/// Its kernel allocates from the device's heap.
const void* heap_image();

}  // namespace hipgauge::kernels
