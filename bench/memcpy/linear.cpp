// Copies of one run of bytes: each call, each kind of memory, and sweeps over the size.
#include <set>

#include "memcpy/copy.hpp"

namespace hipgauge::copies {
namespace {

void typed_copy(const Copy& c) {
  if (c.kind == hipMemcpyHostToDevice) {
    HIP_CHECK(hipMemcpyHtoD(device_address(c.to), c.from, c.shape.width));
  } else if (c.kind == hipMemcpyDeviceToHost) {
    HIP_CHECK(hipMemcpyDtoH(c.to, device_address(c.from), c.shape.width));
  } else {
    HIP_CHECK(hipMemcpyDtoD(device_address(c.to), device_address(c.from), c.shape.width));
  }
}

void typed_copy_async(const Copy& c) {
  if (c.kind == hipMemcpyHostToDevice) {
    HIP_CHECK(hipMemcpyHtoDAsync(device_address(c.to), c.from, c.shape.width, c.stream));
  } else if (c.kind == hipMemcpyDeviceToHost) {
    HIP_CHECK(hipMemcpyDtoHAsync(c.to, device_address(c.from), c.shape.width, c.stream));
  } else {
    HIP_CHECK(hipMemcpyDtoDAsync(device_address(c.to), device_address(c.from), c.shape.width, c.stream));
  }
}

constexpr Call sync{"sync", Waits::mostly,
                    [](const Copy& c) { HIP_CHECK(hipMemcpy(c.to, c.from, c.shape.width, c.kind)); }};
constexpr Call async{"async", Waits::never, [](const Copy& c) {
                       HIP_CHECK(hipMemcpyAsync(c.to, c.from, c.shape.width, c.kind, c.stream));
                     }};
constexpr Call with_stream{"with_stream", Waits::for_stream, [](const Copy& c) {
                             HIP_CHECK(hipMemcpyWithStream(c.to, c.from, c.shape.width, c.kind, c.stream));
                           }};
constexpr Call inferred{"default_kind", Waits::never, [](const Copy& c) {
                          HIP_CHECK(hipMemcpyAsync(c.to, c.from, c.shape.width, hipMemcpyDefault, c.stream));
                        }};
constexpr Call typed{"typed", Waits::mostly, typed_copy};
constexpr Call typed_async{"typed_async", Waits::never, typed_copy_async};

using Sizes = std::set<std::size_t>;

Sizes powers(std::size_t base, std::size_t least, std::size_t most) {
  Sizes sizes;
  for (std::size_t bytes = least; bytes <= most; bytes *= base) {
    sizes.insert(bytes);
  }
  return sizes;
}

Sizes operator|(Sizes left, Sizes right) {
  left.merge(right);
  return left;
}

/// One call on some routes, at the sizes that each suite adds.
struct Sweep {
  std::span<const Route> routes;
  Call call;
  Until until;
  std::string_view about;
  Sizes quick;
  Sizes standard;
  Sizes full;
};

constexpr std::array write_combined_routes{upload(Memory::write_combined), download(Memory::write_combined)};
constexpr std::array registered_routes{upload(Memory::registered), download(Memory::registered)};
constexpr std::array host_routes{Route{Memory::pageable, Memory::pageable},
                                 Route{Memory::pinned, Memory::pinned}};

std::vector<Sweep> sweeps() {
  constexpr std::string_view sync_about =
      "hipMemcpy. Into the device from pageable or device memory it can return early, so there a wait for "
      "the null stream is included.";
  constexpr std::string_view async_about = "hipMemcpyAsync and hipStreamSynchronize.";
  constexpr std::string_view enqueue_about =
      "hipMemcpyAsync alone: in batches up to 1 MiB, and singly for pageable memory, where it mostly blocks.";
  constexpr std::string_view device_about =
      "hipMemcpyAsync back to back, timed on the device: the peak rate. Bytes count once.";
  constexpr std::string_view other_about =
      "hipMemcpyWithStream, and the HtoD, DtoH and DtoD forms (typed), until the copy has ended.";
  constexpr std::string_view other_memory_about =
      "The same, with write-combined or registered memory. AMD ignores the first flag, and gives "
      "non-coherent pinned memory.";
  // AMD's runtime changes path at 16 KiB, and for pageable memory at 1 MiB and again at 32 MiB. The default
  // suite has one size on each path, since the sizes on a path move together.
  const Sizes around_engine{15 * KiB, 17 * KiB};
  const Sizes around_pinning{960 * KiB, 1088 * KiB};
  const Sizes around_chunk{31 * MiB, 33 * MiB};
  const Sizes dense = powers(2, 1, 256 * MiB);
  const Sizes coarse = powers(16, 1, 16 * MiB);
  const Sizes other_memory_sizes = powers(16, 1, MiB) | Sizes{4 * MiB};
  return {
      {direct_routes, sync, Until::complete, sync_about, {1}, {KiB, MiB}, dense | around_engine},
      {pageable_routes,
       sync,
       Until::complete,
       sync_about,
       {1, 192 * KiB},
       {17 * KiB, 1088 * KiB, 16 * MiB},
       dense | around_engine | around_pinning | around_chunk | Sizes{160 * KiB, 176 * KiB, 208 * KiB}},
      {direct_routes, async, Until::complete, async_about, {MiB}, {8, 17 * KiB}, dense | around_engine},
      {pageable_routes, async, Until::complete, async_about, {}, {}, dense | around_engine | around_pinning},
      {direct_routes, async, Until::enqueue, enqueue_about, {8}, {64 * KiB}, coarse},
      {pageable_routes, async, Until::enqueue, enqueue_about, {}, {8, 64 * KiB}, coarse},
      {std::span(direct_routes).first(1),
       inferred,
       Until::enqueue,
       "hipMemcpyAsync alone, in batches, with hipMemcpyDefault: the runtime finds the direction out.",
       {},
       {8},
       {}},
      {direct_routes, async, Until::device, device_about, {}, {64 * MiB}, powers(4, 64 * KiB, 256 * MiB)},
      {direct_routes, with_stream, Until::complete, other_about, {}, {64 * KiB}, coarse},
      {direct_routes, typed, Until::complete, other_about, {}, {}, coarse},
      {direct_routes, typed_async, Until::complete, other_about, {}, {64 * KiB}, coarse},
      {write_combined_routes, async, Until::complete, other_memory_about, {}, {}, other_memory_sizes},
      {registered_routes, async, Until::complete, other_memory_about, {}, {64 * KiB}, other_memory_sizes},
      {host_routes, sync, Until::complete, sync_about, {}, {}, coarse},
  };
}

const Registrar registrar([](Catalogue& catalogue) {
  for (const Sweep& sweep : sweeps()) {
    for (const Route& route : sweep.routes) {
      for (const std::size_t bytes : sweep.quick | sweep.standard | sweep.full) {
        const Suite suite =
            sweep.quick.contains(bytes) ? Suite::quick : standard_if(sweep.standard.contains(bytes));
        add(catalogue, {route, sweep.call, sweep.until, Shape::linear(bytes)}, bytes_axis(bytes),
            {sweep.about, suite});
      }
    }
  }
  for (const Route& route : direct_routes) {
    for (const std::size_t offset : {1, 4}) {
      add(catalogue, {route, async, Until::complete, Shape::linear(MiB), offset},
          fmt::format("offset:{}/{}", offset, bytes_axis(MiB)),
          {"hipMemcpyAsync and hipStreamSynchronize, with both addresses this many bytes past an aligned "
           "one.",
           standard_if(offset == 1 && route.kind() == hipMemcpyDeviceToDevice)});
    }
  }
});

}  // namespace
}  // namespace hipgauge::copies
