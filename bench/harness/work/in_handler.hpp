// What the stepper's signal handler does in the stepped thread's place. For x86-64 only.
#pragma once

#ifdef __x86_64__

#include <ucontext.h>

#include <optional>

#include "harness/work/hsa.hpp"
#include "harness/work/instruction.hpp"

namespace hipgauge {

inline constexpr greg_t syscall_length = 2;

/// None if it cannot be read.
std::optional<std::uint64_t> word_at(greg_t address);

/// A trap kills a thread that blocks it, and libc blocks every signal while it starts a thread. So the
/// handler, which has the thread's mask, makes the call, and the thread goes on with all of it but SIGTRAP.
void change_mask_for_thread(ucontext_t& context);

/// Each round of a repeated copy or fill would trap. This does all but the last of them at full speed.
void hasten(greg_t* registers, const Instruction& instruction);

/// On entry to a function. Those that it does not have are whatever the registers and the stack hold.
Arguments arguments_of(const greg_t* registers);

/// The vDSO reads the clock again if the kernel has ticked meanwhile, which a stepped thread often gives it
/// time to do. An emulator's steps are not the runtime's, and a wait polls for as long as the GPU takes. So
/// the handler makes the call, and the thread goes on at a return.
void call_at_full_speed(greg_t* registers);

}  // namespace hipgauge

#endif
