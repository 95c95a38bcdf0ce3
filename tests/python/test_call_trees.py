"""The call trees that the executable writes, on the simulated runtime with a small library in front of it."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter

import pytest
from executable import measure, needs_counting
from support import sim_bench

pytestmark = needs_counting

BENCHMARK = "event/query"
COUNTS = ("instructions", "atomics", "allocations", "syscalls")
PLANTED = "libhipgauge-sim-planted"
# It passes the call on under another name, since Callgrind tells functions apart by name alone.
SOURCE = """\
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define APART __attribute__((noinline))

volatile long sink;
volatile unsigned long length = 100;
static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;
static jmp_buf back;

namespace flags {
static inline __attribute__((always_inline)) void read_debug_flags() {
  sink = (long)getenv("DEBUG_FLAGS");  // getenv
}
}
APART static void last_link() { sink = getppid(); }  // getppid
APART static void first_link() { sink = 1; last_link(); }  // tail call
extern "C" APART void exported() { free((void*)(sink = (long)malloc(40))); }  // malloc
APART static void deeper() { longjmp(back, 1); }
APART static void leap() { if (!setjmp(back)) deeper(); }
APART static void thrower() { if (length) throw 1; }
APART static void afterwards() { static char bytes[100]; memset(bytes, 1, length); sink = bytes[sink & 63]; }
APART static int compare(const void* one, const void* other) { return *(int*)one - *(int*)other; }
APART static void sorts() { int pair[] = {2, 1}; qsort(pair, 2, sizeof(int), compare); sink = pair[0]; }
APART static long fibonacci(long n) { return n < 2 ? sink : fibonacci(n - 1) ^ (sink = fibonacci(n - 2)); }

extern "C" int hipEventQuery(void* event) {
  static const auto real = (int (*)(void*))dlsym(RTLD_NEXT, "hipEventSynchronize");
  flags::read_debug_flags();  // inlined
  first_link();
  pthread_mutex_lock(&table);  // lock
  exported();
  pthread_mutex_unlock(&table);
  sorts();
  sink = fibonacci(length / 20);
  leap();
#ifdef THROW
  try { thrower(); } catch (int) {}
#endif
  afterwards();
  return real(event);
}
"""


def line_of(comment):
    return next(n for n, line in enumerate(SOURCE.splitlines(), 1) if line.endswith(f"// {comment}"))


def build(folder, *flags):
    folder.mkdir(exist_ok=True)
    source, library = folder / "planted.cpp", folder / f"{PLANTED}.so"
    source.write_text(SOURCE)
    options = ["-O2", "-g", "-fomit-frame-pointer", "-U_FORTIFY_SOURCE", "-Wl,--build-id", *flags]
    subprocess.run(["c++", "-shared", "-fPIC", *options, source, "-o", library], check=True)
    return library


def count(pattern, library=None):
    """Each benchmark's counters, and its nodes, each as its frames from the root and its counts."""
    with pytest.MonkeyPatch.context() as patch:
        if library:
            patch.setenv("LD_PRELOAD", str(library))
        process, rows = measure("--count", f"--benchmark_filter={pattern}")
    stored = json.loads(process.stdout)["hipgauge"]["call_trees"]
    trees = {}
    for name, nodes in stored["benchmarks"].items():
        tree = trees[name] = []
        for parent, frame, *counts in nodes:
            above = tree[parent][0] if parent >= 0 else ()
            tree.append(((*above, tuple(stored["frames"][frame])), dict(zip(COUNTS, counts, strict=True))))
    return rows, trees


def tree_with(library):
    """What lies below the library's hipEventQuery."""
    tree = count(f"^{BENCHMARK}$", library)[1][BENCHMARK]
    starts = [next((i for i, frame in enumerate(path) if frame[1] == PLANTED), None) for path, _ in tree]
    return [(path[start:], counts) for (path, counts), start in zip(tree, starts, strict=True) if start]


def by_functions(tree, what="instructions"):
    sums = Counter()
    for path, counts in tree:
        sums[" > ".join(frame[0] for frame in path)] += counts[what]
    return +sums


def lines_to(tree, function):
    [path] = [path for path, _ in tree if path[-1][0] == function]
    return [(name, file.rpartition("/")[2], line) for name, _, file, line in path[:-1]]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return build(tmp_path_factory.mktemp("planted"))


@pytest.fixture(scope="module")
def tree(library):
    return tree_with(library)


def test_a_tree_sums_to_its_counters_here_and_from_a_child():
    rows, trees = count(
        "^(launch/round_trip|memory/malloc/bytes:4096|stream/cold_create/plain/.*|launch/device_gap)$"
    )
    assert set(trees) == set(rows) - {"launch/device_gap"}
    assert len(trees) == 5
    for name, nodes in trees.items():
        for what in COUNTS:
            assert sum(counts[what] for _, counts in nodes) == rows[name][what]


def test_libc_is_named_under_the_inlined_function_and_the_line_that_called_it(tree):
    assert lines_to(tree, "getenv") == [
        ("hipEventQuery", "planted.cpp", line_of("inlined")),
        ("flags::read_debug_flags", "planted.cpp", line_of("getenv")),
    ]
    assert by_functions(tree)["hipEventQuery > flags::read_debug_flags > getenv"] > 100
    assert "hipEventQuery > afterwards > memset" in by_functions(tree)


def test_locks_allocations_and_system_calls_are_under_their_callers(tree):
    own = [(path, counts) for path, counts in tree if all(frame[1] != "libhipgauge-sim" for frame in path)]
    assert by_functions(own, "allocations") == {"hipEventQuery > exported > malloc": 1}
    assert by_functions(own, "syscalls") == {"hipEventQuery > first_link > last_link > getppid > getppid": 1}
    assert by_functions(own, "atomics") == {
        "hipEventQuery > pthread_mutex_lock": 1,
        "hipEventQuery > pthread_mutex_unlock": 1,
    }
    assert [path[-1] for path, counts in own if counts["syscalls"]] == [("getppid", "kernel", "", 0)]


def test_tail_calls_are_calls_and_stubs_are_not(tree):
    paths = by_functions(tree)
    assert {"hipEventQuery > exported > free", "hipEventQuery > hipEventSynchronize"} <= set(paths)
    assert not [path for path, _ in tree if any(frame[:2] == ("", PLANTED) for frame in path)]


def test_a_call_back_out_of_libc_is_under_the_function_by_which_it_was_entered(tree):
    assert [path for path in by_functions(tree) if "qsort" in path] == [
        "hipEventQuery > sorts > qsort",
        "hipEventQuery > sorts > qsort > compare",
    ]


def test_the_stack_is_right_again_after_a_longjmp_and_an_exception(tmp_path):
    paths = by_functions(tree_with(build(tmp_path, "-DTHROW")))
    assert {"hipEventQuery > leap > deeper > longjmp", "hipEventQuery > thrower > __cxa_throw"} <= set(paths)
    assert [path for path in paths if path.endswith("afterwards")] == ["hipEventQuery > afterwards"]


def stripped(library, folder, *flags):
    subprocess.run(["objcopy", "--strip-all", *flags, library, folder / library.name], check=True)
    return folder / library.name


def test_a_stripped_library_has_its_exported_functions_named_and_no_others(library, tree, tmp_path):
    paths = by_functions(tree_with(stripped(library, tmp_path)))
    assert {
        "hipEventQuery > getenv",
        "hipEventQuery > exported > malloc",
        "hipEventQuery >  > getppid",
    } <= set(paths)
    assert paths["hipEventQuery > exported"] == by_functions(tree)["hipEventQuery > exported"]


@pytest.mark.parametrize("place", ["beside", "by build id", "no build id"])
def test_a_separate_debug_file_is_read_unless_it_is_another_builds(place, tmp_path):
    build_id = "-Wl,--build-id=none" if place == "no build id" else "-Wl,--build-id=0xabcdef01"
    library = build(tmp_path / "build", build_id)
    debug = tmp_path / ("debug/.build-id/ab/cdef01.debug" if place == "by build id" else "planted.debug")
    debug.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["objcopy", "--only-keep-debug", "--compress-debug-sections", library, debug], check=True)
    shipped = stripped(
        library, tmp_path, *([] if place == "by build id" else [f"--add-gnu-debuglink={debug}"])
    )
    assert lines_to(tree_with(shipped), "getenv")[-1] == (
        "flags::read_debug_flags",
        "planted.cpp",
        line_of("getenv"),
    )
    shutil.copy(build(tmp_path / "other", "-DTHROW"), debug)
    assert lines_to(tree_with(shipped), "getenv") == [("hipEventQuery", "", 0)]


def test_without_libdw_the_counts_are_the_same_and_the_lack_is_said(tmp_path, monkeypatch):
    expected = count(f"^{BENCHMARK}$")[0][BENCHMARK]
    (tmp_path / "libdw.so.1").write_text("no library")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=":")
    process, rows = measure("--count", f"--benchmark_filter=^{BENCHMARK}$")
    assert process.stderr.count("will name no functions") == 1
    assert rows[BENCHMARK]["runtime_instructions"] == expected["runtime_instructions"]


def callgrind(library, output):
    """The last call's own instructions outside libc, by the mangled functions from hipEventQuery down."""
    tool = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={output}", "--demangle=no"]
    tool += ["--toggle-collect=hipEventQuery", "--dump-after=hipEventQuery", "--combine-dumps=yes"]
    tool += [
        "--separate-callers=30",
        "--separate-recs=1",
        "--compress-strings=no",
        "--compress-pos=no",
    ]
    flags = [
        f"--benchmark_filter=^{BENCHMARK}$",
        "--benchmark_repetitions=1",
        "--benchmark_min_time=1x",
        "--no-sustain",
    ]
    environment = os.environ | {"LD_PRELOAD": str(library), "HIPGAUGE_SIM_CLOCK": "virtual"}
    subprocess.run([*tool, sim_bench(), *flags], env=environment, capture_output=True, check=True)
    part = [part for part in output.read_text().split("\npart:") if "\nfn=hipEventQuery'" in part][-1]
    sums, in_runtime, path, after_call = Counter(), False, (), False
    for line in part.splitlines():
        if line.startswith("ob="):
            in_runtime = "libhipgauge-sim" in line
        elif line.startswith("fn="):
            functions = line.removeprefix("fn=").split("'")[::-1]
            path = tuple(functions[functions.index("hipEventQuery") :]) if in_runtime else ()
        elif line[:1].isdigit() and path and not after_call:
            sums[path] += int(line.split()[1])
        after_call = line.startswith("calls=")
    return sums


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs Valgrind")
def test_callgrind_finds_the_same_instructions_in_the_same_calls(tmp_path):
    library = build(tmp_path, "-g0")  # Callgrind knows nothing of inlined functions
    theirs = Counter()
    for path, instructions in callgrind(library, tmp_path / "callgrind.out").items():
        # Below its entry the simulated runtime pauses stepping, and Callgrind does not fold libc.
        if "hipEventSynchronize" not in path[:-1]:
            names = [re.sub(r"^_ZL\d+([a-z_]+?)(v|l|PKvS0_)$", r"\1", name) for name in path]
            theirs[re.sub("qsort.* > ", "qsort > ", " > ".join(names))] += instructions
    ours = [
        (path, counts)
        for path, counts in tree_with(library)
        if path[-1][1] == PLANTED or path[-1][0] == "hipEventSynchronize"
    ]
    assert len(theirs) > 8
    without_recursion = Counter()
    for path, instructions in by_functions(ours).items():
        without_recursion[re.sub("( > fibonacci)+", " > fibonacci", path)] += instructions
    assert without_recursion == theirs
