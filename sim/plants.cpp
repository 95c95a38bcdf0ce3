#include "plants.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <forward_list>
#include <hip/sim.hpp>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "runtime.hpp"

namespace sim {
namespace {

Time thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Time(time.tv_nsec);
}

/// A thread of the runtime's own. On the virtual clock its jobs take no real time.
class HelperThread {
 public:
  void give(Time job) {
    const std::scoped_lock lock(mutex_);
    backlog_ += job;
    changed_.notify_all();
  }

  void give_and_wait(Time job) {
    std::unique_lock lock(mutex_);
    backlog_ += job;
    changed_.notify_all();
    changed_.wait(lock, [&] { return backlog_ == Time{}; });
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return backlog_ != Time{}; })) {
      const Time jobs = backlog_;
      lock.unlock();
      const Time end = thread_cpu_time() + jobs;
      while (!settings().virtual_clock && !stop.stop_requested() && thread_cpu_time() < end) {
      }
      lock.lock();
      backlog_ -= jobs;
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Time backlog_{};
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

HelperThread& helper_thread() {
  static HelperThread instance;
  return instance;
}

std::atomic<Time::rep> helper_time;

void hand_over(Time job) {
  helper_time += job.count();
  if (!settings().virtual_clock) {
    helper_thread().give(job);
  }
}

/// Each block points to the one before, so that a leak checker does not report what was asked for.
void keep_heap(std::size_t bytes) {
  static void* volatile latest = nullptr;
  void* block = std::malloc(std::max(bytes, sizeof(void*)));
  require(block != nullptr, hipErrorOutOfMemory);
  std::memset(block, 1, bytes);
  *static_cast<void**>(block) = latest;
  latest = block;
}

std::forward_list<std::vector<char>>& backlog() {
  static std::forward_list<std::vector<char>> blocks;
  return blocks;
}

void keep_mapping(std::size_t bytes) {
  require(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) !=
              MAP_FAILED,
          hipErrorOutOfMemory);
}

void keep_descriptors(long long count) {
  for (; count > 0; --count) {
    require(open("/dev/null", O_RDONLY | O_CLOEXEC) >= 0, hipErrorOutOfMemory);
  }
}

void keep_threads(long long count) {
  try {
    for (; count > 0; --count) {
      std::thread(pause).detach();
    }
  } catch (const std::system_error&) {
    throw Refusal{hipErrorOutOfMemory};
  }
}

// These have names of their own, which the reports then show.

[[gnu::noinline]] void planted_work(long long instructions) { execute(instructions); }

[[gnu::noinline]] void planted_syscall() {
  alignas(4096) static std::array<char, 4096> page;
  mprotect(page.data(), page.size(), PROT_READ | PROT_WRITE);
}

/// A spin lock, since glibc's mutex takes no locked instruction while a process has one thread.
[[gnu::noinline]] void planted_lock() {
  static std::atomic<int> held;
  for (int free = 0; !held.compare_exchange_strong(free, 1); free = 0) {
    std::this_thread::yield();
  }
  held.fetch_sub(1);
}

[[gnu::noinline]] void planted_allocation() {
  void* volatile block = std::malloc(64);
  std::free(block);
}

}  // namespace

std::chrono::nanoseconds other_thread_cpu() { return Time(helper_time); }

Planted plant(const char* call, long long use, std::size_t live_objects) {
  Planted planted;
  const auto [first, last] = settings().plants.equal_range(call);
  for (auto found = first; found != last; ++found) {
    const auto [kind, amount, uses] = found->second;
    if (kind == Plant::Kind::pool ? use > uses : use % uses != 0) {
      continue;
    }
    switch (kind) {
      case Plant::Kind::delay:
        spend(Time(amount));
        break;
      case Plant::Kind::work:
        planted.instructions += amount;
        break;
      case Plant::Kind::scan:
        spend(Time(live_objects));
        planted.instructions += amount * static_cast<long long>(live_objects);
        break;
      case Plant::Kind::helper:
        hand_over(Time(amount));
        break;
      case Plant::Kind::helper_wait:
        helper_time += amount;
        spend(Time(settings().virtual_clock ? amount : 0));
        helper_thread();  // starting it is no part of the call's work
        planted.awaited += Time(amount);
        break;
      case Plant::Kind::leak:
      case Plant::Kind::pool:
        keep_heap(static_cast<std::size_t>(amount));
        break;
      case Plant::Kind::backlog:
        backlog().emplace_front(static_cast<std::size_t>(amount));
        break;
      case Plant::Kind::leak_mapping:
        keep_mapping(static_cast<std::size_t>(amount));
        break;
      case Plant::Kind::leak_device:
        lose_device_memory(static_cast<std::size_t>(amount));
        break;
      case Plant::Kind::leak_descriptor:
        keep_descriptors(amount);
        break;
      case Plant::Kind::leak_thread:
        keep_threads(amount);
        break;
      case Plant::Kind::syscall:
        planted.syscalls += amount;
        break;
      case Plant::Kind::lock:
        planted.locks += amount;
        break;
      case Plant::Kind::allocation:
        planted.allocations += amount;
        break;
    }
  }
  return planted;
}

void free_backlog() { backlog().clear(); }

void perform(const Planted& planted) {
  if (planted.instructions != 0) {
    planted_work(planted.instructions);
  }
  for (long long left = planted.syscalls; left > 0; --left) {
    planted_syscall();
  }
  for (long long left = planted.locks; left > 0; --left) {
    planted_lock();
  }
  for (long long left = planted.allocations; left > 0; --left) {
    planted_allocation();
  }
  if (planted.awaited != Time{}) {
    helper_thread().give_and_wait(planted.awaited);
  }
}

}  // namespace sim
