// Loading code, and asking about a kernel in it.
#include "harness/hip/counted_kernel.hpp"
#include "harness/runner/catalogue.hpp"
#include "module/loaded_kernel.hpp"

namespace hipgauge {
namespace {

void cycle(Bench& bench, bool time_loading) {
  CountedKernel counted;
  LoadedKernel kernel;
  bench.sample([&](Timer& timer) {
    timer.time_if(time_loading, [&] { kernel.load(); });
    timer.time_if(!time_loading, [&] { kernel.module.destroy(); });
  });
  kernel.load();
  kernel.launch(bench.stream());
  counted.expect(1);
  counted.verify();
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
  const Traits loading{
      .about = "hipModuleLoadData and hipModuleGetFunction, or hipModuleUnload, of one small kernel.",
      .child = child::mappings,
      .slow_to_count = true};
  catalogue.add("module/load", loading, [](Bench& bench) { cycle(bench, true); });
  catalogue.add("module/unload", loading, [](Bench& bench) { cycle(bench, false); });
  const Traits asking{.about =
                          "hipFuncGetAttributes, or hipFuncSetAttribute of the limit on shared memory, in "
                          "batches. Libraries call them before a launch.",
                      .child = child::mappings};
  catalogue.add("module/function/get_attributes", asking, get_attributes);
  catalogue.add("module/function/set_attribute", asking, set_attribute);
});

}  // namespace
}  // namespace hipgauge
