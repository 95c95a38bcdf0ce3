"""Call trees: reading them, finding where a count changed, the compact form, and the exports."""

import json
import random
import re
import shutil
import subprocess

import pytest
from call_trees import API, LOOP, RECORD, WITH_GETENV, document, moved, tree

from hipgauge.errors import InputError
from hipgauge.render import render
from hipgauge.render.report import Report
from hipgauge.reports.where import call_path, flame_graph, where
from hipgauge.trees import CallTrees, cause_of, compact, stored
from hipgauge.trees.tree import TREE_COUNTS

GETENV = "all in getenv, called from read_debug_flags (marker.cpp:6)"


def said(old, new, count="instructions"):
    return where(cause_of([(tree(old), tree(new))], count))


def compacted(one):
    return CallTrees([("baseline.json", json.dumps(compact({"only": one})).encode())])["only"]


def test_a_new_call_into_libc_names_its_caller_line_and_path():
    cause = cause_of([(tree(moved(RECORD, -3)), tree(WITH_GETENV))])
    assert (cause.change, where(cause)) == (1240, f"{GETENV}, under record (marker.cpp:32)")
    assert call_path(cause) == (
        "hipEventRecord (api.cpp:12) > record (marker.cpp:32) > read_debug_flags (marker.cpp:6) > getenv"
    )


def test_a_fix_is_told_as_a_regression_is():
    assert cause_of([(tree(WITH_GETENV), tree(RECORD))]).change == -1240
    assert said(WITH_GETENV, moved(RECORD, 4)) == said(RECORD, WITH_GETENV)


def test_moved_lines_are_no_change():
    assert cause_of([(tree(RECORD), tree(moved(RECORD, 7)))]) is None
    assert all(box.old == box.new for box in flame_graph("", tree(RECORD), tree(moved(RECORD, 7))).boxes)


@pytest.mark.parametrize("shift", [0, 2, 3, 100])
def test_the_line_that_gained_is_not_the_line_that_does_most(shift):
    slower = RECORD | {f"{API} > record@src/marker.cpp:33": 800}
    assert said(moved(RECORD, shift), slower) == (
        "all in record (marker.cpp:33), called from hipEventRecord (api.cpp:12)"
    )


def test_a_second_call_names_the_new_call_site():
    again = f"{LOOP} > hipEventRecord@src/api.cpp:13"
    twice = RECORD | {
        again: 3,
        f"{again} > get_stream@src/stream.cpp:50": 150,
        f"{again} > get_stream@src/stream.cpp:51 > find@src/set.cpp:7": 250,
    }
    assert said(moved(RECORD, 2), twice) == (
        "all in get_stream (stream.cpp:51), called from hipEventRecord (api.cpp:13): 62% in find"
    )


def test_a_lock_is_charged_to_the_line_that_takes_it():
    lock = f"{API} > record@src/marker.cpp:29 > std::mutex::lock@/usr/include/c++/12/bits/std_mutex.h:100"
    locked = RECORD | {f"{lock} > libc/pthread_mutex_lock": (30, 1, 0, 0)}
    assert said(RECORD, locked, "atomics") == "all in pthread_mutex_lock, called from record (marker.cpp:29)"
    locked[f"{API} > record@src/marker.cpp:36 > libc/pthread_mutex_unlock"] = 33
    assert said(RECORD, locked).startswith("all in record (marker.cpp:29)")


def test_a_lock_that_replaces_another_is_charged_to_the_function_that_takes_it():
    old = {"api@a.cpp:3 > exists@a.cpp:8 > libc/pthread_rwlock_rdlock": 60}
    new = {
        "api@a.cpp:3 > exists@a.cpp:8 > lock@m.cpp:1": 96,
        "api@a.cpp:3 > exists@a.cpp:9 > unlock@m.cpp:5": 64,
    }
    assert said(old, new) == (
        "all in exists (a.cpp:8), called from api (a.cpp:3): 60% in lock, 40% in unlock; "
        "partly offset by less in pthread_rwlock_rdlock"
    )


def test_one_more_use_of_a_common_function_is_charged_to_the_line_that_uses_it():
    def guarded(*lines):
        calls = {"lock@m.cpp:1": (9, 1, 0, 0), "unlock@m.cpp:5": (9, 2, 0, 0)}
        return {f"launch@a.cpp:{line} > {call}": own for line in lines for call, own in calls.items()}

    assert (
        said(guarded(3), guarded(3, 20), "atomics") == "all in launch (a.cpp:20): 67% in unlock, 33% in lock"
    )


@pytest.mark.parametrize("scope", ["Guard::", ""])
def test_a_guard_that_now_locks_is_named_where_it_is_made(scope):
    def guard(locks):
        made, unmade = f"launch@a.cpp:3 > {scope}Guard@m.cpp:1", f"launch@a.cpp:60 > {scope}~Guard@m.cpp:5"
        return {
            made: (2, 0, 0, 0),
            f"{made} > lock": (9, locks, 0, 0),
            f"{unmade} > unlock": (9, 2 * locks, 0, 0),
        }

    assert said(guard(0), guard(1), "atomics").startswith(f"all in launch (a.cpp:3): 67% in {scope}~Guard")


def test_a_line_with_a_number_is_named_before_merged_code_that_gained_about_as_much():
    old = {"sync@a.cpp:7 > wait@b.cpp:1": 2500}
    new = {"sync@a.cpp:7 > wait@b.cpp:1": 2700, "sync@a.cpp:0 > release@b.cpp:9": 220}
    assert said(old, new).startswith("all in sync (a.cpp:7)")


@pytest.mark.parametrize(
    ("function", "line", "caller"),
    [
        ("std::allocator<int>::allocate", 162, "record (marker.cpp:29)"),
        ("allocate", 162, "record (marker.cpp:29)"),
        ("hip::grow", 162, "hip::grow (new_allocator.h:162)"),
        ("grow", 0, "grow (new_allocator.h)"),
    ],
)
def test_the_standard_headers_work_is_charged_to_the_code_that_uses_them(function, line, caller):
    inlined = f"{API} > record@src/marker.cpp:29 > {function}@/usr/include/c++/12/bits/new_allocator.h:{line}"
    more = RECORD | {f"{inlined} > libc/malloc": (30, 0, 1, 0)}
    assert said(RECORD, more, "allocations").startswith(f"all in malloc, called from {caller}")


def test_allocations_and_system_calls_name_their_callers():
    submit = f"{API} > record@src/marker.cpp:35 > submit"
    more = RECORD | {
        f"{submit}@src/queue.cpp:81 > libstdc++/operator new": (90, 0, 2, 0),
        f"{submit}@src/queue.cpp:82 > libc/syscall > kernel/futex": (0, 0, 0, 1),
    }
    assert said(RECORD, more, "allocations") == "all in operator new, called from submit (queue.cpp:81)"
    assert said(RECORD, more, "syscalls") == "all in the system call futex, called from submit (queue.cpp:82)"


@pytest.mark.parametrize(
    ("gains", "words"),
    [((40, 30, 30), "40% in a"), ((70, 20, 10), "mostly in a"), ((93, 7, 0), "nearly all in a")],
)
def test_only_a_majority_is_called_mostly(gains, words):
    new = {name: 100 + gain for name, gain in zip("abc", gains, strict=True)}
    assert said(dict.fromkeys("abc", 100), new) == f"{words} (libamdhip64)"


def test_a_function_that_grew_on_many_paths_is_found():
    def calls(cost):
        return {f"api@a.cpp:{n} > f{n}@a.cpp:9 > lock@lock.cpp:4": cost for n in range(1, 5)}

    assert said(calls(10), calls(30)) == (
        "all in lock (lock.cpp:4), called from several places, such as f1 (a.cpp:9)"
    )


def test_a_renamed_caller_does_not_take_the_blame():
    renamed = {stack.replace(" record@", " enqueue@"): own for stack, own in RECORD.items()}
    renamed[f"{API} > enqueue@src/marker.cpp:35 > submit@src/queue.cpp:80"] = 2600
    assert said(RECORD, renamed).startswith("all in submit (queue.cpp:80), called from enqueue")


def test_a_new_wrapper_is_charged_only_with_what_it_adds():
    wrapper = f"{LOOP} > libtrace/wrapper@trace.cpp"
    wrapped = {stack.replace(f"{LOOP} > ", f"{wrapper}:9 > "): own for stack, own in RECORD.items()}
    wrapped |= {f"{wrapper}:8": 60, f"{wrapper}:8 > libc/write": 40}
    assert said(RECORD, wrapped) == "all in wrapper (trace.cpp:8): 40% in write"
    for old, new, sign in ((RECORD, wrapped, 1), (wrapped, RECORD, -1)):
        boxes = flame_graph("", tree(old), tree(new)).boxes
        changed = {box.function: sign * (box.new - box.old) for box in boxes if box.new != box.old}
        assert changed == {"benchmark": 100, "wrapper": 100, "write": 40} and boxes[0].width == 4100


def test_a_function_that_only_passes_the_change_on_is_not_named():
    new = {"shim": 80, "shim > lambda": 25, "shim > lambda > api > work": 1895}
    assert said({"api > work": 1000}, new).startswith("mostly in work")


def test_work_that_moved_is_said_to_be_offset():
    assert said({"api > a": 100, "api > b": 600}, {"api > a": 1000, "api > b": 100}) == (
        "in a (libamdhip64), called from api (libamdhip64); partly offset by less in b"
    )


def test_benchmarks_that_moved_together_are_summed():
    def pair(api, gain):
        return tree({f"{api} > lookup@map.cpp:3": 100}), tree(
            {api: 9, f"{api} > lookup@map.cpp:3": 100 + gain}
        )

    cause = cause_of([pair("hipMalloc", 500), pair("hipFree", 400), pair("hipMemset", 450)])
    assert cause.change == 1377 and where(cause).startswith("all in lookup (map.cpp:3), called from several")


def test_a_stripped_library_names_its_exported_function():
    def stripped(cost):
        return {
            f"{LOOP} > libcuda/cuEventRecord": 20,
            f"{LOOP} > libcuda/cuEventRecord > libcuda/ > libcuda/": cost,
        }

    assert said(stripped(900), stripped(1400)) == "all in libcuda, called from cuEventRecord (libcuda)"


def test_symbols_on_one_side_alone_are_not_new_functions():
    stripped = {LOOP: 8, f"{LOOP} > hipEventRecord": 42, f"{LOOP} > hipEventRecord > ": 3800}
    stripped[f"{LOOP} > hipEventRecord >  > libc/malloc"] = 150
    assert said(stripped, WITH_GETENV) == "all in getenv, called from hipEventRecord (api.cpp:12)"


def test_the_harness_is_left_out_but_a_users_own_code_is_not():
    relaid = {
        stack.replace(LOOP, "hipgauge-bench/ > hipgauge-bench/_ZZN8hipgauge5Bench"): n
        for stack, n in RECORD.items()
    }
    assert all(box.old == box.new for box in flame_graph("", tree(RECORD), tree(relaid)).boxes)
    assert said(RECORD, RECORD | {LOOP: 500}) == "all in the benchmark's own executable"
    own = f"{LOOP} > hipgauge-bench/my_sort@mine.cpp:4"
    assert said(RECORD | {own: 5}, RECORD | {own: 500}) == "all in my_sort (mine.cpp:4)"


def test_the_runtimes_own_instructions_leave_out_libc():
    assert cause_of([(tree(RECORD), tree(WITH_GETENV))], "runtime_instructions").change == 10


def random_stacks(seed):
    draw, paths = random.Random(seed), ["api@api.cpp:1"]
    for index in range(400):
        paths.append(f"{draw.choice(paths)} > f{index}@/home/someone/f.cpp:{index + 1}")
    paths += [f"{path} > libc/memcpy" for path in paths[::5]]
    return {path: (draw.choice([1, 5, 20, 60]), int(draw.random() < 0.02), 0, 0) for path in paths}


@pytest.mark.parametrize("seed", range(8))
def test_a_compact_tree_is_small_keeps_the_totals_and_finds_the_same_function(seed):
    stacks = random_stacks(seed)
    full, small = tree(stacks), compacted(tree(stacks))
    assert len(small.nodes) < len(full.nodes) / 2 and "someone" not in str(small.frames)
    assert [sum(small.own(count)) for count in TREE_COUNTS] == [sum(full.own(c)) for c in TREE_COUNTS]
    assert compact({"only": small}) == compact({"only": full})
    for count in TREE_COUNTS:
        assert all(box.old == box.new for box in flame_graph("", small, full, count).boxes)

    grown = random.Random(seed).choice(list(stacks)[:400])
    slower = tree(stacks | {grown: (stacks[grown][0] + 2000, *stacks[grown][1:])})
    function, line = re.search(r"(\w+)@\S+:(\d+)$", grown).groups()
    for old in (full, small):
        last = cause_of([(old, slower)]).path[-1]
        assert (last.function.name, last.line.number) == (function, int(line))


def test_against_a_compact_tree_a_line_is_named_only_if_it_must_have_gained():
    old = compacted(tree(RECORD))
    assert where(cause_of([(old, tree(WITH_GETENV))])).startswith(GETENV)
    slower = tree(RECORD | {f"{API} > record@src/marker.cpp:33": 800})
    assert where(cause_of([(old, slower)])).startswith("all in record (marker.cpp), called")


def test_a_very_deep_tree_is_compared_drawn_and_exported():
    def deep(last):
        nodes = [[index - 1, index % 2, 1, 0, 0, 0] for index in range(5000)]
        nodes[-1][2] = last
        return CallTrees(
            [("f", {"frames": [["a", "x", "", 0], ["b", "x", "", 0]], "benchmarks": {"t": nodes}})]
        )

    old, new = deep(1), deep(501)
    assert cause_of([(old["t"], new["t"])]).share == 1
    assert sum(compacted(new["t"]).own("instructions")) == 5500
    report = Report("", "", [flame_graph("t", old["t"], new["t"])], call_trees=[old, new])
    assert all(len(render(report, name)) < 5_000_000 for name in ("html", "folded", "callgrind"))


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ("[[0, 0, 1]]", "node 0 has parent 0"),
        ("[[-2, 0, 1]]", "node 0 has parent -2"),
        ("[[-1, 1, 1]]", "node 0 has frame 1"),
        ("[[-1, 0, -5]]", ">= 0"),
        ("[[-1, 0, 1e99]]", "int"),
        ('[[-1, 0, "many"]]', "int"),
        ("{}", "array"),
        (json.dumps([[-1, 0, 1, 0, 0, 0]] * 11), "limit of 10 nodes"),
    ],
)
def test_a_malformed_tree_is_refused_only_when_it_is_asked_for(nodes, cause, monkeypatch):
    monkeypatch.setattr(stored, "MAX_NODES", 10)
    text = f'{{"frames": [["f", "libc", "", 0]], "benchmarks": {{"good": [[-1, 0, 7.0]], "bad": {nodes}}}}}'
    trees = CallTrees([("process-1.json", text.encode())])
    assert "bad" in trees and trees["good"].own("instructions") == [7]
    with pytest.raises(InputError, match=f"process-1.json: cannot read the call tree of bad: .*{cause}"):
        trees["bad"]


@pytest.mark.parametrize("text", [b"[1]", b'{"frames": []}', b"{", b'{"frames":' + b"[" * 100_000])
def test_what_is_no_set_of_trees_is_refused(text):
    trees = CallTrees([("process-1.json", text)])
    with pytest.raises(InputError, match="cannot read the call trees"):
        list(trees)


def test_of_several_processes_the_median_tree_is_taken():
    files = [(index, document(a={"f": count}, b={"f": 1})) for index, count in enumerate([90, 10, 11])]
    trees = CallTrees([*files, ("older", None)], names={"a"})
    assert list(trees) == ["a"] and trees["a"].own("instructions") == [11]


def exported(format_name, *sides):
    return render(Report("", "", call_trees=[{"event/record": tree(side)} for side in sides]), format_name)


def test_folded_stacks_have_one_column_for_a_run_and_two_for_a_comparison():
    stack = "event/record;hipEventRecord;record;read_debug_flags;getenv"
    lines = exported("folded", WITH_GETENV).splitlines()
    assert f"{stack} 1230" in lines and sum(int(line.split()[-1]) for line in lines) == 5240
    assert f"{stack} 0 1230" in exported("folded", RECORD, WITH_GETENV).splitlines()
    assert exported("folded", {"a;b\x1b": 1}) == "event/record;a,b\\x1b 1\n"


@pytest.mark.parametrize("format_name", ["folded", "callgrind"])
def test_an_export_without_trees_is_refused(format_name):
    with pytest.raises(InputError, match="no call trees"):
        render(Report("", "", call_trees=[{}]), format_name)


@pytest.mark.skipif(not shutil.which("callgrind_annotate"), reason="Valgrind is not installed")
def test_callgrind_annotate_reads_functions_lines_and_both_sides(tmp_path):
    (tmp_path / "out").write_text(exported("callgrind", RECORD, WITH_GETENV))
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "marker.cpp").write_text("".join(f"line{n};\n" for n in range(1, 40)))
    flags = ["--inclusive=yes", "--show-percs=no", "--show=Instructions,OldInstructions", "--threshold=100"]
    done = subprocess.run(["callgrind_annotate", *flags, "out"], cwd=tmp_path, capture_output=True, text=True)
    shown = " ".join(done.stdout.split())
    assert (done.returncode, done.stderr) == (0, "")
    for line in (
        "5,240 4,000 PROGRAM",
        "4,790 3,550 src/marker.cpp:record",
        "10 . line6; 1,230 . => ???:getenv",
    ):
        assert line in shown
