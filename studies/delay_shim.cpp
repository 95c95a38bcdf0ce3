// Slows one runtime call from outside the benchmark, to prove that `ab` finds it. Load it with LD_PRELOAD:
// each hipMemcpy (on NVIDIA, cudaMemcpy) then takes DELAY_PERCENT longer than it took by itself.
#include <dlfcn.h>

#include <chrono>
#include <cstddef>
#include <cstdlib>

namespace {

using Memcpy = int (*)(void*, const void*, std::size_t, int);

int delayed(Memcpy real, void* to, const void* from, std::size_t bytes, int kind) {
  using Clock = std::chrono::steady_clock;
  static const char* const setting = std::getenv("DELAY_PERCENT");
  static const long percent = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
  const auto start = Clock::now();
  const int status = real(to, from, bytes, kind);
  const auto end = Clock::now();
  while (Clock::now() < end + (end - start) * percent / 100) {
  }
  return status;
}

}  // namespace

extern "C" int hipMemcpy(void* to, const void* from, std::size_t bytes, int kind) {
  static const auto real = reinterpret_cast<Memcpy>(dlsym(RTLD_NEXT, "hipMemcpy"));
  return delayed(real, to, from, bytes, kind);
}

extern "C" int cudaMemcpy(void* to, const void* from, std::size_t bytes, int kind) {
  static const auto real = reinterpret_cast<Memcpy>(dlsym(RTLD_NEXT, "cudaMemcpy"));
  return delayed(real, to, from, bytes, kind);
}
