// Stream-ordered allocation.
#include "harness/hip/emulator_gaps.hpp"
#include "harness/runner/catalogue.hpp"

namespace hipgauge {
namespace {

void require_pools(const Device& device) {
  device.require(hipDeviceAttributeMemoryPoolsSupported, "memory pools");
}

MemoryPool make_pool(int device) {
  hipMemPoolProps properties{};
  properties.allocType = hipMemAllocationTypePinned;
  properties.location.type = hipMemLocationTypeDevice;
  properties.location.id = device;
  MemoryPool pool;
  HIP_CHECK(hipMemPoolCreate(pool.out(), &properties));
  return pool;
}

/// Without this, a pool gives its memory back at every synchronise.
void keep_memory(hipMemPool_t pool) {
  std::uint64_t everything = UINT64_MAX;
  HIP_CHECK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &everything));
}

/// With no pool, through hipMallocAsync. A handle that is still full at the end frees with hipFree.
void cycle(Bench& bench, hipMemPool_t pool, std::size_t bytes, bool time_allocation) {
  hipStream_t stream = bench.stream();
  const auto allocate = [&](DeviceMemory& block, std::size_t size) {
    pool != nullptr ? HIP_CHECK(hipMallocFromPoolAsync(block.out(), size, pool, stream))
                    : HIP_CHECK(hipMallocAsync(block.out(), size, stream));
  };
  // Whatever its threshold, AMD's pool gives memory back once more of it is free than in use.
  DeviceMemory ballast;
  if (on_amd) {
    allocate(ballast, enqueue_batch * bytes);
  }
  bench.sample([&](Timer& timer) {
    std::array<DeviceMemory, enqueue_batch> blocks;
    const auto each = [&](bool timed, auto step) {
      timed ? timer.time_each(blocks, step) : void(std::for_each(blocks.begin(), blocks.end(), step));
    };
    each(time_allocation, [&](DeviceMemory& block) { allocate(block, bytes); });
    each(!time_allocation, [&](DeviceMemory& block) { HIP_CHECK(hipFreeAsync(block.release(), stream)); });
    synchronise(stream);
  });
}

void default_pool(Bench& bench, std::size_t bytes, bool time_allocation) {
  require_pools(bench.device());
  require_device_memory(2 * enqueue_batch * bytes);
  hipMemPool_t pool = nullptr;
  HIP_CHECK(hipDeviceGetDefaultMemPool(&pool, bench.device_index()));
  keep_memory(pool);
  cycle(bench, nullptr, bytes, time_allocation);
  HIP_CHECK(hipMemPoolTrimTo(pool, 0));
}

void own_pool(Bench& bench) {
  require_pools(bench.device());
  const MemoryPool pool = make_pool(bench.device_index());
  keep_memory(pool.get());
  cycle(bench, pool.get(), 256, true);
}

void grow_and_trim(Bench& bench) {
  require_pools(bench.device());
  const MemoryPool pool = make_pool(bench.device_index());
  bench.time([&, stream = bench.stream()] {
    DeviceMemory block;
    HIP_CHECK(hipMallocFromPoolAsync(block.out(), 256, pool.get(), stream));
    HIP_CHECK(hipFreeAsync(block.release(), stream));
    synchronise(stream);
    HIP_CHECK(hipMemPoolTrimTo(pool.get(), 0));
  });
}

void create_and_destroy(Bench& bench) {
  require_pools(bench.device());
  bench.time([&] { make_pool(bench.device_index()).destroy(); });
}

const Registrar registrar([](Catalogue& catalogue) {
  const auto traits = [](std::string_view about, Suite suite = Suite::standard) {
    return Traits{.about = about,
                  .suite = suite,
                  .child = child::memory_pools,
                  .why_not_emulable = emulator_gap::memory_pools};
  };
  constexpr std::string_view warm =
      "hipMallocAsync, hipMallocFromPoolAsync or hipFreeAsync, in batches, on a pool that keeps its memory.";
  for (const std::size_t bytes : {std::size_t{256}, 64 * KiB, MiB}) {
    const Traits sized = traits(warm, standard_if(bytes == 256));
    catalogue.add(fmt::format("memory/malloc_async/bytes:{}", bytes), sized,
                  [=](Bench& bench) { default_pool(bench, bytes, true); });
    catalogue.add(fmt::format("memory/free_async/bytes:{}", bytes), sized,
                  [=](Bench& bench) { default_pool(bench, bytes, false); });
  }
  catalogue.add("memory/malloc_from_pool/bytes:256", traits(warm), own_pool);
  catalogue.add("memory/pool_grow_and_trim",
                traits("Allocating from an empty pool, freeing, synchronising and trimming: the price of a "
                       "pool that keeps nothing."),
                grow_and_trim);
  catalogue.add("memory/pool_create_and_destroy", traits("hipMemPoolCreate and hipMemPoolDestroy."),
                create_and_destroy);
});

}  // namespace
}  // namespace hipgauge
