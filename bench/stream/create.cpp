// Creating and destroying streams, warm and cold.
#include "harness/hip/counted_kernel.hpp"
#include "harness/runner/catalogue.hpp"

namespace hipgauge {
namespace {

/// One of the ways to create a stream. Which of the three calls it takes follows from what it sets.
struct Variant {
  std::string name;
  std::optional<unsigned> flags{};
  std::optional<Priority> priority{};
};

std::vector<Variant> variants() {
  std::vector<Variant> all{{"plain"}};
  for (const auto& [flag, value] :
       {std::pair{"default", unsigned{hipStreamDefault}}, {"nonblocking", unsigned{hipStreamNonBlocking}}}) {
    all.push_back({fmt::format("flags:{}", flag), value});
    for (const Priority priority : priorities) {
      all.push_back({fmt::format("flags:{}/priority:{}", flag, name(priority)), value, priority});
    }
  }
  return all;
}

/// Looks the priority up beforehand, so that the function returned makes the creating call alone.
auto creator(const Variant& variant) {
  return [&variant, priority = variant.priority ? priority_number(*variant.priority) : 0](Stream& stream) {
    if (!variant.flags) {
      HIP_CHECK(hipStreamCreate(stream.out()));
    } else if (!variant.priority) {
      HIP_CHECK(hipStreamCreateWithFlags(stream.out(), *variant.flags));
    } else {
      HIP_CHECK(hipStreamCreateWithPriority(stream.out(), *variant.flags, priority));
    }
  };
}

/// As many as AMD has hardware queues for each priority.
using Four = std::array<Stream, 4>;

void warm_create(Bench& bench, const Variant& variant) {
  bench.device().fill_queue_pool(variant.priority.value_or(Priority::normal));
  const auto create = creator(variant);
  bench.sample([&](Timer& timer) {
    Four streams;
    timer.time_each(streams, create);
  });
}

void cold_create(Timer& timer, const Variant& variant, int device) {
  start_runtime(device);
  const auto create = creator(variant);
  const auto time_total = [&](Four& streams) {
    timer.time([&] { std::for_each(streams.begin(), streams.end(), create); });
  };
  {
    Four first;
    Four next;
    time_total(first);
    time_total(next);
  }
  Four reused;
  time_total(reused);
}

void destroy(Bench& bench, bool after_kernel) {
  if (after_kernel) {
    run_one_kernel(bench.stream());
  }
  bench.sample([&](Timer& timer) {
    Four streams{make_stream(), make_stream(), make_stream(), make_stream()};
    timer.time_each(streams, [](Stream& stream) { stream.destroy(); });
  });
}

void first_use(Bench& bench) {
  CountedKernel kernel;
  bench.sample([&](Timer& timer) {
    const Stream stream = make_stream();
    timer.time([&] {
      kernel.launch({.stream = stream.get()});
      synchronise(stream.get());
    });
  });
  kernel.verify();
}

void cycle_many(Bench& bench, std::size_t count, bool time_creation) {
  bench.device().prepare_for_many_streams();
  const Variant plain{"plain"};
  const auto create = creator(plain);
  bench.sample([&](Timer& timer) {
    std::vector<Stream> streams(count);
    timer.time_if(time_creation, [&] { std::for_each(streams.begin(), streams.end(), create); });
    timer.time_if(!time_creation, [&] { streams.clear(); });
  });
}

void create_with_cu_mask([[maybe_unused]] Bench& bench) {
#if HIPGAUGE_HAS_AMD_EXTENSIONS
  const std::uint32_t first_two_units = 0b11;  // RDNA groups its compute units in pairs
  bench.sample([&](Timer& timer) {
    Stream stream;
    timer.time([&] { HIP_CHECK(hipExtStreamCreateWithCUMask(stream.out(), 1, &first_two_units)); });
  });
#endif
}

/// The headers' version will not do, since one executable serves several releases.
bool loaded_hip_at_least(int major, int minor) {
  int version = 0;
  HIP_CHECK(hipRuntimeGetVersion(&version));
  return version >= major * 10'000'000 + minor * 100'000;
}

void require_cu_masks() {
  if (!on_amd) {
    throw Skip("hipExtStreamCreateWithCUMask exists only on AMD");
  }
  if (!loaded_hip_at_least(6, 3)) {
    throw Skip("before ROCm 6.3, each stream with a CU mask can keep a hardware queue for good");
  }
}

/// One variant for each of the three calls, since each variant costs a process in every run.
Suite cold_suite_of(const Variant& variant) {
  return standard_if(!variant.flags ||
                     (variant.flags == unsigned{hipStreamNonBlocking} && variant.priority != Priority::low));
}

/// On AMD, a priority's queues stay for good.
std::string_view child_after(const Variant& variant) {
  if (variant.priority) {
    return needs_own_queues(*variant.priority) ? child::priority_queues : child::memory_pools;
  }
  return variant.flags ? child::host_threads : child::many_streams;
}

const Registrar registrar([](Catalogue& catalogue) {
  for (const Variant& variant : variants()) {
    catalogue.add(
        "stream/create/" + variant.name,
        {"One creating call, in batches of four, with the queue pools filled.", quick_if(!variant.priority),
         child::for_priority(variant.priority.value_or(Priority::normal))},
        [variant](Bench& bench) { warm_create(bench, variant); });
    if (variant.priority != Priority::normal) {
      const std::string stem = "stream/cold_create/" + variant.name;
      catalogue.add_cold(
          {stem + "/streams:first", stem + "/streams:next", stem + "/streams:reused"},
          {.about = "The total for the first four streams of a process, the next four, and four more "
                    "after destroying all eight. On AMD the first also builds the runtime's own kernels.",
           .suite = cold_suite_of(variant),
           .then = child_after(variant)},
          [variant](Timer& timer, int device) { cold_create(timer, variant, device); });
    }
  }
  constexpr std::string_view destroying =
      "hipStreamDestroy of an unused stream, in batches of four: after hipDeviceSynchronize, or after a "
      "kernel on another stream.";
  catalogue.add("stream/destroy", {destroying, Suite::quick}, [](Bench& bench) { destroy(bench, false); });
  catalogue.add("stream/destroy/after:kernel", {destroying}, [](Bench& bench) { destroy(bench, true); });
  catalogue.add("stream/first_use",
                {"A launch and hipStreamSynchronize on a new stream, without its creation.", Suite::quick},
                first_use);
  const Traits many{
      .about = "The total for creating, or destroying, this many streams, after as many have existed before.",
      .child = child::many_streams,
      .slow_to_count = true};
  for (const std::size_t count : {std::size_t{16}, most_streams}) {
    catalogue.add(fmt::format("stream/create_many/streams:{}", count), many,
                  [=](Bench& bench) { cycle_many(bench, count, true); });
    catalogue.add(fmt::format("stream/destroy_many/streams:{}", count), many,
                  [=](Bench& bench) { cycle_many(bench, count, false); });
  }
  catalogue.add("stream/create_cu_mask",
                {.about = "hipExtStreamCreateWithCUMask. AMD only, from ROCm 6.3.",
                 .child = child::masked_queues,
                 .precondition = require_cu_masks},
                create_with_cu_mask);
});

}  // namespace
}  // namespace hipgauge
