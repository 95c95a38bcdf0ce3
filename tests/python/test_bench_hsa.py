"""What counting makes of AMD's HSA library, for which a small one stands in here. No GPU is emulated."""

import pytest
from executable import measure, needs_counting
from support import compiled

pytestmark = needs_counting

BENCHMARK = "event/round_trip"

# Its hipEventSynchronize does what the variable DOES names, as AMD's runtime would do it.
LIBRARY = """
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct Packet { unsigned short header, format; unsigned reserved; long signals[5], rest[2]; };
static Packet ring[4];
struct Queue { int type, features; Packet* ring; long doorbell; unsigned size; };
static Queue queue{0, 0, ring, 77, 4};
static volatile long next_index, rounds;

static void (*volatile callback)(void*);
static void* volatile argument;
static volatile bool asked;
static void* run_handlers(void*) {
  for (;; usleep(50)) {
    if (auto call = callback) callback = nullptr, call(argument);
    asked = false;
  }
}
static void start_handlers() {
  static pthread_t thread;
  if (!thread) pthread_create(&thread, nullptr, run_handlers, nullptr);
}

extern "C" {
long hsa_queue_add_write_index_screlease(Queue*, long count) { return (next_index += count) - count; }
void hsa_signal_store_screlease(long, long) {}
int hsa_amd_memory_async_copy(void*, long, void*, long, long, unsigned, long*, long) { return 0; }
int hsa_amd_memory_async_copy_rect(void*, void*, void*, void*, void*, long, int, unsigned) { return 0; }
int hsa_amd_async_function(void (*call)(void*), void* with) {
  return start_handlers(), argument = with, callback = call, 0;
}
long hsa_amd_signal_wait_any(long polls, long, long, long, long, long, long* value) {
  for (rounds = polls; rounds != 0; --rounds) {}
  return *value = 5;
}

static void submit(unsigned short type, long dependencies) {
  const long index = hsa_queue_add_write_index_screlease(&queue, 1);
  ring[index % 4] = {type};
  for (long i = 0; i < dependencies; ++i) ring[index % 4].signals[i] = 9;
  hsa_signal_store_screlease(queue.doorbell + 1, 0);
  hsa_signal_store_screlease(queue.doorbell, index);
}

int hipEventSynchronize(void* event) {
  static const auto real = (int (*)(void*))dlsym(RTLD_NEXT, "hipEventSynchronize");
  static const char* const does = getenv("DOES");
  if (strstr(does, "kernel")) submit(2, 3);
  if (strstr(does, "barrier")) submit(3, 2);
  if (strstr(does, "copy")) hsa_amd_memory_async_copy(0, 0, 0, 0, 0, 1, 0, 0);
  if (strstr(does, "rectangle")) hsa_amd_memory_async_copy_rect(0, 0, 0, 0, 0, 0, 0, 3);
  long value = 0;
  if (strstr(does, "poll") && hsa_amd_signal_wait_any(atoi(does), 0, 0, 0, 0, 0, &value) != value) abort();
  if (strstr(does, "ioctl")) ioctl(-1, strtoul(does, nullptr, 16));
  if (strstr(does, "handler")) for (start_handlers(), asked = true; asked;) usleep(100);
  if (static int calls; strstr(does, "slow") && ++calls > 35) usleep(60000);
  return real(event);
}
}
"""


# It takes these two functions from libc, as AMD's emulator does.
EMULATOR = """
extern "C" int mprotect() { for (volatile int i = 0; i < 99; i = i + 1) {} return 0; }
extern "C" int ioctl() { return 0; }
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return compiled(LIBRARY, tmp_path_factory.mktemp("hsa") / "libhsa-runtime64.so.1")


@pytest.fixture(scope="module")
def emulator(tmp_path_factory):
    return compiled(EMULATOR, tmp_path_factory.mktemp("emulator") / "librocjitsu.so")


@pytest.fixture
def count(library, monkeypatch):
    def row(does, *more_libraries):
        monkeypatch.setenv("LD_PRELOAD", " ".join(map(str, [library, *more_libraries])))
        monkeypatch.setenv("ASAN_OPTIONS", "verify_asan_link_order=0", prepend=":")
        monkeypatch.setenv("DOES", does)
        return measure("--count", f"--benchmark_filter=^{BENCHMARK}$")[1][BENCHMARK]

    return row


@pytest.mark.parametrize(
    ("does", "packets"), [("nothing", 0), ("kernel", 1), ("kernel barrier", 4), ("copy", 2), ("rectangle", 4)]
)
def test_packets_and_their_dependencies_are_counted(count, does, packets):
    assert count(does)["packets"] == packets


def test_a_wait_for_a_signal_is_one_instruction_however_long_it_polls(count):
    assert count("1 poll")["runtime_instructions"] == count("50000 poll")["runtime_instructions"]


@pytest.mark.parametrize(("does", "waits"), [("kernel", 0), ("slow", 0), ("handler", 1)])
def test_a_wait_for_the_thread_that_runs_handlers_is_told_from_a_slow_call(count, does, waits):
    assert count(does)["thread_waits"] == waits


@pytest.mark.parametrize("emulated", [False, True])
def test_setting_or_awaiting_an_event_of_the_driver_is_no_system_call(count, emulator, emulated):
    def system_calls(request):
        return count(f"{request:x} ioctl", *[emulator] * emulated)["syscalls"]

    set_event, wait_events, create_event = 0x40084B0A, 0xC0184B0C, 0xC0204B08
    assert [system_calls(request) for request in (set_event, wait_events, create_event)] == [0, 0, 1]


def test_without_hsa_neither_is_reported():
    row = measure("--count", f"--benchmark_filter=^{BENCHMARK}$")[1][BENCHMARK]
    assert "instructions" in row
    assert not {"packets", "thread_waits"} & set(row)


def test_a_call_that_the_emulator_takes_from_libc_is_one_instruction_and_one_system_call(
    emulator, monkeypatch
):
    monkeypatch.setenv("LD_PRELOAD", str(emulator))
    monkeypatch.setenv("ASAN_OPTIONS", "verify_asan_link_order=0", prepend=":")
    row = measure("--count", "--benchmark_filter=^event/query$", syscall="hipEventQuery:2")[1]["event/query"]
    assert (row["instructions_in:librocjitsu"], row["syscalls"], row["syscalls_of:mprotect"]) == (2, 2, 2)
