#pragma once

#include <fmt/format.h>

#include "harness/hip/hip.hpp"
#include "kernels/kernels.hpp"

namespace hipgauge {

/// Launches the kernel that does nothing but count its runs, and checks that each launch ran.
class CountedKernel {
 public:
  CountedKernel() : expected_(runs()) {}

  /// For a process that has made this many launches in all.
  static CountedKernel since_start(std::uint64_t launches) { return CountedKernel(launches); }

  void launch(const kernels::Launch& launch, std::size_t argument_bytes = 0) {
    HIP_CHECK(kernels::count(launch, argument_bytes));
    ++expected_;
  }

  /// For launches made in another way.
  void expect(std::size_t launches) { expected_ += launches; }

  void verify() const {
    if (const std::uint64_t found = runs(); found != expected_) {
      throw Failure(fmt::format("launches did not all run: the kernel counted {}, not {}", found, expected_));
    }
  }

 private:
  explicit CountedKernel(std::uint64_t expected) : expected_(expected) {}

  static std::uint64_t runs() {
    std::uint64_t runs = 0;
    HIP_CHECK(hipDeviceSynchronize());
    HIP_CHECK(hipMemcpyFromSymbol(&runs, kernels::counter_symbol(), sizeof(runs), 0, hipMemcpyDeviceToHost));
    return runs;
  }

  std::uint64_t expected_;
};

}  // namespace hipgauge
