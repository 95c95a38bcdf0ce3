#include "harness/work/system_calls.hpp"

#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>

namespace hipgauge {

const std::map<std::uint16_t, std::string>& known_syscalls() {
#define NAMED(name) \
  { SYS_##name, #name }
  static const std::map<std::uint16_t, std::string> names{
      NAMED(brk),
      NAMED(clock_gettime),
      NAMED(clock_nanosleep),
      NAMED(clone),
      NAMED(close),
      NAMED(connect),
      NAMED(epoll_ctl),
      NAMED(epoll_pwait),
      NAMED(eventfd2),
      NAMED(fcntl),
      NAMED(fstat),
      NAMED(ftruncate),
      NAMED(futex),
      NAMED(get_mempolicy),
      NAMED(getcpu),
      NAMED(getdents64),
      NAMED(geteuid),
      NAMED(getpid),
      NAMED(getppid),
      NAMED(getrandom),
      NAMED(gettid),
      NAMED(getuid),
      NAMED(ioctl),
      NAMED(lseek),
      NAMED(madvise),
      NAMED(mbind),
      NAMED(membarrier),
      NAMED(memfd_create),
      NAMED(mlock),
      NAMED(mmap),
      NAMED(mprotect),
      NAMED(mremap),
      NAMED(munlock),
      NAMED(munmap),
      NAMED(nanosleep),
      NAMED(newfstatat),
      NAMED(openat),
      NAMED(pipe2),
      NAMED(ppoll),
      NAMED(prctl),
      NAMED(pread64),
      NAMED(prlimit64),
      NAMED(pselect6),
      NAMED(pwrite64),
      NAMED(read),
      NAMED(recvmsg),
      NAMED(rt_sigaction),
      NAMED(rt_sigprocmask),
      NAMED(sched_getaffinity),
      NAMED(sched_setaffinity),
      NAMED(sched_yield),
      NAMED(sendmsg),
      NAMED(set_mempolicy),
      NAMED(socket),
      NAMED(sysinfo),
      NAMED(write),
      {435, "clone3"},
#ifdef __x86_64__
      NAMED(access),
      NAMED(epoll_wait),
      NAMED(open),
      NAMED(poll),
      NAMED(readlink),
      NAMED(select),
      NAMED(stat),
#endif
  };
#undef NAMED
  return names;
}

std::string syscall_name(std::uint16_t number) {
  const auto found = known_syscalls().find(number);
  return found != known_syscalls().end() ? found->second : std::to_string(number);
}

bool is_pause(long number) {
  constexpr std::array pauses{
      SYS_sched_yield, SYS_nanosleep, SYS_clock_nanosleep, SYS_ppoll, SYS_pselect6, SYS_epoll_pwait,
#ifdef __x86_64__
      SYS_poll,        SYS_select,    SYS_epoll_wait,
#endif
  };
  return std::ranges::count(pauses, number) != 0;
}

bool is_wake_or_sleep(long number, std::uint32_t request) {
  // HSA's signals use the events of AMD's kernel driver as a mutex uses a futex. See linux/kfd_ioctl.h.
  constexpr std::uint32_t set_event = _IOC(_IOC_WRITE, 'K', 0x0A, 8);
  constexpr std::uint32_t wait_events = _IOC(_IOC_READ | _IOC_WRITE, 'K', 0x0C, 24);
  return number == SYS_futex || (number == SYS_ioctl && (request == set_event || request == wait_events));
}

}  // namespace hipgauge
