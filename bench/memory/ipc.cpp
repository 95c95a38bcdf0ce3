// Opening memory that another process has allocated.
#include <cstring>

#include "harness/machine/emulator.hpp"
#include "harness/runner/catalogue.hpp"
#include "harness/runner/helper.hpp"

namespace hipgauge {
namespace {

HIPGAUGE_HANDLE(ImportedMemory, void*, hipIpcCloseMemHandle);

constexpr std::size_t shared_bytes = 4 * MiB;
constexpr Shape marked{KiB, 1, KiB};

void export_memory(const HelperRole::Answer& answer) {
  const DeviceBuffer memory(shared_bytes);
  write(memory.view(), marked, Pattern::poison());
  HIP_CHECK(hipMemcpy(memory.view().data, Pattern::varied().piece(0, marked.width).data(), marked.width,
                      hipMemcpyHostToDevice));
  HIP_CHECK(hipDeviceSynchronize());
  hipIpcMemHandle_t handle{};
  const hipError_t status = hipIpcGetMemHandle(&handle, memory.view().data);
  // AMD's runtime gives the second where the kernel driver and HSA_ENABLE_IPC_MODE_LEGACY do not agree.
  if (status == hipErrorNotSupported || status == hipErrorInvalidValue) {
    throw Skip(fmt::format("the driver shares no memory between processes: hipIpcGetMemHandle gives {}",
                           hipGetErrorName(status)));
  }
  check(status, "hipIpcGetMemHandle");
  answer({reinterpret_cast<const unsigned char*>(&handle), sizeof(handle)});
}

const HelperRole exporter("export_memory", export_memory);

/// One helper serves every repetition, since starting a runtime takes longer than all of them.
hipIpcMemHandle_t exported(int device) {
  static Once<std::unique_ptr<Helper>> helper;
  const auto& bytes = helper.get([&] { return std::make_unique<Helper>(exporter, device); })->answer();
  hipIpcMemHandle_t handle{};
  std::memcpy(&handle, bytes.data(), std::min(bytes.size(), sizeof(handle)));
  return handle;
}

ImportedMemory import(const hipIpcMemHandle_t& handle) {
  ImportedMemory memory;
  HIP_CHECK(hipIpcOpenMemHandle(memory.out(), handle, hipIpcMemLazyEnablePeerAccess));
  if (memory.get() == nullptr) {
    throw Failure("wrong data: hipIpcOpenMemHandle gave no address");
  }
  return memory;
}

void verify_import(const hipIpcMemHandle_t& handle) {
  const ImportedMemory memory = import(handle);
  verify(DeviceView{static_cast<std::byte*>(memory.get())}, marked, Pattern::varied());
}

/// Nothing tells whether the emulator runs with its daemon, so a trial does.
void require_one_emulated_gpu(int device) {
  try {
    verify_import(exported(device));
  } catch (const Failure& failure) {
    throw Skip(
        fmt::format("the emulator shares memory between processes only with --daemon: {}", failure.what()));
  }
}

void cycle(Bench& bench, bool time_opening) {
  if (emulator()) {
    require_one_emulated_gpu(bench.device_index());
  }
  const hipIpcMemHandle_t handle = exported(bench.device_index());
  bench.sample([&](Timer& timer) {
    ImportedMemory memory;
    timer.time_if(time_opening, [&] { memory = import(handle); });
    timer.time_if(!time_opening, [&] { memory.destroy(); });
  });
  verify_import(handle);
}

const Registrar registrar([](Catalogue& catalogue) {
  const Traits traits{.about = "hipIpcOpenMemHandle or hipIpcCloseMemHandle, on 4 MiB of another process.",
                      .child = child::mappings,
                      .slow_to_count = true};
  catalogue.add("memory/ipc/open", traits, [](Bench& bench) { cycle(bench, true); });
  catalogue.add("memory/ipc/close", traits, [](Bench& bench) { cycle(bench, false); });
});

}  // namespace
}  // namespace hipgauge
