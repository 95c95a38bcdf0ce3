// The processor's trap flag. While it is set, the thread gets SIGTRAP after each instruction.
#pragma once

#include <cstdint>

namespace hipgauge::trap_flag {

inline constexpr std::int64_t bit = 0x100;

#ifdef __x86_64__
// The flags can only be reached through the stack, whose top 128 bytes may hold the caller's variables.

[[gnu::always_inline]] inline void set() {
  asm volatile("lea -128(%%rsp), %%rsp; pushfq; orq %0, (%%rsp); popfq; lea 128(%%rsp), %%rsp"
               :
               : "i"(bit)
               : "memory", "cc");
}

[[gnu::always_inline]] inline bool is_set() {
  std::int64_t flags = 0;
  asm volatile("lea -128(%%rsp), %%rsp; pushfq; pop %0; lea 128(%%rsp), %%rsp" : "=r"(flags) : : "memory");
  return (flags & bit) != 0;
}

[[gnu::always_inline]] inline void clear() {
  asm volatile("lea -128(%%rsp), %%rsp; pushfq; andq %0, (%%rsp); popfq; lea 128(%%rsp), %%rsp"
               :
               : "i"(~bit)
               : "memory", "cc");
}
#else
inline void set() {}
inline bool is_set() { return false; }
inline void clear() {}
#endif

/// While one lives, what the thread does is not counted as work, and runs at full speed.
class Pause {
 public:
  [[gnu::always_inline]] Pause() : was_set_(is_set()) {
    if (was_set_) {
      clear();
    }
  }
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  [[gnu::always_inline]] ~Pause() {
    if (was_set_) {
      set();
    }
  }

 private:
  bool was_set_;
};

}  // namespace hipgauge::trap_flag
