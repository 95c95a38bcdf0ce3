#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "harness/errors.hpp"
#include "harness/timing/sampling.hpp"
#include "harness/work/symbols.hpp"

namespace hipgauge {
namespace {

std::vector<Work> counts(std::initializer_list<std::size_t> values) {
  std::vector<Work> found;
  for (const std::size_t value : values) {
    found.push_back(value != 0 ? Work{.counters = {{"instructions", value}}}
                               : Work{.why_not = "past the cap"});
  }
  return found;
}

TEST(Counts, SpikesEitherWayDoNotMoveTheFigure) {
  EXPECT_EQ(typical(counts({9000, 1000, 700, 1001, 1000})).instructions(), 1000U);
  EXPECT_EQ(typical(counts({90000, 50000})).instructions(), 50000U);
  EXPECT_EQ(typical(counts({1000, 0})).instructions(), 1000U);
}

TEST(Counts, AreRepeatedOnlyWhileTheyDifferAndAreShort) {
  EXPECT_FALSE(settled(counts({100000})));
  EXPECT_FALSE(settled(counts({1000, 1001})));
  EXPECT_TRUE(settled(counts({1000, 1000})));
  EXPECT_TRUE(settled(counts({100000, 100001})));
  EXPECT_FALSE(settled(counts({28000, 23000})));
  EXPECT_TRUE(settled(counts({28000, 23000, 28100})));
  EXPECT_TRUE(settled(counts({0})));
}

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

TEST(SymbolTable, OfAFileThatIsNoLibraryIsEmpty) {
  EXPECT_FALSE(SymbolTable(__FILE__).at(0x1000));
  EXPECT_FALSE(SymbolTable("/no/such/library.so").at(0x1000));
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
