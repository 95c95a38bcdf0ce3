// Loading code, and asking about a kernel in it.
#include "harness/hip/counted_kernel.hpp"
#include "harness/runner/catalogue.hpp"
#include "kernels/modules.hpp"
#include "module/loaded_kernel.hpp"

namespace hipgauge {
namespace {

void cycle(Bench& bench, const void* image, bool time_loading) {
  CountedKernel counted;
  LoadedKernel kernel;
  bench.sample([&](Timer& timer) {
    timer.time_if(time_loading, [&] { kernel.load(image); });
    timer.time_if(!time_loading, [&] { kernel.module.destroy(); });
  });
  kernel.load(image);
  kernel.launch(bench.stream());
  counted.expect(1);
  counted.verify();
}

void get_function(Bench& bench) {
  CountedKernel counted;
  LoadedKernel kernel;
  kernel.load(kernels::many_kernels_image());
  bench.time_batch(query_batch, [&] {
    HIP_CHECK(hipModuleGetFunction(&kernel.function, kernel.module.get(), kernels::module_kernel));
  });
  kernel.launch(bench.stream());
  counted.expect(1);
  counted.verify();
}

void occupancy(Bench& bench) {
  int blocks = 0;
  bench.time_batch(query_batch, [&, function = kernels::count_function()] {
    HIP_CHECK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, 256, 0));
  });
  if (blocks <= 0) {
    throw Failure("wrong data: by its occupancy, no block of the kernel fits the device");
  }
}

void get_attributes(Bench& bench) {
  hipFuncAttributes attributes{};
  bench.time_batch(query_batch, [&, function = kernels::count_function()] {
    HIP_CHECK(hipFuncGetAttributes(&attributes, function));
  });
  if (attributes.maxThreadsPerBlock <= 0) {
    throw Failure("wrong data: hipFuncGetAttributes allows the kernel no threads");
  }
}

void set_attribute(Bench& bench) {
  bench.time_batch(query_batch, [function = kernels::add_function()] {
    HIP_CHECK(hipFuncSetAttribute(function, hipFuncAttributeMaxDynamicSharedMemorySize, 32 * KiB));
  });
}

const Registrar registrar([](Catalogue& catalogue) {
  const Traits loading{.about =
                           "hipModuleLoadData and hipModuleGetFunction, or hipModuleUnload, of one small "
                           "kernel or of this many.",
                       .child = child::mappings,
                       .slow_to_count = true};
  Traits revised = loading;
  revised.revision = 2;
  catalogue.add("module/load", revised, [](Bench& bench) { cycle(bench, kernels::module_image(), true); });
  catalogue.add("module/unload", loading, [](Bench& bench) { cycle(bench, kernels::module_image(), false); });
  const std::string many = fmt::format("/kernels:{}", kernels::many_kernels);
  catalogue.add("module/load" + many, loading,
                [](Bench& bench) { cycle(bench, kernels::many_kernels_image(), true); });
  catalogue.add("module/unload" + many, loading,
                [](Bench& bench) { cycle(bench, kernels::many_kernels_image(), false); });
  const Traits asking{.about =
                          "hipFuncGetAttributes, or hipFuncSetAttribute of the limit on shared memory, in "
                          "batches. Libraries call them before a launch.",
                      .child = child::mappings};
  catalogue.add("module/function/get_attributes", asking, get_attributes);
  catalogue.add("module/function/set_attribute", asking, set_attribute);
  const Traits looking_up{.about =
                              "hipModuleGetFunction of a kernel that is loaded, or "
                              "hipOccupancyMaxActiveBlocksPerMultiprocessor, in batches.",
                          .child = child::mappings};
  catalogue.add("module/get_function" + many, looking_up, get_function);
  catalogue.add("module/function/occupancy", looking_up, occupancy);
});

}  // namespace
}  // namespace hipgauge
