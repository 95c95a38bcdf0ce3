// Filling device memory.
#include "harness/hip/emulator_gaps.hpp"
#include "harness/runner/catalogue.hpp"

namespace hipgauge {
namespace {

constexpr unsigned char byte = 0xA5;
constexpr unsigned short half = 0x1234;
constexpr int word = 0x12345678;

struct Fill {
  void* to;
  Shape shape;
  hipStream_t stream;

  [[nodiscard]] hipDeviceptr_t address() const { return device_address(to); }
  [[nodiscard]] hipPitchedPtr slices() const {
    return make_hipPitchedPtr(to, shape.pitch, shape.width, shape.rows / 8);
  }
  [[nodiscard]] hipExtent extent() const { return make_hipExtent(shape.width, shape.rows / 8, 8); }
};

struct Call {
  std::string_view name;
  /// The four bytes that it repeats.
  std::uint32_t writes;
  bool pitched;
  void (*issue)(const Fill&);
};

constexpr std::uint32_t bytes4 = byte * 0x01010101U;
constexpr std::uint32_t halves2 = half * 0x00010001U;

constexpr std::array calls{
    Call{"sync", bytes4, false, [](const Fill& f) { HIP_CHECK(hipMemset(f.to, byte, f.shape.width)); }},
    Call{"async", bytes4, false,
         [](const Fill& f) { HIP_CHECK(hipMemsetAsync(f.to, byte, f.shape.width, f.stream)); }},
    Call{"d8", bytes4, false,
         [](const Fill& f) { HIP_CHECK(hipMemsetD8(f.address(), byte, f.shape.width)); }},
    Call{"d8_async", bytes4, false,
         [](const Fill& f) { HIP_CHECK(hipMemsetD8Async(f.address(), byte, f.shape.width, f.stream)); }},
    Call{"d16", halves2, false,
         [](const Fill& f) { HIP_CHECK(hipMemsetD16(f.address(), half, f.shape.width / 2)); }},
    Call{"d16_async", halves2, false,
         [](const Fill& f) { HIP_CHECK(hipMemsetD16Async(f.address(), half, f.shape.width / 2, f.stream)); }},
    Call{"d32", word, false,
         [](const Fill& f) { HIP_CHECK(hipMemsetD32(f.address(), word, f.shape.width / 4)); }},
    Call{"d32_async", word, false,
         [](const Fill& f) { HIP_CHECK(hipMemsetD32Async(f.address(), word, f.shape.width / 4, f.stream)); }},
    Call{"2d", bytes4, true,
         [](const Fill& f) {
           HIP_CHECK(hipMemset2D(f.to, f.shape.pitch, byte, f.shape.width, f.shape.rows));
         }},
    Call{"2d_async", bytes4, true,
         [](const Fill& f) {
           HIP_CHECK(hipMemset2DAsync(f.to, f.shape.pitch, byte, f.shape.width, f.shape.rows, f.stream));
         }},
    Call{"3d", bytes4, true, [](const Fill& f) { HIP_CHECK(hipMemset3D(f.slices(), byte, f.extent())); }},
    Call{"3d_async", bytes4, true,
         [](const Fill& f) { HIP_CHECK(hipMemset3DAsync(f.slices(), byte, f.extent(), f.stream)); }},
};

void measure(Bench& bench, const Call& call, std::size_t bytes, bool enqueue_only) {
  const Shape shape = call.pitched ? Shape{512, bytes / 512, 768} : Shape::linear(bytes);
  const DeviceView target = bench.device().scratch().device(shape.extent());
  const Fill fill{target.data, shape, call.name.ends_with("async") ? bench.stream() : nullptr};
  const auto issue = [&] { call.issue(fill); };
  bench.verify_writes(target, shape, Pattern::repeating(call.writes), [&] {
    enqueue_only ? bench.time_enqueue(fill.stream, issue) : bench.time_completion(fill.stream, issue);
  });
}

const Registrar registrar([](Catalogue& catalogue) {
  // The other forms end in the same code as one of these.
  const std::set<std::string_view> distinct{"sync", "async", "d32_async", "2d_async", "3d_async"};
  for (const Call& call : calls) {
    for (const std::size_t bytes : {4 * KiB, 64 * KiB, MiB, 16 * MiB}) {
      catalogue.add(
          fmt::format("memory/memset/{}/complete/bytes:{}", call.name, bytes),
          {.about = "hipMemset or one of its forms, and a wait for its stream: even the synchronous ones "
                    "may return early.",
           .suite = standard_if(bytes == 64 * KiB ? distinct.contains(call.name)
                                                  : call.name == "async" && bytes == 16 * MiB),
           .why_not_emulable = emulator_gap::moving(bytes)},
          [=](Bench& bench) { measure(bench, call, bytes, false); });
    }
    if (call.name.ends_with("async")) {
      catalogue.add(
          fmt::format("memory/memset/{}/enqueue/bytes:{}", call.name, 4 * KiB),
          {"An asynchronous fill alone, in batches.", call.name == "async" ? Suite::quick : Suite::full},
          [=](Bench& bench) { measure(bench, call, 4 * KiB, true); });
    }
  }
});

}  // namespace
}  // namespace hipgauge
