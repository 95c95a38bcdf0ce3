"""What the executable counts, on the simulated runtime."""

import ctypes
import os
import subprocess

import pytest
from executable import failures, measure, needs_counting, start
from support import sim_bench

pytestmark = needs_counting

SOME = (
    "^(event/(record|query)|launch/(round_trip|until_start)|memcpy/h2d/pinned/sync/complete/bytes:1024"
    "|memory/(malloc|free_async)/bytes:(256|4096)|stream/(create/plain|cold_create/plain/.*|wait_event))$"
)


def count(pattern, *flags, **sim):
    return measure("--count", f"--benchmark_filter={pattern}", *flags, **sim)[1]


def instructions(rows):
    return {name: row["runtime_instructions"] for name, row in rows.items()}


@pytest.fixture(scope="module")
def plain():
    return count(SOME)


def test_the_parts_add_up_here_and_from_a_child(plain):
    assert len(plain) == 12
    for row in plain.values():
        libraries = {key: value for key, value in row.items() if key.startswith("instructions_in:")}
        assert sum(libraries.values()) == row["instructions"]
        assert 0 < libraries["instructions_in:libhipgauge-sim"] == row["runtime_instructions"]
        assert row["atomics"] >= 1
        assert (row["syscalls"], row["revision"]) == (0, 1)
        assert row["real_time"] > 0


def test_planted_work_is_counted_in_its_own_rows_and_its_function_is_named(plain):
    slower = count(SOME, work="hipStreamCreate:1000,hipFreeAsync:300")
    added = {name: row["instructions"] - plain[name]["instructions"] for name, row in slower.items()}
    expected = {f"stream/cold_create/plain/streams:{which}": 4000 for which in ("first", "next", "reused")}
    expected |= {"stream/create/plain": 1000, "memory/free_async/bytes:256": 300}
    assert {name: more for name, more in added.items() if more} == pytest.approx(expected, rel=0.1)
    for name, more in expected.items():
        assert slower[name]["instructions_of:sim::planted_work"] == pytest.approx(more, rel=0.1)
        assert "instructions_of:sim::planted_work" not in plain[name]


def test_time_is_not_work(plain):
    delayed = count(SOME, clock="real", delay="hipLaunchKernelGGL:200000,hipEventRecord:50000")
    assert instructions(delayed) == instructions(plain)


def test_a_row_counts_the_same_alone(plain):
    for name in ("stream/wait_event", "memory/malloc/bytes:4096"):
        assert instructions(count(f"^{name}$")) == {name: plain[name]["runtime_instructions"]}


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("launch/device_gap", "timed on the device"),
        ("launch/contended/host_threads:4", "timed on other threads"),
        ("stream/create_many/streams:128", "past the cap of 5000 steps"),
    ],
)
def test_a_row_that_cannot_be_counted_says_why_and_is_no_failure(name, reason):
    row = count(f"^{name}$", "--max-steps=5000")[name]
    assert row["label"] == f"not counted: {reason}"
    assert not [key for key in row if key.startswith(("instructions", "runtime", "syscalls", "error"))]


def test_controls_are_left_out_and_skips_stay_skips():
    rows = count("^control/|^launch/enqueue/call:cooperative$", features=0)
    assert [(name, row["skipped"]) for name, row in rows.items()] == [
        ("launch/enqueue/call:cooperative", True)
    ]


@pytest.mark.parametrize(
    ("name", "call", "complaint"),
    [
        ("memcpy/h2d/pinned/async/complete/bytes:8", "hipMemcpyAsync", "wrong data"),
        ("launch/enqueue/call:launch_kernel", "hipLaunchKernel", "launches did not all run"),
        ("launch/until_start", "hipLaunchKernelGGL", "timed out"),
    ],
)
def test_checks_and_time_outs_hold_while_counting(name, call, complaint):
    assert complaint in failures(count(f"^{name}$", drop=call))[name]


def test_a_call_that_fails_while_it_is_stepped_fails_only_its_row():
    first_counted = 1 + 16 + 1  # after the first sample and the lead-in
    rows = count("^event/(round_trip|create)$", fail=f"hipEventSynchronize:{first_counted}")
    assert failures(rows) == {"event/round_trip": "hipEventSynchronize failed: hipErrorUnknown"}
    assert rows["event/create"]["instructions"] > 0


def test_csv_is_refused():
    process = start("--count", "--benchmark_format=csv")
    assert process.returncode == 2
    assert "CSV cannot hold" in process.stderr


def test_under_a_tracer_it_refuses_with_the_cause():
    ptrace = ctypes.CDLL(None).ptrace
    command = [sim_bench(), "--count", "--catalogue"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: ptrace(0, 0, 0, 0),
    ) as traced:
        stopped = os.waitid(os.P_PID, traced.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
        if stopped.si_code != os.CLD_TRAPPED:
            pytest.skip("this machine forbids ptrace")
        ptrace(7, traced.pid, 0, 0)  # PTRACE_CONT
        assert "a debugger or tracer is attached" in traced.stderr.read()
    assert traced.returncode != 0


@pytest.mark.parametrize(
    ("plant", "more"),
    [("syscall", {"syscalls": 1}), ("lock", {"atomics": 2}), ("allocation", {"allocations": 1})],
)
def test_one_more_system_call_lock_or_allocation_shows_in_its_own_count_alone(plain, plant, more):
    name = "event/record"
    row = count(f"^{name}$", **{plant: "hipEventRecord:1"})[name]
    added = {key: row[key] - plain[name][key] for key in ("syscalls", "atomics", "allocations")}
    assert {key: value for key, value in added.items() if value} == more
