// What all copy benchmarks share. A variant is a call, a route, a shape and the moment at which timing stops.
#pragma once

#include "harness/runner/catalogue.hpp"

namespace hipgauge::copies {

struct Route {
  Memory from;
  Memory to;

  [[nodiscard]] hipMemcpyKind kind() const;
  /// Such as "h2d/pinned".
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool uses(Memory memory) const { return from == memory || to == memory; }
};

constexpr Route upload(Memory from) { return {from, Memory::device}; }
constexpr Route download(Memory to) { return {Memory::device, to}; }
inline constexpr Route on_device{Memory::device, Memory::device};

/// The routes that a copy engine takes without help from the host.
inline constexpr std::array direct_routes{upload(Memory::pinned), download(Memory::pinned), on_device};
inline constexpr std::array pageable_routes{upload(Memory::pageable), download(Memory::pageable)};

/// The arguments of one copy. Both sides have the same pitch.
struct Copy {
  std::byte* to;
  std::byte* from;
  Shape shape;
  hipMemcpyKind kind;
  hipStream_t stream;
};

enum class Waits : std::uint8_t {
  /// Takes no stream. It may return before a copy into device memory has ended.
  mostly,
  /// Takes a stream, and waits for it. On AMD, a copy within the device returns early all the same.
  for_stream,
  /// Takes a stream, and only queues the copy.
  never
};

struct Call {
  std::string_view name;
  Waits waits;
  void (*issue)(const Copy&);
};

enum class Until : std::uint8_t { enqueue, complete, device };

struct Variant {
  Route route;
  Call call;
  Until until;
  Shape shape;
  std::size_t offset = 0;
};

/// Registers "memcpy/ROUTE/CALL/UNTIL/AXES".
void add(Catalogue& catalogue, const Variant& variant, std::string_view axes, const Traits& traits);

std::string name(const Variant& variant, std::string_view axes);

/// Times `issue` as the variant asks. It is given the stream to use.
void time(Bench& bench, const Variant& variant, const std::function<void(hipStream_t)>& issue);

inline std::string bytes_axis(std::size_t bytes) { return fmt::format("bytes:{}", bytes); }

}  // namespace hipgauge::copies
