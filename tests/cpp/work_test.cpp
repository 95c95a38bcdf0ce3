#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include "harness/errors.hpp"
#include "harness/timing/sampling.hpp"
#include "harness/work/function_name.hpp"
#include "harness/work/libraries.hpp"
#include "harness/work/symbols.hpp"

namespace hipgauge {
namespace {

TEST(FunctionNames, LoseAllButTheirScope) {
  const std::map<std::string, std::string> names{
      {"hipStreamCreate", "hipStreamCreate"},
      {"submit_packet.isra.0", "submit_packet"},
      {"_ZNK3hip6Stream6CreateEjb.cold", "hip::Stream::Create"},
      {"_ZN3hip12_GLOBAL__N_14lockEv", "hip::lock"},
      {"_ZN3amd4makeIiEEPT_m", "amd::make"},
      {"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector::push_back"},
      {"_Znonsense_", "_Znonsense_"},
      {"_ZN3amd3FooD2Ev", "amd::Foo::~Foo"},
      {"_ZN3amd3FooltERKS0_", "amd::Foo::operator<"},
      {"_ZN3amd3FoonwEm", "amd::Foo::operator new"},
      {"_ZN3amd3Foo4nameB5cxx11Ev", "amd::Foo::name"},
      {"_ZZNK3amd3Foo3runEiENKUlvE_clEv", "amd::Foo::run::{lambda#1}::operator()"},
  };
  for (const auto& [symbol, name] : names) {
    EXPECT_EQ(function_name(symbol), name);
  }
}

TEST(Symbols, OfAFileThatIsNoLibraryOrIsNotTheLoadedOneAreEmpty) {
  LoadedObject libc = find_library("libc.so").value_or(LoadedObject{});
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(&getppid) - libc.base;
  EXPECT_EQ(Symbols(libc).at(address), "getppid");
  libc.build_id = "0123";
  EXPECT_EQ(Symbols(libc).at(address), "");
  EXPECT_EQ(Symbols({.path = "/proc/self/cmdline"}).at(address), "");
  EXPECT_EQ(Symbols({.path = "/no/such/library.so"}).at(address), "");
}

TEST(VendorLibraries, AreNotTheSystemsOrAnEmulators) {
  for (const char* library : {"libamdhip64", "libhsa-runtime64", "libcuda", "libcudart"}) {
    EXPECT_TRUE(is_vendor_library(library)) << library;
  }
  for (const char* library : {"libc", "libstdc++", "librocjitsu", "hipgauge-bench"}) {
    EXPECT_FALSE(is_vendor_library(library)) << library;
  }
}

#ifdef __x86_64__

template <class Operation>
Work count(Operation operation, std::size_t max_steps = default_max_steps) {
  const Budget budget{.count = true, .max_steps = max_steps, .lead_in = 0};
  return sample(budget, [&](Timer& timer) { timer.time(operation); }).work.value_or(Work{});
}

void loop(long rounds) { asm volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc"); }

std::size_t count_loop(long rounds) {
  return count([&] { loop(rounds); }).instructions();
}

TEST(Stepping, CountsEachInstructionOnce) {
  EXPECT_EQ(why_not_steppable(), std::nullopt);
  EXPECT_EQ(count_loop(501) - count_loop(1), 1000U);
}

TEST(Stepping, CountsTheLastOperationOfABatch) {
  const std::array<long, 3> rounds{1000, 1000, 200};
  const Summary summary = sample({.count = true}, [&](Timer& timer) { timer.time_each(rounds, loop); });
  EXPECT_NEAR(static_cast<double>(summary.work.value_or(Work{}).instructions()), 450, 50);
}

TEST(Stepping, FindsLockedInstructionsAndSystemCalls) {
  std::atomic<int> word;
  const Work work = count([&] {
    ++word;
    word.exchange(1);
    getppid();
  });
  EXPECT_EQ(work.counters.at("atomics"), 2U);
  EXPECT_EQ(work.counters.at("syscalls"), 1U);
  EXPECT_EQ(work.counters.at("syscalls_of:getppid"), 1U);
  EXPECT_EQ(work.counters.at("runtime_instructions"), 0U);
}

TEST(Stepping, AnAllocationIsOneWhateverTheAllocatorDoesForIt) {
  const Work work = count([] {
    void* volatile small = std::malloc(16);
    char* volatile large = new char[20'000];  // past the thread's cache, so it locks the arena
    std::free(small);
    delete[] large;
  });
  EXPECT_EQ(work.counters.at("allocations"), 2U);
  EXPECT_EQ(work.counters.at("atomics"), 0U);
  EXPECT_GT(work.counters.at("allocator_instructions"), 50U);
  EXPECT_LT(work.counters.at("allocator_instructions"), work.instructions());
  EXPECT_EQ(count([] { loop(5); }).counters.at("allocator_instructions"), 0U);
}

TEST(Stepping, WaitingForAThreadCountsTheSameHoweverLateItIs) {
  const auto hand_over = [](std::chrono::milliseconds delay) {
    std::mutex mutex;
    std::condition_variable changed;
    const Summary summary = sample({.count = true, .lead_in = 0}, [&](Timer& timer) {
      bool done = false;
      std::thread helper([&] {
        std::this_thread::sleep_for(delay);
        const std::scoped_lock lock(mutex);
        done = true;
        changed.notify_one();
      });
      if (delay.count() == 0) {
        helper.join();
      }
      timer.time([&] {
        std::unique_lock lock(mutex);
        changed.wait(lock, [&] { return done; });
      });
      if (helper.joinable()) {
        helper.join();
      }
    });
    const Counters counters = summary.work.value_or(Work{}).counters;
    return std::pair(counters.at("atomics"), counters.at("syscalls"));
  };
  const std::pair<std::size_t, std::size_t> only_the_mutex{2, 0};
  EXPECT_EQ(hand_over(std::chrono::milliseconds(0)), only_the_mutex);
  EXPECT_EQ(hand_over(std::chrono::milliseconds(10)), only_the_mutex);
}

TEST(Stepping, APauseIsOneSystemCallAndOnlyIfEveryOperationMakesIt) {
  const auto yields = [](std::vector<int> rounds) {
    std::size_t call = 0;
    const auto wait = [&] {
      for (int round = rounds[call++ % rounds.size()]; round != 0; --round) {
        sched_yield();
      }
    };
    return count(wait).counters.at("syscalls");
  };
  EXPECT_EQ(yields({1}), 1U);
  EXPECT_EQ(yields({3, 9, 5}), 1U);
  EXPECT_EQ(yields({2, 2, 2, 2, 0}), 0U);
}

TEST(Stepping, AHeldKernelIsReleasedByTheFirstWaitAndNotBefore) {
  std::uint32_t word = 0;
  const volatile std::uint32_t& seen = word;
  std::array<std::uint32_t, 2> around_the_wait{};
  release_when_waiting(&word);
  sample({.count = true, .lead_in = 0}, [&](Timer& timer) {
    word = 0;
    timer.time([&] {
      getppid();
      around_the_wait[0] = seen;
      sched_yield();
      around_the_wait[1] = seen;
    });
  });
  release_when_waiting(nullptr);
  EXPECT_EQ(around_the_wait, (std::array<std::uint32_t, 2>{0, 1}));
}

TEST(Stepping, MissesNoInstructionAfterASystemCall) {
  const auto calls = [](long rounds) {
    return count([&] {
             long left = rounds;
             asm volatile("1: mov $110, %%eax; syscall; dec %0; jnz 1b"
                          : "+r"(left)
                          :
                          : "rax", "rcx", "r11", "cc");
           })
        .instructions();
  };
  EXPECT_EQ(calls(11) - calls(1), 40U);
}

TEST(Stepping, ARepeatedCopyOrFillIsOneInstructionAndIsCarriedOut) {
  std::vector<std::uint64_t> from(1 << 17);
  std::vector<std::uint64_t> to(from.size() + 1);
  std::uint64_t value = 0;
  const auto fill_and_copy = [&](std::size_t words) {
    return count([&] {
             void* target = from.data();
             std::size_t left = words;
             asm volatile("rep stosq" : "+D"(target), "+c"(left) : "a"(++value) : "memory");
             void* source = from.data();
             target = to.data();
             left = words * sizeof(value);
             asm volatile("rep movsb" : "+D"(target), "+S"(source), "+c"(left) : : "memory");
           })
        .instructions();
  };
  const std::size_t short_one = fill_and_copy(1);
  EXPECT_EQ(fill_and_copy(from.size()), short_one);
  EXPECT_EQ(static_cast<std::size_t>(std::count(to.begin(), to.end(), value)), from.size());
}

TEST(Stepping, ReadingTheClockWorksAndIsOneInstruction) {
  std::chrono::steady_clock::time_point read;
  const auto before = std::chrono::steady_clock::now();
  const Work work = count([&] { read = std::chrono::steady_clock::now(); });
  EXPECT_EQ(work.counters.at("instructions_in:linux-vdso"), 1U);
  EXPECT_TRUE(before < read && read < std::chrono::steady_clock::now());
}

TEST(Stepping, APauseIsNotCounted) {
  const Work work = count([] {
    {
      const trap_flag::Pause pause;
      loop(1'000'000);
    }
    loop(200);
  });
  EXPECT_NEAR(static_cast<double>(work.instructions()), 500, 100);
}

TEST(Stepping, PastTheCapThereIsNoCountAndTheOperationStillEnds) {
  int ended = 0;
  const Work work = count([&] { loop(10'000'000), ++ended; }, 1000);
  EXPECT_FALSE(work.counted());
  EXPECT_EQ(work.why_not, "past the cap of 1000 steps");
  EXPECT_EQ(ended, 2);
}

TEST(Stepping, AThreadStartedInsideIsNotStepped) {
  bool stepped = false;
  const Work work = count([&] {
    std::thread([&] {
      loop(1'000'000);
      stepped |= trap_flag::is_set();
    }).join();
  });
  EXPECT_FALSE(stepped);
  EXPECT_TRUE(work.counted()) << work.why_not;
}

TEST(Stepping, SurvivesBlockingEverySignal) {
  sigset_t all;
  sigset_t old;
  sigset_t inside;
  sigfillset(&all);
  const Work work = count([&] {
    pthread_sigmask(SIG_BLOCK, &all, &old);
    pthread_sigmask(SIG_SETMASK, &old, &inside);
  });
  EXPECT_EQ(work.counters.at("syscalls_of:rt_sigprocmask"), 2U);
  EXPECT_EQ(sigismember(&inside, SIGUSR1), 1);
  pthread_sigmask(SIG_BLOCK, nullptr, &inside);
  EXPECT_EQ(sigismember(&inside, SIGUSR1), 0);
}

TEST(Stepping, ASystemCallWithABadPointerFailsAsItWouldUnstepped) {
  constexpr long clone3 = 435;
  constexpr long nowhere = 8;
  using Errors = std::array<int, 4>;
  const auto try_them = [](Errors& errors) {
    const auto error_of = [](long result) { return result == -1 ? errno : 0; };
    const std::uint64_t no_signals = 0;
    errors = {error_of(syscall(SYS_rt_sigprocmask, SIG_BLOCK, nowhere, 0L, 8L)),
              error_of(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &no_signals, nowhere, 8L)),
              error_of(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &no_signals, 0L, 1L)),
              error_of(syscall(clone3, nowhere, 64L))};
  };
  Errors plain{};
  Errors stepped{};
  try_them(plain);
  EXPECT_TRUE(count([&] { try_them(stepped); }).counted());
  EXPECT_EQ(stepped, plain);
  EXPECT_EQ(stepped[0], EFAULT);
}

TEST(Stepping, ABreakpointGoesToTheHandlerThatWasThereBefore) {
  static volatile std::sig_atomic_t traps = 0;
  std::signal(SIGTRAP, [](int) { traps = traps + 1; });
  int made = 0;
  const Work work = count([&] {
    asm volatile("int3");
    raise(SIGTRAP);
    made += 2;
  });
  asm volatile("int3");
  std::signal(SIGTRAP, SIG_DFL);
  EXPECT_TRUE(work.counted());
  EXPECT_EQ(traps, made + 1);
}

TEST(SteppingDeathTest, ABreakpointWithNoHandlerEndsTheProcess) {
  const auto trap_later = [] {
    count([] { loop(1); });
    asm volatile("int3");
  };
  EXPECT_EXIT(trap_later(), testing::KilledBySignal(SIGTRAP), "");
}

TEST(Stepping, AProcessStartedInsideIsUnharmed) {
  int status = -1;
  std::string program = "true";
  const std::array<char*, 2> arguments{program.data(), nullptr};
  const Work work = count([&] {
    pid_t child = 0;
    posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ);
    waitpid(child, &status, 0);
  });
  EXPECT_EQ(work.why_not, "it starts a process");
  EXPECT_EQ(status, 0);
}

TEST(Stepping, EndsWhenTheOperationThrows) {
  int calls = 0;
  EXPECT_THROW(count([&] { ++calls == 2 ? throw Failure("broken") : void(); }), Failure);
  EXPECT_FALSE(trap_flag::is_set());
  EXPECT_EQ(count_loop(51) - count_loop(1), 100U);
}

TEST(Stepping, GivesWayToAnotherHandler) {
  const auto take = [] { std::signal(SIGTRAP, [](int) {}); };
  EXPECT_EQ(count(take).why_not, "it installs a handler for SIGTRAP");
  EXPECT_NE(why_not_steppable().value_or("").find("handles SIGTRAP"), std::string::npos);
  std::signal(SIGTRAP, SIG_DFL);
}

#endif

}  // namespace
}  // namespace hipgauge
