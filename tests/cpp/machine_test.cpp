// Reading the machine, from made-up sysfs trees.
#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "harness/machine/gpu_metrics.hpp"
#include "harness/machine/host.hpp"
#include "harness/machine/loaded.hpp"
#include "harness/machine/monitor.hpp"
#include "harness/machine/switches.hpp"

namespace hipgauge {
namespace {

class Machine : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root); }

  static void put(const Path& file, const std::string& content) {
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << content;
  }

  template <class Word>
  std::string throttling(char revision, std::size_t offset, Word word) {
    std::string table(128, '\0');
    table[2] = 1;
    table[3] = revision;
    std::memcpy(&table[offset], &word, sizeof(word));
    put(gpu / "gpu_metrics", table);
    return read_amd_gpu(root, "0000:c1:00.0").health["health.throttle_reasons"];
  }

  Path root = Path(testing::TempDir()) / fmt::format("hipgauge-{}", getpid());
  Path gpu = root / "sys/bus/pci/devices/0000:c1:00.0";
};

TEST_F(Machine, AnAmdPartitionIsReadFromItsDevice) {
  put(root / "sys/module/amdgpu/version", "6.10.5\n");
  put(gpu / "current_compute_partition", "CPX\n");
  put(gpu / "max_link_speed", "32.0 GT/s PCIe\n");
  put(gpu / "current_link_width", "8\n");
  put(gpu / "hwmon/hwmon3/freq1_input", "2100000000\n");
  put(gpu / "hwmon/hwmon3/temp2_input", "61000\n");
  const Path kfd = root / "sys/class/kfd/kfd";
  put(kfd / "topology/nodes/2/properties",
      "simd_count 152\nlocation_id 49411\ndomain 0\nnum_sdma_engines 2\nnum_sdma_xgmi_engines 14\n"
      "num_sdma_queues_per_engine 8\nnum_cp_queues 24\n");
  put(gpu / "power_dpm_force_performance_level", "auto\n");
  put(kfd / "topology/nodes/2/gpu_id", "777\n");
  put(kfd / "proc/10/queues/0/gpuid", "777");
  put(kfd / "proc/11/queues/4/gpuid", "777");
  put(kfd / "proc/12/queues/0/gpuid", "888");

  const Readings readings = read_amd_gpu(root, "0000:c1:00.3");
  EXPECT_EQ(readings.fixed, (Fields{{"kernel_driver_version", "6.10.5"},
                                    {"compute_partition", "CPX"},
                                    {"gpu_compute_queues", "24"},
                                    {"gpu_dma_queues", "16"},
                                    {"gpu_performance_level", "auto"},
                                    {"pcie_link", "32.0 GT/s PCIe x8"}}));
  EXPECT_EQ(readings.health, (Fields{{"health.core_clock_mhz", "2100"},
                                     {"health.temperature_c", "61"},
                                     {"health.other_processes", "1"}}));
}

TEST_F(Machine, AmdThrottlingIsReadByTheTablesRevision) {
  EXPECT_EQ(throttling(1, 68, std::uint32_t{0x20}), "throttle_status=0x20");
  EXPECT_EQ(throttling(2, 68, UINT32_MAX), "");
  EXPECT_EQ(throttling(3, 112, std::uint64_t{1} << 36U), "none");
  EXPECT_EQ(throttling(3, 112, std::uint64_t{1}), "throttle_status=0x1");
  EXPECT_EQ(throttling(4, 40, std::uint32_t{0}), "");
  EXPECT_EQ(throttling(7, 48, std::uint32_t{12345}), "none");
}

TEST_F(Machine, TheLinkIsTheSlotsAndNotTheOneInsideTheCard) {
  const Path port = root / "sys/devices/pci0000:00/0000:00:01.1";
  const Path card = port / "0000:bf:00.0";
  const Path inner_bridge = card / "0000:c0:00.0";
  const auto link = [](const Path& hop, const std::string& speed, const std::string& width) {
    put(hop / "max_link_speed", speed + "\n");
    put(hop / "current_link_width", width + "\n");
  };
  link(port, "8.0 GT/s PCIe", "4");
  link(card, "16.0 GT/s PCIe", "4");
  link(inner_bridge, "Unknown", "0");
  link(inner_bridge / gpu.filename(), "16.0 GT/s PCIe", "16");
  create_directories(gpu.parent_path());
  create_directory_symlink(inner_bridge / gpu.filename(), gpu);
  EXPECT_EQ(read_amd_gpu(root, gpu.filename()).fixed.at("pcie_link"), "8.0 GT/s PCIe x4");
  EXPECT_EQ(read_amd_gpu(root, "0000:ff:00.0").fixed, Fields{});
}

TEST_F(Machine, ALinkThatIsNarrowOnlyWhileIdleCountsAsWide) {
  put(gpu / "max_link_speed", "16.0 GT/s PCIe\n");
  put(gpu / "max_link_width", "16\n");
  put(gpu / "current_link_width", "1\n");
  put(gpu / "pp_dpm_pcie", "0: 2.5GT/s, x1 310Mhz *\n1: 16.0GT/s, x16 619Mhz\n");
  EXPECT_EQ(read_amd_gpu(root, gpu.filename()).fixed.at("pcie_link"), "16.0 GT/s PCIe x16");
  put(gpu / "pp_dpm_pcie", "0: 2.5GT/s, x16 310Mhz *\n1: 16.0GT/s, x16 619Mhz\n");
  EXPECT_EQ(read_amd_gpu(root, gpu.filename()).fixed.at("pcie_link"), "16.0 GT/s PCIe x1");
}

template <class... Numbers>
std::string packed(Numbers... numbers) {
  return (std::string(reinterpret_cast<const char*>(&numbers), sizeof(numbers)) + ...);
}

/// Revision 1.9: a temperature, eight clocks, and the times for which power and the memory's heat held it
/// back.
std::string listed_metrics(std::uint32_t power, std::uint64_t heat) {
  const auto attribute = [](std::uint64_t type, std::uint64_t id, std::uint64_t length) {
    return packed(std::uint64_t{3} << 24U | type << 20U | id << 10U | length);
  };
  return packed(std::uint16_t{0}, '\1', '\11', std::uint32_t{4}) + attribute(2, 0, 1) +
         packed(std::uint16_t{60}) + attribute(2, 33, 8) + std::string(16, '\7') + attribute(4, 11, 1) +
         packed(power) + attribute(6, 14, 1) + packed(heat);
}

std::string throttling_between(const std::string& first, const std::string& second) {
  return amd_throttling([&, reads = 0]() mutable { return reads++ == 0 ? first : second; }).value_or(unknown);
}

TEST(GpuMetrics, ACounterThatGrowsIsThrottling) {
  const std::string before = listed_metrics(5, 9);
  EXPECT_EQ(throttling_between(before, before), "none");
  EXPECT_EQ(throttling_between(before, listed_metrics(6, 9)), "power_cap");
  EXPECT_EQ(throttling_between(before, listed_metrics(6, 1ULL << 40U)), "power_cap,memory_thermal");
  const auto fixed = [](std::uint32_t power) {
    return packed(std::uint16_t{0}, '\1', '\6') + std::string(36, '\0') + packed(power);
  };
  EXPECT_EQ(throttling_between(fixed(1), fixed(2)), "power_cap");
}

TEST(GpuMetrics, ATableThatDoesNotSayIsNoAllClear) {
  const std::string lacking = listed_metrics(UINT32_MAX, UINT64_MAX);
  EXPECT_EQ(throttling_between(lacking, lacking), unknown);
  EXPECT_EQ(throttling_between(listed_metrics(5, 9), ""), unknown);
  for (std::size_t size = 0; size < 54; ++size) {
    const std::string cut = listed_metrics(5, 9).substr(0, size);
    EXPECT_EQ(throttling_between(cut, cut), unknown) << size;
  }
}

TEST(Switches, AreReadFromTheRuntimesTableOfFlags) {
  struct Row {
    const char* name;
    const bool* value;
    int type = 1;
  };
  struct {
    bool direct = true;
    bool ignore = true;
    std::array<char, 40> dispatch{"AMD_DIRECT_DISPATCH"};
    std::array<char, 40> longer{"AMD_DIRECT_DISPATCH_2"};
    std::array<char, 40> priority{"DEBUG_HIP_IGNORE_STREAM_PRIORITY"};
    std::array<Row, 3> rows{
        {{longer.data(), &ignore}, {dispatch.data(), &direct}, {priority.data(), &ignore}}};
  } data;
  const LoadedObject library{
      .path = "", .segments = {{reinterpret_cast<std::uintptr_t>(&data), sizeof(data), false, true}}};
  EXPECT_EQ(describe_switches(library),
            (Fields{{"dispatch", "calling thread"}, {"stream_priorities", "ignored"}}));
  data.direct = false;
  data.rows[2] = {};  // a release from before that switch
  EXPECT_EQ(describe_switches(library),
            (Fields{{"dispatch", "helper thread"}, {"stream_priorities", "honoured"}}));
  data.rows[1].value = nullptr;
  EXPECT_EQ(describe_switches(library), (Fields{{"dispatch", unknown}, {"stream_priorities", unknown}}));
}

TEST_F(Machine, TheHostIsDescribedOrUnknown) {
  put(root / "proc/cpuinfo",
      "cpu family\t: 6\nmodel name\t: A Processor\nmodel\t\t: 207\nflags\t\t: fpu hypervisor\n");
  put(gpu / "iommu_group/type", "identity\n");
  EXPECT_EQ(describe_host(root, gpu).at("gpu_pci_id"), "unknown");
  put(root / "proc/sys/kernel/numa_balancing", "1\n");
  put(gpu / "vendor", "0x1002\n");
  put(gpu / "device", "0x74a1\n");
  put(gpu / "revision", "0x00\n");
  const Fields host = describe_host(root, gpu);
  EXPECT_EQ(host.at("gpu_pci_id"), "1002:74a1:00");
  EXPECT_EQ(host.at("cpu_model"), "207");
  EXPECT_EQ(host.at("cpu_name"), "A Processor");
  EXPECT_EQ(host.at("virtualization"), "virtual machine");
  EXPECT_EQ(host.at("numa_balancing"), "1");
  EXPECT_EQ(host.at("iommu"), "identity");
  EXPECT_EQ(host.at("cpu_governor"), "unknown");
}

TEST_F(Machine, BindingStaysWithinTheAllowedCpus) {
  const auto affinity = [&] { return parse_cpus(describe_host(root, gpu).at("cpu_affinity")); };
  const Cpus allowed = affinity();
  const int last = *allowed.rbegin();
  put(gpu / "local_cpulist", fmt::format("{}-{}\n", last + 1, last + 4));
  bind_near(gpu);
  EXPECT_EQ(affinity(), allowed);
  put(gpu / "local_cpulist", fmt::format("{}-{}\n", last, last + 4));
  bind_near(gpu);
  EXPECT_EQ(affinity(), Cpus{last});
}

TEST(Cpus, ListsRoundTrip) {
  EXPECT_EQ(parse_cpus("0-2,5,7-8"), (Cpus{0, 1, 2, 5, 7, 8}));
  EXPECT_EQ(format_cpus({0, 1, 2, 5, 7, 8}), "0-2,5,7-8");
  EXPECT_EQ(parse_cpus("rubbish"), Cpus{});
}

TEST_F(Machine, RocmsReleaseComesFromItsVersionFile) {
  const Path library = root / "_rocm_sdk_core/lib/libhsa-runtime64.so.1";
  EXPECT_EQ(rocm_release(library), "unknown");
  put(root / "_rocm_sdk_core/.info/version", "7.9.0-42\n");
  EXPECT_EQ(rocm_release(library), "7.9.0");
}

TEST(DriverRelease, ComesFromTheFileNameOrElseFromTheLibrary) {
  using namespace std::string_view_literals;
  const auto constants =
      "535.54.02\0/usr/share/nvidia/nvidia-application-profiles-595.45.04-rc:\0"
      "nvidia-application-profiles-rc.d"sv;
  EXPECT_EQ(release_in("libcuda.so.580.178.04", {}), "580.178.04");
  EXPECT_EQ(release_in("libcuda.so.1", {constants}), "595.45.04");
  EXPECT_EQ(release_in("libcuda.so.1", {"535.54.02"}), "unknown");
  EXPECT_EQ(release_in("libhsa-runtime64.so.1.15.60403", {}), "6.4.3");
  EXPECT_EQ(release_in("libhsa-runtime64.so.1.15.0", {}), "unknown");
}

}  // namespace
}  // namespace hipgauge
