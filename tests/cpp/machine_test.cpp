// Reading the machine, from made-up sysfs trees.
#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "harness/machine/host.hpp"
#include "harness/machine/loaded.hpp"
#include "harness/machine/monitor.hpp"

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
  put(kfd / "topology/nodes/2/properties", "simd_count 152\nlocation_id 49411\ndomain 0\n");
  put(kfd / "topology/nodes/2/gpu_id", "777\n");
  put(kfd / "proc/10/queues/0/gpuid", "777");
  put(kfd / "proc/11/queues/4/gpuid", "777");
  put(kfd / "proc/12/queues/0/gpuid", "888");

  const Readings readings = read_amd_gpu(root, "0000:c1:00.3");
  EXPECT_EQ(readings.fixed, (Fields{{"kernel_driver_version", "6.10.5"},
                                    {"compute_partition", "CPX"},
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

TEST_F(Machine, TheHostIsDescribedOrUnknown) {
  put(root / "proc/cpuinfo",
      "cpu family\t: 6\nmodel name\t: A Processor\nmodel\t\t: 207\nflags\t\t: fpu hypervisor\n");
  put(gpu / "iommu_group/type", "identity\n");
  EXPECT_EQ(describe_host(root, gpu).at("gpu_pci_id"), "unknown");
  put(gpu / "vendor", "0x1002\n");
  put(gpu / "device", "0x74a1\n");
  put(gpu / "revision", "0x00\n");
  const Fields host = describe_host(root, gpu);
  EXPECT_EQ(host.at("gpu_pci_id"), "1002:74a1:00");
  EXPECT_EQ(host.at("cpu_model"), "207");
  EXPECT_EQ(host.at("cpu_name"), "A Processor");
  EXPECT_EQ(host.at("virtualization"), "virtual machine");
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

TEST(Environment, KeepsWhatChangesResultsAndNoSecret) {
  const std::array<const char*, 9> variables{"HSA_XNACK=1",       "LD_PRELOAD=a=b.so", "HOME=/",
                                             "NVIDIA_API_KEY=x",  "ROCM_Token=x",      "AMD_LICENSE_FILE=x",
                                             "GPU_DB_PASSWORD=x", "LD_PRELOAD_NOT=x",  nullptr};
  EXPECT_EQ(describe_environment(variables.data()),
            (Fields{{"env.HSA_XNACK", "1"}, {"env.LD_PRELOAD", "a=b.so"}}));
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
