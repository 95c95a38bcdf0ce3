#include "memcpy/copy.hpp"

#include "harness/hip/emulator_gaps.hpp"

namespace hipgauge::copies {
namespace {

/// Enough copies back to back that the two events around them do not show.
std::size_t device_batch(const Variant& variant) {
  const std::size_t link_bytes = 128 * MiB;
  const std::size_t total = variant.route.kind() == hipMemcpyDeviceToDevice ? 32 * link_bytes : link_bytes;
  return std::clamp<std::size_t>(total / variant.shape.bytes(), 1, enqueue_batch);
}

bool may_return_early(Waits waits, const Route& route) {
  const bool within_device = route.kind() == hipMemcpyDeviceToDevice;
  switch (waits) {
    case Waits::mostly:
      return within_device || (route.to == Memory::device && route.from == Memory::pageable);
    case Waits::for_stream:
      return within_device && on_amd;
    case Waits::never:
      break;
  }
  return true;
}

void measure(Bench& bench, const Variant& variant) {
  Scratch& scratch = bench.device().scratch();
  const Route& route = variant.route;
  const View from = scratch.any(route.from, variant.shape.extent(), Slot::first, variant.offset);
  const View to = scratch.any(route.to, variant.shape.extent(),
                              route.from == route.to ? Slot::second : Slot::first, variant.offset);
  Copy copy{address(to), address(from), variant.shape, route.kind(), nullptr};
  bench.verify_copies(to, from, variant.shape, [&] {
    time(bench, variant, [&](hipStream_t stream) {
      copy.stream = stream;
      variant.call.issue(copy);
    });
  });
}

emulator_gap::Gap gap_of(const Variant& variant) {
  const std::size_t bytes = variant.shape.bytes();
  const bool within_device = variant.route.kind() == hipMemcpyDeviceToDevice;
  if (const emulator_gap::Gap too_large = emulator_gap::moving(bytes)) {
    return too_large;
  }
  if (variant.until == Until::device) {
    return emulator_gap::device_clock;
  }
  if (variant.shape.rows > 1 && !within_device) {
    return variant.shape.pitch % 2 != 0 ? emulator_gap::long_columns : emulator_gap::rectangles;
  }
  if (variant.until == Until::enqueue && variant.route.uses(Memory::pinned) && bytes > 16 * KiB) {
    return emulator_gap::chained_waits;
  }
  return variant.until == Until::enqueue && within_device && bytes >= MiB ? emulator_gap::large_batches
                                                                          : nullptr;
}

}  // namespace

hipMemcpyKind Route::kind() const {
  if (from == Memory::device) {
    return to == Memory::device ? hipMemcpyDeviceToDevice : hipMemcpyDeviceToHost;
  }
  return to == Memory::device ? hipMemcpyHostToDevice : hipMemcpyHostToHost;
}

std::string Route::name() const {
  const auto side = [](Memory memory) { return memory == Memory::device ? 'd' : 'h'; };
  return fmt::format("{}2{}/{}", side(from), side(to), hipgauge::name(from == Memory::device ? to : from));
}

std::string name(const Variant& variant, std::string_view axes) {
  constexpr std::array until{"enqueue", "complete", "on_device"};
  return fmt::format("memcpy/{}/{}/{}/{}", variant.route.name(), variant.call.name,
                     until.at(static_cast<std::size_t>(variant.until)), axes);
}

void time(Bench& bench, const Variant& variant, const std::function<void(hipStream_t)>& issue) {
  const Waits waits = variant.call.waits;
  hipStream_t stream = waits == Waits::mostly ? nullptr : bench.stream();
  const auto operation = [&] { issue(stream); };
  const Route& route = variant.route;

  if (variant.until == Until::device) {
    bench.time_on_device(stream, device_batch(variant), operation);
  } else if (variant.until == Until::enqueue) {
    // A pageable copy waits for those before it, and a batch of large ones would take long to drain.
    const bool alone = route.uses(Memory::pageable) || variant.shape.bytes() > MiB;
    bench.time_enqueue(stream, operation, alone ? 1 : enqueue_batch);
  } else if (may_return_early(waits, route)) {
    bench.time_completion(stream, operation);
  } else {
    bench.time(operation);
  }
}

void add(Catalogue& catalogue, const Variant& variant, std::string_view axes, const Traits& traits) {
  Traits own = traits;
  own.slow_to_count =
      variant.route.uses(Memory::pageable) && variant.shape.bytes() > MiB / 2;  // the host stages it
  own.why_not_emulable = gap_of(variant);
  catalogue.add(name(variant, axes), own, [variant](Bench& bench) { measure(bench, variant); });
}

}  // namespace hipgauge::copies
