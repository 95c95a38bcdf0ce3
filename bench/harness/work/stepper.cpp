#include "harness/work/stepper.hpp"

#include <stdexcept>
#include <utility>

#ifdef __x86_64__

#include <sched.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "harness/machine/emulator.hpp"
#include "harness/machine/loaded.hpp"
#include "harness/machine/sysfs.hpp"
#include "harness/work/instruction.hpp"
#include "harness/work/trap_flag.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): the addresses here come from registers

namespace hipgauge {
namespace {

/// SYS_clone3, which older headers lack.
constexpr greg_t clone3 = 435;
constexpr std::uint64_t trap_signal_bit = 1ULL << (SIGTRAP - 1);

/// The handler may not allocate, so the trace has room for every step beforehand.
struct Stepping {
  Trace trace;
  std::size_t steps_left = 0;
  std::uintptr_t previous = 0;
  /// Where the thread goes on after the system call that it has just made, else 0.
  std::uintptr_t after_syscall = 0;
  /// A call into any of these counts as one instruction.
  std::vector<Segment> opaque;
  /// When one of these functions returns, to `after_waking`, the emulator gets time to catch up.
  std::vector<std::uintptr_t> waking;
  std::uintptr_t after_waking = 0;
} stepping;

/// A thread that starts inside a traced region inherits the trap flag, but not this.
thread_local bool traced = false;

void cut(ucontext_t& context, Trace::Cut reason) {
  stepping.trace.cut = reason;
  context.uc_mcontext.gregs[REG_EFL] &= ~trap_flag::bit;
}

/// A trap kills a thread that blocks it, and libc blocks every signal while it starts a thread. So the
/// handler changes the mask in the kernel's place, and leaves SIGTRAP out.
void change_signal_mask(ucontext_t& context) {
  greg_t* registers = context.uc_mcontext.gregs;
  std::uint64_t old = 0;
  std::uint64_t given = 0;
  std::memcpy(&old, &context.uc_sigmask, sizeof(old));
  std::memcpy(&given, reinterpret_cast<const void*>(registers[REG_RSI]), sizeof(given));
  const std::uint64_t mask =
      (static_cast<int>(registers[REG_RDI]) == SIG_BLOCK ? old | given : given) & ~trap_signal_bit;
  std::memcpy(&context.uc_sigmask, &mask, sizeof(mask));
  if (registers[REG_RDX] != 0) {
    std::memcpy(reinterpret_cast<void*>(registers[REG_RDX]), &old, sizeof(old));
  }
  registers[REG_RAX] = SYS_sched_yield;  // a call that changes nothing, and returns 0
}

void before_syscall(ucontext_t& context) {
  const greg_t* registers = context.uc_mcontext.gregs;
  const greg_t number = registers[REG_RAX];
  const greg_t first = registers[REG_RDI];
  const bool has_second = registers[REG_RSI] != 0;
  stepping.trace.syscalls.push_back(static_cast<std::uint32_t>(number));
  const auto starts_process = [](std::uint64_t clone_flags) { return (clone_flags & CLONE_THREAD) == 0; };
  // A new process would inherit the trap flag, and die of it once it drops the handler.
  if (number == SYS_fork || number == SYS_vfork || (number == SYS_clone && starts_process(first)) ||
      (number == clone3 && first != 0 && starts_process(*reinterpret_cast<const std::uint64_t*>(first)))) {
    cut(context, Trace::Cut::new_process);
  } else if (number == SYS_rt_sigaction && static_cast<int>(first) == SIGTRAP && has_second) {
    cut(context, Trace::Cut::trap_taken);
  } else if (number == SYS_rt_sigprocmask && has_second &&
             (static_cast<int>(first) == SIG_BLOCK || static_cast<int>(first) == SIG_SETMASK)) {
    change_signal_mask(context);
  }
}

/// Each round of a repeated copy or fill would trap. This does all but the last of them at full speed.
void hasten(greg_t* registers, const Instruction& instruction) {
  constexpr greg_t backwards = 0x400;
  const auto rounds = static_cast<std::uint64_t>(registers[REG_RCX]);
  if (rounds < 2 || (registers[REG_EFL] & backwards) != 0) {
    return;
  }
  std::uint64_t left = rounds - 1;
#define REPEAT(operation)                                                       \
  asm volatile("rep " operation                                                 \
               : "+D"(registers[REG_RDI]), "+S"(registers[REG_RSI]), "+c"(left) \
               : "a"(registers[REG_RAX])                                        \
               : "memory")
  const bool copies = instruction.kind == Instruction::Kind::repeated_copy;
  // NOLINTBEGIN(bugprone-branch-clone): the branches differ in their assembly
  if (instruction.width == 1 && copies) {
    REPEAT("movsb");
  } else if (instruction.width == 1) {
    REPEAT("stosb");
  } else if (instruction.width == 4 && copies) {
    REPEAT("movsl");
  } else if (instruction.width == 4) {
    REPEAT("stosl");
  } else if (copies) {
    REPEAT("movsq");
  } else {
    REPEAT("stosq");
  }
  // NOLINTEND(bugprone-branch-clone)
#undef REPEAT
  registers[REG_RCX] = 1;
}

[[gnu::naked]] void only_return() { asm("ret"); }

/// The vDSO reads the clock again if the kernel has ticked meanwhile, which a stepped thread often gives it
/// time to do, and an emulator's steps are not the runtime's. So the handler makes the call, and the thread
/// goes on at a return.
[[gnu::no_sanitize("undefined")]] void call_at_full_speed(greg_t* registers) {
  using Function = greg_t (*)(greg_t, greg_t, greg_t, greg_t, greg_t, greg_t);
  registers[REG_RAX] = reinterpret_cast<Function>(registers[REG_RIP])(registers[REG_RDI], registers[REG_RSI],
                                                                      registers[REG_RDX], registers[REG_RCX],
                                                                      registers[REG_R8], registers[REG_R9]);
  registers[REG_RIP] = reinterpret_cast<greg_t>(&only_return);
}

/// Between two calls of the runtime's the thread holds no lock of libc's, so here the handler may allocate.
void keep_pace_with_emulator(const greg_t* registers) {
  const auto address = static_cast<std::uintptr_t>(registers[REG_RIP]);
  if (address == stepping.after_waking) {
    stepping.after_waking = 0;
    let_emulator_catch_up();
  } else if (std::ranges::count(stepping.waking, address) != 0) {
    stepping.after_waking = *reinterpret_cast<const std::uintptr_t*>(registers[REG_RSP]);
  }
}

/// Runs before each instruction.
void on_trap(int /*signal*/, siginfo_t* /*information*/, void* interrupted) {
  auto& context = *static_cast<ucontext_t*>(interrupted);
  greg_t* registers = context.uc_mcontext.gregs;
  Trace& trace = stepping.trace;
  if (!traced || trace.cut != Trace::Cut::none) {
    registers[REG_EFL] &= ~trap_flag::bit;
    return;
  }
  if ((registers[REG_EFL] & trap_flag::bit) == 0) {  // the trap that follows clearing the flag
    return;
  }
  if (stepping.steps_left == 0) {
    cut(context, Trace::Cut::cap);
    return;
  }
  --stepping.steps_left;
  const auto address = static_cast<std::uintptr_t>(registers[REG_RIP]);
  // Linux returns from a system call without a trap, so one instruction goes by unseen.
  if (const auto unseen = std::exchange(stepping.after_syscall, 0); unseen != 0 && unseen != address) {
    trace.addresses.push_back(unseen);
  }
  const Instruction instruction = decode(reinterpret_cast<const std::uint8_t*>(address));
  if (std::exchange(stepping.previous, address) == address && instruction.repeats()) {
    return;
  }
  trace.addresses.push_back(address);
  keep_pace_with_emulator(registers);
  if (std::any_of(stepping.opaque.begin(), stepping.opaque.end(),
                  [&](const Segment& code) { return code.holds(address); })) {
    call_at_full_speed(registers);
  } else if (instruction.kind == Instruction::Kind::atomic) {
    ++trace.atomics;
  } else if (instruction.kind == Instruction::Kind::syscall) {
    stepping.after_syscall = address + 2;
    before_syscall(context);
  } else if (instruction.width != 0) {
    hasten(registers, instruction);
  }
}

Segment find_vdso() {
  for (const LoadedObject& object : loaded_objects()) {
    if (object.holds(getauxval(AT_SYSINFO_EHDR))) {
      return object.segments.front();
    }
  }
  return {};
}

bool trap_is_taken() {
  struct sigaction present {};
  sigaction(SIGTRAP, nullptr, &present);
  return present.sa_handler != SIG_DFL && present.sa_handler != SIG_IGN && present.sa_sigaction != on_trap;
}

/// Emulators and binary translators ignore the trap flag, or honour it for whole blocks.
bool steps_each_instruction() {
  constexpr std::size_t length = 32;
  begin_trace(100 * length);
  trap_flag::set();
  asm volatile(".rept %c0; nop; .endr" : : "i"(length));
  trap_flag::clear();
  return end_trace().addresses.size() >= length;
}

}  // namespace

std::optional<std::string> why_not_steppable() {
  if (read_field("/proc/self/status", "TracerPid").value_or("0") != "0") {
    return "a debugger or tracer is attached, and would get the traps that counting needs";
  }
  if (trap_is_taken()) {
    return "a sanitizer or a preloaded library handles SIGTRAP, which counting needs";
  }
  if (!steps_each_instruction()) {
    return "the processor does not trap after each instruction, as under an emulator or Valgrind";
  }
  return std::nullopt;
}

void begin_trace(std::size_t max_steps) {
  static const Segment vdso = find_vdso();
  Trace& trace = stepping.trace;
  trace.addresses.clear();
  trace.addresses.reserve(2 * max_steps);
  trace.syscalls.clear();
  trace.syscalls.reserve(max_steps);
  trace.atomics = 0;
  trace.cut = Trace::Cut::none;
  stepping.steps_left = max_steps;
  stepping.previous = stepping.after_syscall = stepping.after_waking = 0;
  stepping.waking = calls_that_wake_the_emulator();
  let_emulator_catch_up();
  stepping.opaque = emulated_code();
  stepping.opaque.push_back(vdso);

  // Each time, since a runtime may have installed a handler of its own as it started.
  struct sigaction action {};
  action.sa_sigaction = on_trap;
  action.sa_flags = SA_SIGINFO | SA_NODEFER;  // which spares two changes of the mask in each step
  sigaction(SIGTRAP, &action, nullptr);
  sigset_t trap;
  sigemptyset(&trap);
  sigaddset(&trap, SIGTRAP);
  pthread_sigmask(SIG_UNBLOCK, &trap, nullptr);
  traced = true;
}

const Trace& end_trace() {
  traced = false;
  return stepping.trace;
}

}  // namespace hipgauge

// NOLINTEND(performance-no-int-to-ptr)

#else

namespace hipgauge {

std::optional<std::string> why_not_steppable() { return "counting needs an x86-64 processor"; }
void begin_trace(std::size_t /*max_steps*/) { throw std::logic_error(*why_not_steppable()); }
const Trace& end_trace() { throw std::logic_error(*why_not_steppable()); }

}  // namespace hipgauge

#endif
