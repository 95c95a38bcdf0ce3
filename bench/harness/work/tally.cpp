#include "harness/work/tally.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <set>

#include "harness/machine/emulator.hpp"
#include "harness/work/libraries.hpp"
#include "harness/work/system_calls.hpp"

namespace hipgauge {
namespace {

/// A function whose locked instructions depend on the state in which it finds things.
struct Rule {
  bool of_allocator = false;
  bool allocates = false;
  std::size_t most_atomics = 0;
};

/// A sanitizer or a preloaded library may replace any of them, so each is looked for in front of and behind
/// this executable.
std::map<std::uintptr_t, Rule> find_rules() {
  std::map<std::uintptr_t, Rule> rules;
  const auto add = [&](Rule rule, std::initializer_list<const char*> names) {
    for (const char* name : names) {
      for (void* scope : {RTLD_DEFAULT, RTLD_NEXT}) {  // NOLINT(performance-no-int-to-ptr)
        rules.emplace(reinterpret_cast<std::uintptr_t>(dlsym(scope, name)), rule);
      }
    }
  };
  add({.of_allocator = true, .allocates = true},
      {"malloc", "calloc", "realloc", "posix_memalign", "aligned_alloc", "memalign", "valloc", "_Znwm",
       "_Znam", "_ZnwmRKSt9nothrow_t", "_ZnamRKSt9nothrow_t", "_ZnwmSt11align_val_t",
       "_ZnamSt11align_val_t"});
  add({.of_allocator = true},
      {"free", "_ZdlPv", "_ZdlPvm", "_ZdaPv", "_ZdaPvm", "_ZdlPvSt11align_val_t", "_ZdlPvmSt11align_val_t"});
  add({}, {"pthread_cond_wait", "pthread_cond_timedwait", "pthread_cond_clockwait", "pthread_cond_signal",
           "pthread_cond_broadcast", "sem_wait", "sem_timedwait", "sem_clockwait", "sem_post"});
  add({.most_atomics = 1}, {"pthread_mutex_lock", "pthread_mutex_timedlock", "pthread_mutex_clocklock",
                            "pthread_mutex_unlock", "pthread_spin_lock"});
  return rules;
}

/// The emulator replaces libc's ioctl, mmap and the like, so a call of one of those stands for a system call.
std::map<std::uintptr_t, std::uint16_t> find_emulated_syscalls() {
  std::map<std::uintptr_t, std::uint16_t> numbers;
  for (const Segment& code : emulated_code()) {
    for (const auto& [number, name] : known_syscalls()) {
      for (const std::string& function : {name, name + "64"}) {
        if (const auto address = reinterpret_cast<std::uintptr_t>(dlsym(RTLD_DEFAULT, function.c_str()));
            code.holds(address)) {
          numbers.emplace(address, number);
        }
      }
    }
  }
  return numbers;
}

void mark_atomics_and_allocations(Trace& trace) {
  static const std::map<std::uintptr_t, Rule> rules = find_rules();
  // Of the outermost function with a rule, while the thread is in one.
  std::uintptr_t return_slot = 0;
  Rule left;
  for (Step& step : trace.steps) {
    if (step.stack > return_slot) {
      return_slot = 0;
    }
    if (const auto rule = return_slot != 0 ? rules.end() : rules.find(step.address); rule != rules.end()) {
      return_slot = step.stack;
      left = rule->second;
      step.counts_as_allocation = left.allocates;
    }
    step.in_allocator = return_slot != 0 && left.of_allocator;
    if (step.kind == Step::Kind::atomic && (return_slot == 0 || left.most_atomics != 0)) {
      step.counts_as_atomic = true;
      left.most_atomics -= return_slot != 0 ? 1 : 0;
    }
  }
}

void mark_syscalls(Trace& trace) {
  static const std::map<std::uintptr_t, std::uint16_t> emulated = find_emulated_syscalls();
  // The rounds of one wait pause by the same system call at the same depth of the stack.
  std::set<std::pair<std::uint16_t, std::uintptr_t>> waits;
  for (Step& step : trace.steps) {
    if (const auto found = emulated.find(step.address); found != emulated.end()) {
      step.kind = Step::Kind::syscall;
      step.syscall_number = found->second;
    }
    if (step.kind == Step::Kind::syscall && !is_wake_or_sleep(step.syscall_number, step.second_argument)) {
      step.counts_as_syscall =
          !is_pause(step.syscall_number) || waits.emplace(step.syscall_number, step.stack).second;
    }
  }
}

}  // namespace

Tally tally(Trace& trace) {
  mark_atomics_and_allocations(trace);
  mark_syscalls(trace);
  Tally sums{.instructions = trace.steps.size()};
  for (const Step& step : trace.steps) {
    sums.allocator_instructions += step.in_allocator ? 1 : 0;
    sums.syscalls += step.counts_as_syscall ? 1 : 0;
    sums.atomics += step.counts_as_atomic ? 1 : 0;
    sums.allocations += step.counts_as_allocation ? 1 : 0;
    sums.packets += step.packets;
    sums.paused = sums.paused || (step.counts_as_syscall && is_pause(step.syscall_number));
  }
  for (const LoadedObject& object : loaded_objects()) {
    if (is_vendor_library(library_name(object))) {
      sums.runtime_instructions +=
          std::ranges::count_if(trace.steps, [&](const Step& step) { return object.holds(step.address); });
    }
  }
  return sums;
}

}  // namespace hipgauge
