// The steps by which a growing allocator gets memory: an address, memory, and a mapping between them.
#include "harness/hip/emulator_gaps.hpp"
#include "harness/runner/catalogue.hpp"

namespace hipgauge {
namespace {

/// The last three undo the first three, in reverse.
enum class Stage : std::uint8_t { reserve, create, map, set_access, unmap, release, free_address };

#if HIPGAUGE_HIP_AT_LEAST(5, 7)

class VirtualMemory {
 public:
  explicit VirtualMemory(int device) {
    properties_.type = hipMemAllocationTypePinned;
    properties_.location.type = hipMemLocationTypeDevice;
    properties_.location.id = device;
    access_.location = properties_.location;
    access_.flags = hipMemAccessFlagsProtReadWrite;
    std::size_t granule = 0;
    HIP_CHECK(hipMemGetAllocationGranularity(&granule, &properties_, hipMemAllocationGranularityMinimum));
    bytes_ = std::max(2 * MiB, granule);
    require_device_memory(bytes_);
  }
  VirtualMemory(const VirtualMemory&) = delete;
  VirtualMemory& operator=(const VirtualMemory&) = delete;
  ~VirtualMemory() {
    if (mapped_) {
      check_later(hipMemUnmap(address_, bytes_), "hipMemUnmap");
    }
    if (created_) {
      check_later(hipMemRelease(memory_), "hipMemRelease");
    }
    if (reserved_) {
      check_later(hipMemAddressFree(address_, bytes_), "hipMemAddressFree");
    }
  }

  void take(Stage stage) {
    switch (stage) {
      case Stage::reserve:
        HIP_CHECK(hipMemAddressReserve(&address_, bytes_, 0, hipDeviceptr_t{}, 0));
        reserved_ = true;
        break;
      case Stage::create:
        HIP_CHECK(hipMemCreate(&memory_, bytes_, &properties_, 0));
        created_ = true;
        break;
      case Stage::map:
        HIP_CHECK(hipMemMap(address_, bytes_, 0, memory_, 0));
        mapped_ = true;
        break;
      case Stage::set_access:
        HIP_CHECK(hipMemSetAccess(address_, bytes_, &access_, 1));
        break;
      case Stage::unmap:
        mapped_ = false;
        HIP_CHECK(hipMemUnmap(address_, bytes_));
        break;
      case Stage::release:
        created_ = false;
        HIP_CHECK(hipMemRelease(memory_));
        break;
      case Stage::free_address:
        reserved_ = false;
        HIP_CHECK(hipMemAddressFree(address_, bytes_));
        break;
    }
  }

  [[nodiscard]] DeviceView view() const { return {reinterpret_cast<std::byte*>(address_)}; }

 private:
  hipMemAllocationProp properties_{};
  hipMemAccessDesc access_{};
  std::size_t bytes_ = 0;
  hipDeviceptr_t address_{};
  hipMemGenericAllocationHandle_t memory_{};
  bool reserved_ = false;
  bool created_ = false;
  bool mapped_ = false;
};

void cycle(Bench& bench, Stage timed) {
  constexpr std::array making{Stage::reserve, Stage::create, Stage::map, Stage::set_access};
  constexpr std::array undoing{Stage::unmap, Stage::release, Stage::free_address};
  bench.device().require(hipDeviceAttributeVirtualMemoryManagementSupported, "virtual memory management");
  VirtualMemory memory(bench.device_index());
  bench.sample([&](Timer& timer) {
    const auto take = [&](Stage stage) { timer.time_if(stage == timed, [&] { memory.take(stage); }); };
    std::for_each(making.begin(), making.end(), take);
    std::for_each(undoing.begin(), undoing.end(), take);
  });
  for (const Stage stage : making) {
    memory.take(stage);
  }
  verify_usable(memory.view());
}

#else

void cycle(Bench& /*bench*/, Stage /*timed*/) { throw Skip("virtual memory management needs HIP 5.7"); }

#endif

const Registrar registrar([](Catalogue& catalogue) {
  for (const auto& [name, stage] : {std::pair{"reserve", Stage::reserve},
                                    {"create", Stage::create},
                                    {"map", Stage::map},
                                    {"set_access", Stage::set_access},
                                    {"unmap", Stage::unmap},
                                    {"release", Stage::release},
                                    {"free_address", Stage::free_address}}) {
    catalogue.add(
        fmt::format("memory/virtual/{}", name),
        {.about = "hipMemAddressReserve, hipMemCreate, hipMemMap or hipMemSetAccess of 2 MiB, or a call that "
                  "undoes one.",
         .child = child::mappings,
         .why_not_emulable = emulator_gap::virtual_memory},
        [timed = stage](Bench& bench) { cycle(bench, timed); });
  }
});

}  // namespace
}  // namespace hipgauge
