// Asking what a pointer points to, as MPI libraries do for every buffer that they are given.
#include "harness/runner/catalogue.hpp"

namespace hipgauge {
namespace {

constexpr std::size_t bytes = 64 * KiB;
constexpr std::size_t inside = KiB;

void expect(bool condition) {
  if (!condition) {
    throw Failure("wrong data: the runtime describes other memory");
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

/// Memory that the runtime does not know may give an error.
void one_attribute(Bench& bench, void* pointer, bool known) {
  hipDeviceptr_t found{};
  const hipError_t accepted = known ? hipSuccess : hipErrorInvalidValue;
  bench.time_batch(query_batch, [&] {
    const hipError_t status =
        hipPointerGetAttribute(&found, HIP_POINTER_ATTRIBUTE_DEVICE_POINTER, device_address(pointer));
    if (status != accepted) {
      check(status, "hipPointerGetAttribute");
    }
  });
  static_cast<void>(hipGetLastError());
  expect(!known || found == device_address(pointer));
}

void address_range(Bench& bench) {
  const DeviceBuffer memory(bytes);
  hipDeviceptr_t start{};
  std::size_t size = 0;
  bench.time_batch(query_batch, [&, pointer = device_address(memory.view(inside).data)] {
    HIP_CHECK(hipMemGetAddressRange(&start, &size, pointer));
  });
  expect(start == device_address(memory.view().data) && size >= bytes);
}

void free_memory(Bench& bench) {
  std::size_t free = 0;
  std::size_t total = 0;
  bench.time([&] { HIP_CHECK(hipMemGetInfo(&free, &total)); });
  expect(total > 0 && free <= total);
}

const Registrar registrar([](Catalogue& catalogue) {
  const auto add = [&](Memory memory, Suite suite, void (*measure)(Bench&)) {
    catalogue.add(fmt::format("memory/pointer_attributes/memory:{}", name(memory)),
                  {"hipPointerGetAttributes, in batches.", suite, child::mappings}, measure);
  };
  add(Memory::device, Suite::standard, on_device);
  add(Memory::pageable, Suite::standard, pageable);
  add(Memory::pinned, Suite::full, pinned);
  const Traits single{"hipPointerGetAttribute or hipMemGetAddressRange, in batches.", Suite::standard,
                      child::mappings};
  catalogue.add("memory/pointer_attribute/memory:device", single,
                [](Bench& bench) { one_attribute(bench, DeviceBuffer(bytes).view(inside).data, true); });
  catalogue.add("memory/pointer_attribute/memory:pageable", single, [](Bench& bench) {
    one_attribute(bench, HostBuffer(Memory::pageable, bytes).view(inside).data, false);
  });
  catalogue.add("memory/address_range", single, address_range);
  catalogue.add("memory/get_info", {"hipMemGetInfo.", Suite::standard, child::mappings}, free_memory);
});

}  // namespace
}  // namespace hipgauge
