#include "harness/timing/process_state.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <memory>
#include <thread>

#include "harness/errors.hpp"

namespace hipgauge {
namespace {

using namespace std::chrono_literals;

/// Longer than a helper that polls is likely to sleep.
constexpr auto nap = 500us;
constexpr auto longest_backlog = 250ms;

using Line = std::array<char, 128>;

/// The start of a file. Empty if it has gone, as a thread's may have.
std::string_view read_start(const char* path, Line& buffer) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    return {};
  }
  const ssize_t bytes = read(descriptor, buffer.data(), buffer.size());
  close(descriptor);
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(bytes, 0))};
}

std::optional<long long> number_at_start(std::string_view text) {
  long long number = 0;
  const bool found = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc{};
  return found ? std::optional(number) : std::nullopt;
}

/// Visits the numbers that name a folder's entries.
template <class Visit>
void for_each_number(const char* path, Visit visit) {
  const auto close_folder = [](DIR* folder) { closedir(folder); };
  const std::unique_ptr<DIR, decltype(close_folder)> folder(opendir(path));
  if (!folder) {
    throw Failure(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  }
  while (const dirent* entry = readdir(folder.get())) {
    if (const auto number = number_at_start(static_cast<const char*>(entry->d_name))) {
      visit(static_cast<pid_t>(*number));
    }
  }
}

template <class Visit>
void for_each_other_thread(Visit visit) {
  for_each_number("/proc/self/task", [&, own = static_cast<pid_t>(syscall(SYS_gettid))](pid_t thread) {
    if (thread != own) {
      visit(thread);
    }
  });
}

/// Zero if the clock's thread has ended.
Nanoseconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

/// What pthread_getcpuclockid gives, for a thread of which only the number is known.
clockid_t cpu_clock_of(pid_t thread) {
  constexpr unsigned scheduler_time_of_one_thread = 6;
  return static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3U | scheduler_time_of_one_thread);
}

OtherThreads real_other_threads() {
  OtherThreads others;
  // Reading a running thread's clock also brings the process's up to date, which would lag by a tick.
  for_each_other_thread([&](pid_t thread) { others.alive += read_clock(cpu_clock_of(thread)); });
  const Nanoseconds own = read_clock(CLOCK_THREAD_CPUTIME_ID);
  others.all = process_cpu_time() - own;
  return others;
}

/// On a core, or waiting for one.
bool another_thread_runs() {
  bool runs = false;
  for_each_other_thread([&](pid_t thread) {
    Line path{};
    Line buffer{};
    fmt::format_to_n(path.data(), path.size() - 1, "/proc/self/task/{}/stat", thread);
    const std::string_view status = read_start(path.data(), buffer);
    const std::size_t name_end = status.rfind(')');
    runs = runs || (name_end != std::string_view::npos && status.substr(name_end).starts_with(") R"));
  });
  return runs;
}

bool others_work_during_a_nap() {
  const Nanoseconds before = real_other_threads().all;
  std::this_thread::sleep_for(nap);
  return real_other_threads().all - before > nap / 4 || another_thread_runs();
}

}  // namespace

Holdings read_holdings() {
  Holdings holdings;
  for (const char* folder : {"/proc/self/fd", "/proc/self/task"}) {
    for_each_number(folder, [&](pid_t) { ++holdings.handles; });
  }
  Line buffer{};
  const long long pages = number_at_start(read_start("/proc/self/statm", buffer)).value_or(0);
#if __GLIBC_PREREQ(2, 33)
  const auto heap = mallinfo2();
  const auto bytes = [](std::size_t field) { return static_cast<double>(field); };
#else
  const auto heap = mallinfo();
  const auto bytes = [](int field) { return static_cast<double>(static_cast<unsigned>(field)); };
#endif
  holdings.heap = bytes(heap.uordblks) + bytes(heap.hblkhd);
  holdings.mappings = static_cast<double>(pages * getpagesize()) - bytes(heap.arena) - bytes(heap.hblkhd);
  return holdings;
}

void allow_many_descriptors() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

Nanoseconds time_waited_for_a_core() {
  if (clock_is_virtual()) {
    return {};
  }
  Line buffer{};
  const std::string_view numbers = read_start("/proc/thread-self/schedstat", buffer);
  const std::string_view from_second = numbers.substr(numbers.find(' ') + 1);
  return std::chrono::nanoseconds(number_at_start(from_second).value_or(0));
}

OtherThreads read_other_threads() {
#ifdef HIPGAUGE_SIM
  if (clock_is_virtual()) {
    return {sim::other_thread_cpu(), sim::other_thread_cpu()};
  }
#endif
  return real_other_threads();
}

void let_other_threads_finish(bool were_busy) {
  static bool restless = false;
  if (!were_busy && !another_thread_runs()) {
    restless = false;
    return;
  }
  const auto limit = std::chrono::steady_clock::now() + (restless ? 0ms : longest_backlog);
  do {
    restless = others_work_during_a_nap();
  } while (restless && std::chrono::steady_clock::now() < limit);
}

}  // namespace hipgauge
