#include "harness/work/attribution.hpp"

#include <sys/syscall.h>

#include <algorithm>
#include <array>

#include "harness/machine/loaded.hpp"
#include "harness/work/symbols.hpp"

namespace hipgauge {
namespace {

/// A function with less than this share of the instructions is not named.
constexpr double least_share = 0.005;

/// Those that a runtime is likely to make. Others go by their number.
std::string syscall_name(std::uint32_t number) {
#define NAMED(name) \
  { SYS_##name, #name }
  static const std::map<std::uint32_t, std::string> names{
      NAMED(brk),
      NAMED(clock_gettime),
      NAMED(clock_nanosleep),
      NAMED(clone),
      NAMED(close),
      NAMED(connect),
      NAMED(epoll_ctl),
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
      NAMED(open),
      NAMED(poll),
      NAMED(readlink),
      NAMED(stat),
#endif
  };
#undef NAMED
  const auto found = names.find(number);
  return found != names.end() ? found->second : std::to_string(number);
}

std::string library_name(const LoadedObject& object) {
  const std::string file = object.path.filename();
  return file.empty() ? "hipgauge-bench" : file.substr(0, file.find(".so"));
}

const SymbolTable& symbols_of(const Path& library) {
  static std::map<Path, SymbolTable> tables;
  return tables.try_emplace(library, library).first->second;
}

}  // namespace

bool is_vendor_library(std::string_view name) {
  constexpr std::array prefixes{"libamdhip64", "libhsa-runtime64", "libhsakmt",  "libamd_comgr",
                                "libhiprtc",   "libcuda",          "libnvidia-", "libhipgauge-sim"};
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](const char* prefix) { return name.starts_with(prefix); });
}

Counters attribute(const Trace& trace) {
  Counters counters{{"instructions", trace.addresses.size()},
                    {"runtime_instructions", 0},
                    {"syscalls", trace.syscalls.size()},
                    {"atomics", trace.atomics}};
  for (const std::uint32_t number : trace.syscalls) {
    ++counters["syscalls_of:" + syscall_name(number)];
  }
  std::size_t elsewhere = trace.addresses.size();
  std::map<std::string_view, std::size_t> by_symbol;
  for (const LoadedObject& object : loaded_objects()) {
    const auto inside = [&](std::uintptr_t address) { return object.holds(address); };
    const auto count =
        static_cast<std::size_t>(std::count_if(trace.addresses.begin(), trace.addresses.end(), inside));
    if (count == 0) {
      continue;
    }
    const std::string name = library_name(object);
    counters["instructions_in:" + name] += count;
    elsewhere -= count;
    if (!is_vendor_library(name)) {
      continue;
    }
    counters["runtime_instructions"] += count;
    const SymbolTable& symbols = symbols_of(object.path);
    for (const std::uintptr_t address : trace.addresses) {
      if (const auto symbol = inside(address) ? symbols.at(address - object.base) : std::nullopt) {
        ++by_symbol[*symbol];
      }
    }
  }
  if (elsewhere != 0) {  // generated code, or a library that has been unloaded since
    counters["instructions_in:unknown"] = elsewhere;
  }
  Counters by_function;
  for (const auto& [symbol, count] : by_symbol) {
    by_function["instructions_of:" + function_name(symbol)] += count;
  }
  std::erase_if(by_function, [&](const auto& function) {
    return static_cast<double>(function.second) < least_share * static_cast<double>(trace.addresses.size());
  });
  counters.merge(by_function);
  return counters;
}

}  // namespace hipgauge
