// Copies from the measured device to the next one.
#include "harness/hip/emulator_gaps.hpp"
#include "memcpy/copy.hpp"

namespace hipgauge::copies {
namespace {

class CurrentDevice {
 public:
  CurrentDevice(int index, int back_to) : back_to_(back_to) { HIP_CHECK(hipSetDevice(index)); }
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;
  ~CurrentDevice() { check_later(hipSetDevice(back_to_), "hipSetDevice"); }

 private:
  int back_to_;
};

void enable_direct_access(int own, int peer) {
  int possible = 0;
  HIP_CHECK(hipDeviceCanAccessPeer(&possible, own, peer));
  if (possible == 0) {
    return;  // the runtime then copies through the host
  }
  const hipError_t status = hipDeviceEnablePeerAccess(peer, 0);
  if (status == hipErrorPeerAccessAlreadyEnabled) {
    static_cast<void>(hipGetLastError());
  } else {
    check(status, "hipDeviceEnablePeerAccess");
  }
}

void peer_copy(Bench& bench, std::size_t bytes) {
  const int own = bench.device_index();
  const int peer = (own + 1) % count_devices();
  enable_direct_access(own, peer);
  const Shape shape = Shape::linear(bytes);
  const DeviceView from = bench.device().scratch().device(bytes);
  write(from, shape, Pattern::varied());
  // The peer is current while its buffer is poisoned and verified, so that those wait for the right device.
  const CurrentDevice on_peer(peer, own);
  const DeviceBuffer target(bytes + Scratch::slack);
  bench.verify_writes(target.view(), shape, Pattern::varied(), [&] {
    const CurrentDevice on_own(own, peer);
    bench.time_completion(bench.stream(), [&, stream = bench.stream()] {
      HIP_CHECK(hipMemcpyPeerAsync(target.view().data, peer, from.data, own, bytes, stream));
    });
  });
}

void require_second_device() {
  if (count_devices() < 2) {
    throw Skip("needs a second GPU");
  }
}

const Registrar registrar([](Catalogue& catalogue) {
  for (const std::size_t bytes : {std::size_t{8}, 64 * KiB, MiB, 16 * MiB}) {
    catalogue.add("memcpy/peer/device/async/complete/" + bytes_axis(bytes),
                  {.about = "hipMemcpyPeerAsync to the next device and hipStreamSynchronize, with peer "
                            "access on where it exists.",
                   .suite = standard_if(bytes == 8 || bytes == 16 * MiB),
                   .child = child::second_device,
                   .precondition = require_second_device,
                   .why_not_emulable = emulator_gap::moving(bytes)},
                  [bytes](Bench& bench) { peer_copy(bench, bytes); });
  }
});

}  // namespace
}  // namespace hipgauge::copies
