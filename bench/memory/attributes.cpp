// Asking what a pointer points to, as MPI libraries do for every buffer that they are given.
#include "harness/runner/catalogue.hpp"

namespace hipgauge {
namespace {

constexpr std::size_t bytes = 64 * KiB;
constexpr std::size_t inside = KiB;

void expect(bool condition) {
  if (!condition) {
    throw Failure("wrong data: hipPointerGetAttributes describes other memory");
  }
}

hipPointerAttribute_t time_query(Bench& bench, const void* pointer, hipError_t also_accepted = hipSuccess) {
  hipPointerAttribute_t attributes{};
  bench.time_batch(query_batch, [&] {
    if (const hipError_t status = hipPointerGetAttributes(&attributes, pointer); status != also_accepted) {
      check(status, "hipPointerGetAttributes");
    }
  });
  static_cast<void>(hipGetLastError());  // or the next launch would be handed an accepted error
  return attributes;
}

void on_device(Bench& bench) {
  const DeviceBuffer memory(bytes);
  expect(time_query(bench, memory.view(inside).data).devicePointer == memory.view(inside).data);
}

void pinned(Bench& bench) {
  const HostBuffer memory(Memory::pinned, bytes);
  expect(time_query(bench, memory.view(inside).data).hostPointer == memory.view(inside).data);
}

/// Before ROCm 6, and on NVIDIA, HIP answers memory that it does not know with an error.
void pageable(Bench& bench) {
  const HostBuffer memory(Memory::pageable, bytes);
  expect(time_query(bench, memory.view(inside).data, hipErrorInvalidValue).devicePointer == nullptr);
}

const Registrar registrar([](Catalogue& catalogue) {
  const auto add = [&](Memory memory, Suite suite, void (*measure)(Bench&)) {
    catalogue.add(fmt::format("memory/pointer_attributes/memory:{}", name(memory)),
                  {"hipPointerGetAttributes, in batches.", suite, child::mappings}, measure);
  };
  add(Memory::device, Suite::standard, on_device);
  add(Memory::pageable, Suite::standard, pageable);
  add(Memory::pinned, Suite::full, pinned);
});

}  // namespace
}  // namespace hipgauge
