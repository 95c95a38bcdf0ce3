// HSA, the interface through which AMD's runtime gives the GPU work and waits for it.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <span>

namespace hipgauge {

/// A function's first eight, each as an integer.
using Arguments = std::array<long long, 8>;

struct HsaFunction {
  enum class Role : std::uint8_t { wait, reserve_packets, store_signal, transfer };

  const char* name;
  Role role;
  /// Of a transfer: which argument is its number of dependencies, from 0.
  std::size_t dependencies = 0;
  std::uintptr_t address = 0;

  /// Whether the GPU, or a thread that tidies up after it, has something to do afterwards.
  [[nodiscard]] bool wakes_others() const { return role != Role::reserve_packets; }
};

/// Those that the loaded HSA library had at the latest `find_hsa`. None without one.
std::span<const HsaFunction> hsa_functions();

/// It allocates, so the time for it is not just before a count.
void find_hsa();

/// Whether the thread that calls HIP is the one that calls HSA, so that stepping it tells what HSA is given.
bool caller_drives_hsa();

/// Follows one thread's calls. It never allocates, so a signal handler may use it.
class HsaWatch {
 public:
  [[nodiscard]] const HsaFunction* function_at(std::uintptr_t address) const {
    return find(functions_, address);
  }

  /// The packets and dependencies that a call, which is about to be made, hands over.
  std::uint16_t packets(const HsaFunction& function, const Arguments& arguments);

 private:
  struct Packet;
  struct Queue;

  static const HsaFunction* find(std::span<const HsaFunction> functions, std::uintptr_t address);

  std::span<const HsaFunction> functions_ = hsa_functions();
  /// The queue in which packets are reserved, and how many, until its doorbell is rung.
  const Queue* queue_ = nullptr;
  std::uint64_t reserved_ = 0;
};

/// Keeps the thread that runs HSA's handlers from doing so, for its lifetime or until the limit. That thread
/// is where AMD's runtime completes commands. It is held in a callback, and so with none of the runtime's
/// locks.
class HandlerHold {
 public:
  explicit HandlerHold(std::chrono::nanoseconds limit);
  HandlerHold(const HandlerHold&) = delete;
  HandlerHold& operator=(const HandlerHold&) = delete;
  ~HandlerHold();

  /// Whether the thread could be held at all.
  [[nodiscard]] bool began() const { return began_; }
  [[nodiscard]] bool ran_out() const;

 private:
  struct Shared;

  std::shared_ptr<Shared> shared_;
  bool began_ = false;
};

}  // namespace hipgauge
