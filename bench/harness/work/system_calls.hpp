#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace hipgauge {

/// Those that a runtime is likely to make, by number.
const std::map<std::uint16_t, std::string>& known_syscalls();

/// Others than the known ones go by their number.
std::string syscall_name(std::uint16_t number);

/// Whether it yields, sleeps or polls, as a wait does in each of its rounds.
bool is_pause(long number);

/// Whether it wakes a sleeping thread, or sleeps until it is woken. Such a call is made only if the other
/// side happens to be asleep or late. `request` is its second argument.
bool is_wake_or_sleep(long number, std::uint32_t request);

}  // namespace hipgauge
