// Starting the runtime, and asking it about the device.
#include "harness/hip/counted_kernel.hpp"
#include "harness/runner/catalogue.hpp"

namespace hipgauge {
namespace {

void cold_start(Timer& timer, int device) {
  timer.time([&] { start_runtime(device); });
  timer.time([&] { run_one_kernel(nullptr); });
  CountedKernel::since_start(1).verify();
}

void get_attribute(Bench& bench) {
  bench.time_batch(query_batch, [device = bench.device_index()] {
    int value = 0;
    HIP_CHECK(hipDeviceGetAttribute(&value, hipDeviceAttributeMaxThreadsPerBlock, device));
  });
}

void get_properties(Bench& bench) {
  hipDeviceProp_t properties{};
  bench.time_batch(
      4, [&, device = bench.device_index()] { HIP_CHECK(hipGetDeviceProperties(&properties, device)); });
}

void set_device(Bench& bench) {
  bench.time_batch(query_batch, [device = bench.device_index()] { HIP_CHECK(hipSetDevice(device)); });
}

void get_device(Bench& bench) {
  int device = -1;
  bench.time_batch(query_batch, [&] { HIP_CHECK(hipGetDevice(&device)); });
  if (device != bench.device_index()) {
    throw Failure(fmt::format("wrong data: hipGetDevice gives {}, not {}", device, bench.device_index()));
  }
}

void sync_idle(Bench& bench) {
  bench.time_batch(query_batch, [] { HIP_CHECK(hipDeviceSynchronize()); });
}

const Registrar registrar([](Catalogue& catalogue) {
  catalogue.add_cold(
      {"device/cold/start_up", "device/cold/first_launch"},
      {.about = "A process's first hipSetDevice and hipFree(0), without loading the executable, while "
                "the parent keeps the GPU awake; then its first launch and wait.",
       .slow_to_count = true,
       .then = child::allocations},
      cold_start);
  constexpr std::string_view about =
      "hipDeviceGetAttribute, hipGetDeviceProperties, hipSetDevice of the current device, or "
      "hipDeviceSynchronize when idle, in batches.";
  catalogue.add("device/get_attribute", {about}, get_attribute);
  catalogue.add("device/get_properties", {about}, get_properties);
  catalogue.add("device/set_device", {about}, set_device);
  catalogue.add("device/sync_idle", {about}, sync_idle);
  catalogue.add("device/get_device",
                {"hipGetDevice, which frameworks call around every operation, in batches."}, get_device);
});

}  // namespace
}  // namespace hipgauge
