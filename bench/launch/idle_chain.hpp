#pragma once

#include "harness/hip/hip.hpp"
#include "kernels/kernels.hpp"

namespace hipgauge {

/// For chains whose time is the device's: a kernel that touches no memory. A counting kernel ends once the
/// cache has answered, which on an H200 takes about 150 or 250 ns, by where the counter happens to lie. That
/// would move a chain's time by 15%.
inline void launch_idle_kernel(hipStream_t stream) {
  HIP_CHECK(kernels::spin({.stream = stream}, 0, nullptr));
}

/// Only the last kernel counts its run.
inline void launch_idle_chain(hipStream_t stream, std::size_t length) {
  for (std::size_t i = 1; i < length; ++i) {
    launch_idle_kernel(stream);
  }
  HIP_CHECK(kernels::count({.stream = stream}));
}

}  // namespace hipgauge
