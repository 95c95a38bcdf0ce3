// The steps by which a growing allocator gets memory: an address, memory, and a mapping between them.
#include "harness/runner/catalogue.hpp"

namespace hipgauge {
namespace {

/// The last three undo the first three, in reverse.
enum class Step : std::uint8_t { reserve, create, map, set_access, unmap, release, free_address };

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

  void take(Step step) {
    switch (step) {
      case Step::reserve:
        HIP_CHECK(hipMemAddressReserve(&address_, bytes_, 0, hipDeviceptr_t{}, 0));
        reserved_ = true;
        break;
      case Step::create:
        HIP_CHECK(hipMemCreate(&memory_, bytes_, &properties_, 0));
        created_ = true;
        break;
      case Step::map:
        HIP_CHECK(hipMemMap(address_, bytes_, 0, memory_, 0));
        mapped_ = true;
        break;
      case Step::set_access:
        HIP_CHECK(hipMemSetAccess(address_, bytes_, &access_, 1));
        break;
      case Step::unmap:
        mapped_ = false;
        HIP_CHECK(hipMemUnmap(address_, bytes_));
        break;
      case Step::release:
        created_ = false;
        HIP_CHECK(hipMemRelease(memory_));
        break;
      case Step::free_address:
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

void cycle(Bench& bench, Step timed) {
  constexpr std::array making{Step::reserve, Step::create, Step::map, Step::set_access};
  constexpr std::array undoing{Step::unmap, Step::release, Step::free_address};
  bench.device().require(hipDeviceAttributeVirtualMemoryManagementSupported, "virtual memory management");
  VirtualMemory memory(bench.device_index());
  bench.sample([&](Timer& timer) {
    const auto take = [&](Step step) { timer.time_if(step == timed, [&] { memory.take(step); }); };
    std::for_each(making.begin(), making.end(), take);
    std::for_each(undoing.begin(), undoing.end(), take);
  });
  for (const Step step : making) {
    memory.take(step);
  }
  verify_usable(memory.view());
}

#else

void cycle(Bench& /*bench*/, Step /*timed*/) { throw Skip("virtual memory management needs HIP 5.7"); }

#endif

const Registrar registrar([](Catalogue& catalogue) {
  for (const auto& [name, step] : {std::pair{"reserve", Step::reserve},
                                   {"create", Step::create},
                                   {"map", Step::map},
                                   {"set_access", Step::set_access},
                                   {"unmap", Step::unmap},
                                   {"release", Step::release},
                                   {"free_address", Step::free_address}}) {
    catalogue.add(
        fmt::format("memory/virtual/{}", name),
        {"hipMemAddressReserve, hipMemCreate, hipMemMap or hipMemSetAccess of 2 MiB, or a call that "
         "undoes one.",
         Suite::standard, child::mappings},
        [timed = step](Bench& bench) { cycle(bench, timed); });
  }
});

}  // namespace
}  // namespace hipgauge
