#include "harness/work/stepper.hpp"

#include <stdexcept>
#include <utility>

#ifdef __x86_64__

#include <linux/futex.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "harness/machine/emulator.hpp"
#include "harness/machine/loaded.hpp"
#include "harness/machine/sysfs.hpp"
#include "harness/work/hsa.hpp"
#include "harness/work/in_handler.hpp"
#include "harness/work/system_calls.hpp"
#include "harness/work/trap_flag.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): the addresses here come from registers

namespace hipgauge {
namespace {

/// SYS_clone3, which older headers lack.
constexpr greg_t clone3 = 435;

/// The handler may not allocate, so the trace has room for every step beforehand.
struct Stepping {
  Trace trace;
  std::size_t steps_left = 0;
  std::uintptr_t previous = 0;
  /// The instruction that runs without a trap when the kernel next returns to the thread, else 0.
  std::uintptr_t unseen = 0;
  /// A call into any of these counts as one instruction.
  std::vector<Segment> opaque;
  HsaWatch hsa;
  /// Where the emulator next gets time to catch up, else 0.
  std::uintptr_t after_waking = 0;
  std::uint32_t* word_of_held_kernel = nullptr;
  /// Gets each SIGTRAP that is not a step.
  struct sigaction earlier_action {};
} stepping;

/// A thread that starts inside a traced region inherits the trap flag, but not this.
thread_local bool traced = false;

void cut(ucontext_t& context, Trace::Cut reason) {
  stepping.trace.cut = reason;
  context.uc_mcontext.gregs[REG_EFL] &= ~trap_flag::bit;
}

void release_held_kernel() {
  if (stepping.word_of_held_kernel != nullptr) {
    std::atomic_ref(*stepping.word_of_held_kernel).store(1);
  }
}

/// It would never be done with a kernel that is held.
void catch_up_unless_held() {
  if (stepping.word_of_held_kernel == nullptr || std::atomic_ref(*stepping.word_of_held_kernel).load() != 0) {
    let_emulator_catch_up();
  }
}

void before_syscall(ucontext_t& context) {
  const greg_t* registers = context.uc_mcontext.gregs;
  const greg_t number = registers[REG_RAX];
  const greg_t first = registers[REG_RDI];
  const bool has_second = registers[REG_RSI] != 0;
  stepping.trace.steps.back().syscall_number = static_cast<std::uint16_t>(number);
  stepping.unseen = registers[REG_RIP] + syscall_length;
  const auto command = registers[REG_RSI] & FUTEX_CMD_MASK;
  if (is_pause(number) || (number == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET))) {
    release_held_kernel();
  }
  const auto starts_process = [](std::uint64_t clone_flags) { return (clone_flags & CLONE_THREAD) == 0; };
  // A new process would inherit the trap flag, and die of it once it drops the handler.
  if (number == SYS_fork || number == SYS_vfork || (number == SYS_clone && starts_process(first)) ||
      (number == clone3 && starts_process(word_at(first).value_or(CLONE_THREAD)))) {
    cut(context, Trace::Cut::new_process);
  } else if (number == SYS_rt_sigaction && static_cast<int>(first) == SIGTRAP && has_second) {
    cut(context, Trace::Cut::trap_taken);
  } else if (number == SYS_rt_sigprocmask && has_second) {
    change_mask_for_thread(context);
  }
}

void watch_hsa(const greg_t* registers, Step& step) {
  if (step.address == stepping.after_waking) {
    // Between two calls of the runtime's the thread holds no lock of libc's, so here the handler may
    // allocate.
    stepping.after_waking = 0;
    catch_up_unless_held();
  } else if (const HsaFunction* function = stepping.hsa.function_at(step.address)) {
    step.packets = stepping.hsa.packets(*function, arguments_of(registers));
    if (function->role == HsaFunction::Role::wait || function->role == HsaFunction::Role::transfer) {
      release_held_kernel();
    }
    if (function->wakes_others()) {
      stepping.after_waking = *reinterpret_cast<const std::uintptr_t*>(step.stack);
    }
  }
}

Step& record(std::uintptr_t address, std::uintptr_t stack, const Instruction& instruction) {
  Step step{.address = address, .stack = stack};
  if (instruction.kind == Instruction::Kind::call) {
    step.kind = Step::Kind::call;
  } else if (instruction.kind == Instruction::Kind::atomic) {
    step.kind = Step::Kind::atomic;
  } else if (instruction.kind == Instruction::Kind::syscall) {
    step.kind = Step::Kind::syscall;
  }
  return stepping.trace.steps.emplace_back(step);
}

/// Runs before each instruction.
void on_step(ucontext_t& context) {
  greg_t* registers = context.uc_mcontext.gregs;
  if (!traced || stepping.trace.cut != Trace::Cut::none) {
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
  // Linux returns from a system call or a breakpoint without a trap, so one instruction goes by unseen.
  if (const auto unseen = std::exchange(stepping.unseen, 0); unseen != 0 && unseen != address) {
    record(unseen, stepping.trace.steps.back().stack, decode(reinterpret_cast<const std::uint8_t*>(unseen)));
  }
  const Instruction instruction = decode(reinterpret_cast<const std::uint8_t*>(address));
  if (std::exchange(stepping.previous, address) == address && instruction.repeats()) {
    return;
  }
  Step& step = record(address, registers[REG_RSP], instruction);
  step.second_argument = static_cast<std::uint32_t>(registers[REG_RSI]);
  watch_hsa(registers, step);
  if (std::ranges::any_of(stepping.opaque, [&](const Segment& code) { return code.holds(address); })) {
    step.kind = Step::Kind::plain;
    call_at_full_speed(registers);
  } else if (instruction.kind == Instruction::Kind::syscall) {
    before_syscall(context);
  } else if (instruction.width != 0) {
    hasten(registers, instruction);
  }
}

/// Does what would have been done without this handler.
void pass_on(siginfo_t* information, ucontext_t& context) {
  const struct sigaction& earlier = stepping.earlier_action;
  if (earlier.sa_handler == SIG_DFL) {
    sigaction(SIGTRAP, &earlier, nullptr);
    raise(SIGTRAP);
  } else if (earlier.sa_handler == SIG_IGN) {
    return;
  } else if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(SIGTRAP, information, &context);
  } else {
    earlier.sa_handler(SIGTRAP);
  }
}

void on_trap(int /*signal*/, siginfo_t* information, void* interrupted) {
  auto& context = *static_cast<ucontext_t*>(interrupted);
  const greg_t* registers = context.uc_mcontext.gregs;
  const bool has_flag = (registers[REG_EFL] & trap_flag::bit) != 0;
  // A breakpoint's code is SI_KERNEL. Some sandboxes give a step the code TRAP_BRKPT.
  if (information->si_code == TRAP_TRACE || (information->si_code == TRAP_BRKPT && (traced || has_flag))) {
    on_step(context);
    return;
  }
  pass_on(information, context);
  if (traced && has_flag && information->si_code == SI_KERNEL && !stepping.trace.steps.empty()) {
    stepping.unseen = registers[REG_RIP];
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
  return end_trace().steps.size() >= length;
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
  stepping.trace = {};
  stepping.trace.steps.reserve(2 * max_steps);
  stepping.steps_left = max_steps;
  stepping.previous = stepping.unseen = stepping.after_waking = 0;
  stepping.hsa = HsaWatch();
  catch_up_unless_held();
  stepping.opaque = emulated_code();
  stepping.opaque.push_back(vdso);
  for (const HsaFunction& function : hsa_functions()) {
    if (function.role == HsaFunction::Role::wait) {
      stepping.opaque.push_back({.start = function.address, .size = 1});
    }
  }

  // Each time, since a runtime may have installed a handler of its own as it started.
  struct sigaction action {};
  struct sigaction present {};
  action.sa_sigaction = on_trap;
  action.sa_flags = SA_SIGINFO | SA_NODEFER;  // which spares two changes of the mask in each step
  sigaction(SIGTRAP, &action, &present);
  if (present.sa_sigaction != on_trap) {
    stepping.earlier_action = present;
  }
  sigset_t trap;
  sigemptyset(&trap);
  sigaddset(&trap, SIGTRAP);
  pthread_sigmask(SIG_UNBLOCK, &trap, nullptr);
  traced = true;
}

Trace end_trace() {
  traced = false;
  return std::move(stepping.trace);
}

void release_when_waiting(std::uint32_t* word) { stepping.word_of_held_kernel = word; }

bool holds_a_kernel() { return stepping.word_of_held_kernel != nullptr; }

}  // namespace hipgauge

// NOLINTEND(performance-no-int-to-ptr)

#else

namespace hipgauge {

std::optional<std::string> why_not_steppable() { return "counting needs an x86-64 processor"; }
void begin_trace(std::size_t /*max_steps*/) { throw std::logic_error(*why_not_steppable()); }
Trace end_trace() { throw std::logic_error(*why_not_steppable()); }
void release_when_waiting(std::uint32_t* /*word*/) {}
bool holds_a_kernel() { return false; }

}  // namespace hipgauge

#endif
