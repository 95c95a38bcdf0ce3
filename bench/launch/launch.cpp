// Launching one kernel, by each call and in each shape.
#include "harness/hip/counted_kernel.hpp"
#include "harness/hip/emulator_gaps.hpp"
#include "harness/runner/catalogue.hpp"
#include "launch/idle_chain.hpp"
#include "module/loaded_kernel.hpp"

#if HIPGAUGE_HAS_AMD_EXTENSIONS
#include <hip/hip_ext.h>
#endif

namespace hipgauge {
namespace {

enum class Until : std::uint8_t { enqueue, round_trip };

template <class Launch>
void time(Bench& bench, Until until, hipStream_t stream, Launch launch) {
  until == Until::enqueue ? bench.time_enqueue(stream, launch) : bench.time_completion(stream, launch);
}

void chevron(Bench& bench, Until until, const kernels::Launch& launch, std::size_t argument_bytes = 0) {
  CountedKernel kernel;
  time(bench, until, launch.stream, [&] { kernel.launch(launch, argument_bytes); });
  kernel.verify();
}

/// `call` launches the counting kernel once on the stream that it is given.
template <class Call>
void by_call(Bench& bench, Until until, Call call) {
  CountedKernel kernel;
  time(bench, until, bench.stream(), [&, stream = bench.stream()] {
    call(stream);
    kernel.expect(1);
  });
  kernel.verify();
}

/// An empty list of arguments. Some runtimes take a null pointer for a missing one.
void** no_arguments() {
  static void* none = nullptr;
  return &none;
}

void launch_kernel(Bench& bench, Until until) {
  by_call(bench, until, [function = kernels::count_function()](hipStream_t stream) {
    HIP_CHECK(hipLaunchKernel(function, dim3(1), dim3(1), no_arguments(), 0, stream));
  });
}

void cooperative(Bench& bench, Until until) {
  bench.device().require(hipDeviceAttributeCooperativeLaunch, "cooperative launches");
  by_call(bench, until, [function = kernels::count_function()](hipStream_t stream) {
    HIP_CHECK(hipLaunchCooperativeKernel(function, dim3(1), dim3(1), no_arguments(), 0, stream));
  });
}

void extended([[maybe_unused]] Bench& bench, [[maybe_unused]] Until until) {
#if HIPGAUGE_HAS_AMD_EXTENSIONS
  by_call(bench, until, [function = kernels::count_function()](hipStream_t stream) {
    HIP_CHECK(hipExtLaunchKernel(function, dim3(1), dim3(1), no_arguments(), 0, stream, nullptr, nullptr, 0));
  });
#else
  throw Skip("hipExtLaunchKernel exists only on AMD");
#endif
}

void from_module(Bench& bench, Until until) {
  LoadedKernel kernel;
  kernel.load();
  by_call(bench, until, [&](hipStream_t stream) { kernel.launch(stream); });
}

void extended_from_module([[maybe_unused]] Bench& bench, [[maybe_unused]] Until until) {
#if HIPGAUGE_HAS_AMD_EXTENSIONS
  LoadedKernel kernel;
  kernel.load();
  // As the BLAS libraries call it, with the arguments packed in a buffer.
  std::size_t size = sizeof(kernel.counter);
  std::array<void*, 5> packed{HIP_LAUNCH_PARAM_BUFFER_POINTER, static_cast<void*>(&kernel.counter),
                              HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
  by_call(bench, until, [&](hipStream_t stream) {
    HIP_CHECK(hipExtModuleLaunchKernel(kernel.function, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, packed.data(),
                                       nullptr, nullptr, 0));
  });
#else
  throw Skip("hipExtModuleLaunchKernel exists only on AMD");
#endif
}

void until_start(Bench& bench) {
  const Flag started;
  bench.sample([&, stream = bench.stream()](Timer& timer) {
    started.lower();
    timer.time([&] {
      HIP_CHECK(kernels::raise(stream, started.on_device()));
      started.await("the kernel to start");
    });
    synchronise(stream);
  });
}

void device_gap(Bench& bench) {
  CountedKernel kernel;
  constexpr std::size_t length = 64;
  bench.time_on_device(bench.stream(), length, [&, stream = bench.stream(), launched = 0UL]() mutable {
    launched++ % length == 0 ? kernel.launch({.stream = stream}) : launch_idle_kernel(stream);
  });
  kernel.verify();
}

void add_variants(Catalogue& catalogue, Until until, std::string_view stem, std::string_view about) {
  const auto add = [&](const std::string& axis, Suite suite, auto body, emulator_gap::Gap gap = nullptr,
                       std::string_view own_child = {}) {
    catalogue.add(fmt::format("{}{}{}", stem, axis.empty() ? "" : "/", axis),
                  {.about = about,
                   .suite = suite,
                   .child = own_child,
                   .tail = axis.empty() ? Tail::reported : Tail::optional,
                   .why_not_emulable = gap},
                  [=](Bench& bench) { body(bench, until); });
  };
  // A round trip adds the same wait to every variant, unless the device has more to do for it.
  const bool enqueue = until == Until::enqueue;
  const auto shaped = [](kernels::Launch launch, std::size_t argument_bytes = 0) {
    return [=](Bench& bench, Until timed) {
      chevron(bench, timed, {bench.stream(), launch.blocks, launch.threads, launch.shared_bytes},
              argument_bytes);
    };
  };
  for (const std::size_t bytes : kernels::argument_sizes) {
    const bool plain_round_trip = bytes == 0 && until == Until::round_trip;
    const bool extreme = bytes == 0 || (enqueue && bytes == kernels::argument_sizes.back());
    add(plain_round_trip ? "" : fmt::format("args:{}", bytes), extreme ? Suite::quick : Suite::full,
        shaped({}, bytes));
  }
  for (const unsigned blocks : {64U, 1024U, 16384U}) {
    const bool too_many = blocks * (enqueue ? enqueue_batch : 1) >= 10'000;
    add(fmt::format("blocks:{}", blocks), standard_if(!enqueue && blocks == 1024),
        shaped({.blocks = blocks, .threads = 256}), too_many ? emulator_gap::large_grids : nullptr);
  }
  for (const unsigned bytes : {1024U, 32768U}) {
    add(fmt::format("shared:{}", bytes), standard_if(enqueue && bytes == 32768),
        shaped({.shared_bytes = bytes}));
  }
  add("stream:null", Suite::quick,
      [](Bench& bench, Until timed) { chevron(bench, timed, {.stream = nullptr}); });
  add("stream:per_thread", standard_if(enqueue),
      [](Bench& bench, Until timed) { chevron(bench, timed, {.stream = hipStreamPerThread}); });
  add("call:launch_kernel", enqueue ? Suite::quick : Suite::full, launch_kernel);
  add("call:module", standard_if(enqueue), from_module);
  // On AMD the first of these makes a special queue for good, and a GPU has room for only one.
  add("call:cooperative", standard_if(enqueue || on_amd), cooperative,
      enqueue ? emulator_gap::chained_waits : nullptr, on_amd ? child::cooperative_queue : "");
  add("call:ext", standard_if(enqueue), extended);
  add("call:ext_module", standard_if(enqueue), extended_from_module);
}

const Registrar registrar([](Catalogue& catalogue) {
  add_variants(catalogue, Until::enqueue, "launch/enqueue",
               "The launching call alone, in batches. Unless an axis says otherwise: triple chevrons, one "
               "thread, no arguments, a non-blocking stream.");
  add_variants(catalogue, Until::round_trip, "launch/round_trip",
               "The same launches, each until hipStreamSynchronize returns.");
  catalogue.add("launch/until_start",
                {.about = "From the launching call until the host sees a flag that the kernel raises.",
                 .suite = Suite::quick,
                 .tail = Tail::reported},
                until_start);
  catalogue.add("launch/device_gap",
                {.about = "The device's time from one empty kernel to the next, with 64 queued back to back.",
                 .suite = Suite::quick,
                 .revision = 2,
                 .why_not_emulable = emulator_gap::device_clock},
                device_gap);
});

}  // namespace
}  // namespace hipgauge
