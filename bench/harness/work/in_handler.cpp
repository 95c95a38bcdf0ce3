#include "harness/work/in_handler.hpp"

#ifdef __x86_64__

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

// NOLINTBEGIN(performance-no-int-to-ptr): the addresses here come from registers

namespace hipgauge {
namespace {

constexpr std::uint64_t trap_signal_bit = 1ULL << (SIGTRAP - 1);

/// What the kernel returns: 0, or the negated error.
long change_mask(long how, long given, long old, long size = sizeof(std::uint64_t)) {
  const int saved = errno;
  const long result = syscall(SYS_rt_sigprocmask, how, given, old, size) == 0 ? 0 : -errno;
  errno = saved;
  return result;
}

[[gnu::naked]] void only_return() { asm("ret"); }

}  // namespace

std::optional<std::uint64_t> word_at(greg_t address) {
  // The kernel reads a mask of signals before it finds that the rest makes no sense.
  constexpr long no_such_change = -1;
  if (address == 0 || change_mask(no_such_change, address, 0) == -EFAULT) {
    return std::nullopt;
  }
  std::uint64_t word = 0;
  std::memcpy(&word, reinterpret_cast<const void*>(address), sizeof(word));
  return word;
}

void change_mask_for_thread(ucontext_t& context) {
  greg_t* registers = context.uc_mcontext.gregs;
  registers[REG_RAX] =
      change_mask(registers[REG_RDI], registers[REG_RSI], registers[REG_RDX], registers[REG_R10]);
  registers[REG_RIP] += syscall_length;
  std::uint64_t mask = 0;
  change_mask(SIG_BLOCK, 0, reinterpret_cast<long>(&mask));
  mask &= ~trap_signal_bit;
  std::memcpy(&context.uc_sigmask, &mask, sizeof(mask));
}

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

[[gnu::no_sanitize_address]] Arguments arguments_of(const greg_t* registers) {
  const auto* stack = reinterpret_cast<const greg_t*>(registers[REG_RSP]);
  return {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX], registers[REG_RCX],
          registers[REG_R8],  registers[REG_R9],  stack[1],           stack[2]};
}

[[gnu::no_sanitize("undefined")]] void call_at_full_speed(greg_t* registers) {
  using Function = greg_t (*)(greg_t, greg_t, greg_t, greg_t, greg_t, greg_t, greg_t, greg_t);
  const auto [a, b, c, d, e, f, g, h] = arguments_of(registers);
  registers[REG_RAX] = reinterpret_cast<Function>(registers[REG_RIP])(a, b, c, d, e, f, g, h);
  registers[REG_RIP] = reinterpret_cast<greg_t>(&only_return);
}

}  // namespace hipgauge

// NOLINTEND(performance-no-int-to-ptr)

#endif
