// The list of all benchmarks. Each source file adds its own through a static `Registrar`.
#pragma once

#include <deque>
#include <initializer_list>
#include <string>

#include "harness/runner/bench.hpp"

namespace hipgauge {

/// Each suite holds those before it.
enum class Suite : std::uint8_t { quick, standard, full };
inline constexpr std::array suites{Suite::quick, Suite::standard, Suite::full};
std::string_view name(Suite suite);

inline Suite quick_if(bool condition) { return condition ? Suite::quick : Suite::standard; }
inline Suite standard_if(bool condition) { return condition ? Suite::standard : Suite::full; }

/// Benchmarks that leave the same kind of lasting state share a child process.
namespace child {
inline constexpr std::string_view many_streams = "many_streams";
inline constexpr std::string_view priority_queues = "priority_queues";
inline constexpr std::string_view masked_queues = "masked_queues";
inline constexpr std::string_view cooperative_queue = "cooperative_queue";
inline constexpr std::string_view crowd = "crowd";
inline constexpr std::string_view host_threads = "host_threads";
inline constexpr std::string_view allocations = "allocations";
inline constexpr std::string_view mappings = "mappings";
inline constexpr std::string_view memory_pools = "memory_pools";
inline constexpr std::string_view second_device = "second_device";
inline constexpr std::string_view managed_memory = "managed_memory";

constexpr std::string_view for_priority(Priority priority) {
  return needs_own_queues(priority) ? priority_queues : "";
}
}  // namespace child

/// Whether a repetition takes enough samples for a p99 however long they take, and whether the gate judges
/// it.
enum class Tail : std::uint8_t { optional, reported, gated };

struct Traits {
  /// What the figure includes. Rows of one kind share the text, which --catalogue prints.
  std::string_view about;
  Suite suite = Suite::standard;
  /// The child process in which it runs, if any.
  std::string_view child{};
  Tail tail = Tail::optional;
  /// Throws Skip where the benchmark cannot run. It spares starting a child only to learn that.
  void (*precondition)() = nullptr;
  /// Raise it when a change to the code moves the figure.
  int revision = 1;
  /// One operation is a hundred thousand instructions or so. Counting processes share such rows out evenly.
  bool slow_to_count = false;
  /// For a figure that is no call's time, but the time spent in each second: the counter that has it as a
  /// share.
  std::string_view load_counter{};
  /// Taking turns with another process moves its figure, so in lockstep it is measured whole, in a child.
  bool feels_neighbours = false;
  /// Asked under AMD's emulator only. An answer that is not empty skips the benchmark, with that reason.
  std::string_view (*why_not_emulable)() = nullptr;
  /// For a cold one: a child whose benchmarks it does not disturb, so that they may follow it in its process.
  std::string_view then{};
};

struct Entry {
  std::string name;
  Traits traits;
  std::function<void(Bench&)> body;
  /// Measures something that happens once in a process, so it has one repetition of one sample.
  bool cold = false;

  /// It shows the state of the machine, and not the runtime's.
  [[nodiscard]] bool is_control() const { return name.starts_with("control/"); }
};

class Catalogue {
 public:
  void add(std::string name, const Traits& traits, std::function<void(Bench&)> body);

  /// Figures that `measure` takes in a fresh process of their own, given the device's index. It times one
  /// region for each name, in order.
  void add_cold(const std::vector<std::string>& names, Traits traits,
                const std::function<void(Timer&, int)>& measure);

  [[nodiscard]] const std::deque<Entry>& entries() const { return entries_; }

  static Catalogue& global();

 private:
  std::deque<Entry> entries_;
  std::deque<std::string> cold_children_;
};

struct Registrar {
  explicit Registrar(void (*add)(Catalogue&)) noexcept { add(Catalogue::global()); }
};

using Selection = std::vector<const Entry*>;

}  // namespace hipgauge
