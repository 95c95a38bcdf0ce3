"""The sustained repetition: what it finds of each kind of plant, and which processes take it."""

import json
import os
import random
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest
from executable import measure, needs_counting, start
from support import hipgauge, sim_bench

from hipgauge.measure.bench import Bench
from hipgauge.measure.fresh import FreshProcesses
from hipgauge.measure.lockstep import Lockstep
from hipgauge.measure.request import Request

HOT, IN_CHILD, THREADS = "event/record", "memory/malloc/bytes:4096", "launch/contended/host_threads:4"
ALONE = "stream/callback"
RETAINED = ("retained_bytes", "retained_device_bytes", "retained_handles")


def sustained(name, *flags, **sim):
    process, rows = measure(
        f"--benchmark_filter=^{name}$", f"--sustain={name}", "--suite=full", *flags, **sim
    )
    assert process.returncode == 0, process.stderr
    return rows[name]


def findings(row):
    """Those counters that are not as they are for a runtime with no fault."""
    found = {key: row[key] for key in (*RETAINED, "other_thread_cpu", "stall_time") if row.get(key)}
    if row.get("mean", 0) > 1.01 * row["window_p50"]:
        found["mean"] = row["mean"] - row["window_p50"]
    return found


@pytest.fixture(scope="module")
def _heap():
    if "retained_bytes" not in sustained(HOT):
        pytest.skip("a sanitizer has its own heap")


@pytest.mark.parametrize("name", [HOT, IN_CHILD, THREADS, "stream/create/plain", "launch/device_gap"])
def test_an_unchanged_runtime_shows_nothing(name):
    row = sustained(name)
    assert findings(row) == {}
    assert row["window_p50"] == pytest.approx(row["p50"], rel=0.02)


def test_it_leaves_the_median_as_it_was():
    plain = measure(f"--benchmark_filter=^{HOT}$")[1][HOT]
    assert "mean" not in plain
    assert sustained(HOT)["p50"] == plain["p50"]


@pytest.mark.parametrize(
    ("name", "call", "period"),
    [
        (HOT, "hipEventRecord", 100),
        (HOT, "hipEventRecord", 1000),
        ("event/query", "hipEventQuery", 1000),
        ("event/round_trip", "hipEventSynchronize", 1000),
        (IN_CHILD, "hipMalloc", 250),
    ],
)
def test_a_stall_shows_in_the_mean_with_its_length_and_period(name, call, period):
    row = sustained(name, "--benchmark_time_unit=ns", delay=f"{call}:{3000 * period}:{period}")
    assert findings(row) == {
        "mean": pytest.approx(3000, rel=0.1),
        "stall_time": pytest.approx(3000 * period, rel=0.01),
    }
    assert row["stall_period"] == pytest.approx(period, rel=0.1)


def test_a_call_that_is_always_slower_is_no_stall():
    assert findings(sustained(HOT, delay="hipEventRecord:5000")) == {}


@pytest.mark.skipif(not Path("/proc/thread-self/schedstat").exists(), reason="the kernel does not tell waits")
def test_waiting_for_a_core_is_no_stall():
    """A rival takes half of the only core, in slices that would double the mean of every window."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    rival = subprocess.Popen(["sh", "-c", "while :; do :; done"])
    try:
        row = sustained("event/round_trip", "--no-bind", clock="real", delay="hipEventRecord:12000")
    finally:
        os.sched_setaffinity(0, cores)
        rival.kill()
        rival.wait()
    assert row["mean"] < 1.5 * row["window_p50"]


def test_a_helper_thread_is_charged_for_each_call():
    assert findings(sustained(HOT, helper="hipEventRecord:3000")) == {"other_thread_cpu": pytest.approx(3)}


def test_a_real_thread_is_charged_with_its_backlog_and_the_next_benchmark_is_not():
    """CPU time does not depend on the load. The helper needs several times as long as its caller."""
    _, rows = measure(
        f"--benchmark_filter=^({HOT}|event/query)$",
        "--benchmark_enable_random_interleaving=false",
        f"--sustain={HOT}",
        "--sustain=event/query",
        clock="real",
        helper="hipEventRecord:8000",
    )
    assert list(rows) == [HOT, "event/query"]
    assert rows[HOT]["other_thread_cpu"] > 4
    assert rows["event/query"]["other_thread_cpu"] < 0.1


@pytest.mark.usefixtures("_heap")
@pytest.mark.parametrize(
    ("name", "plant", "kept"),
    [
        (HOT, {"leak": "hipEventRecord:24"}, 32),  # malloc adds its header
        (HOT, {"leak": "hipEventRecord:504:100"}, 5.12),
        (HOT, {"leak_mapping": "hipEventRecord:4096:8"}, 512),
        (IN_CHILD, {"leak": "hipFree:504"}, 512),
    ],
)
def test_a_leak_of_memory_shows_its_size(name, plant, kept):
    assert findings(sustained(name, **plant)) == {"retained_bytes": pytest.approx(kept, rel=0.15)}


@pytest.mark.parametrize(
    ("plant", "counter", "kept"),
    [
        ({"leak_device": "hipEventRecord:256"}, "retained_device_bytes", 256),
        ({"leak_descriptor": "hipEventRecord:1:50"}, "retained_handles", 0.02),
        ({"leak_thread": "hipEventRecord:1:512"}, "retained_handles", 1 / 512),
    ],
)
def test_a_leak_of_device_memory_or_handles_shows(plant, counter, kept):
    assert sustained(HOT, **plant)[counter] == pytest.approx(kept, rel=0.05)


@pytest.mark.usefixtures("_heap")
@pytest.mark.parametrize("calls", [100, 3000, 20_000])
def test_a_pool_that_fills_once_is_no_leak(calls):
    assert findings(sustained(HOT, pool=f"hipEventRecord:512:{calls}")) == {}


@pytest.mark.usefixtures("_heap")
@pytest.mark.parametrize("flags", [(), pytest.param(("--count",), marks=needs_counting)])
def test_what_is_freed_once_the_device_is_waited_for_is_no_leak_and_hides_none(flags):
    backlog = "hipEventRecord:900"
    assert sustained(HOT, *flags, backlog=backlog)["retained_bytes"] == 0
    assert sustained(HOT, *flags, backlog=backlog, drop="hipDeviceSynchronize")["retained_bytes"] > 900
    both = sustained(HOT, *flags, backlog=backlog, leak="hipEventRecord:24")
    assert both["retained_bytes"] == pytest.approx(32, rel=0.15)


@pytest.mark.parametrize(("name", "call"), [(HOT, "hipEventRecord"), (IN_CHILD, "hipMalloc")])
def test_a_failure_after_a_thousand_calls_fails_the_benchmark(name, call):
    process, rows = measure(f"--benchmark_filter=^{name}$", f"--sustain={name}", fail=f"{call}:1000")
    assert (process.returncode, call in rows[name]["error_message"]) == (1, True)


def having(path, counter):
    return [row["name"] for row in json.loads(path.read_text())["benchmarks"] if counter in row]


def test_by_default_the_last_repetition_of_each_warm_benchmark_has_it(tmp_path):
    names = f"{HOT}|{IN_CHILD}|control/syscall|device/cold/start_up"
    start(f"--benchmark_filter=^({names})$", f"--benchmark_out={tmp_path / 'out'}")
    rows = [row for row in json.loads((tmp_path / "out").read_text())["benchmarks"] if "mean" in row]
    assert sorted((row["name"], row["repetition_index"]) for row in rows) == [(HOT, 5), (IN_CHILD, 5)]


@pytest.fixture
def chosen(monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "virtual")
    return ("--bench", sim_bench(), "--filter", f"^({HOT}|{IN_CHILD}|{ALONE})$", "--suite", "full")


def in_folder(folder, counter):
    return sorted(name for path in folder.glob("process-*.json") for name in having(path, counter))


@pytest.mark.parametrize(
    ("variable", "plant"),
    [
        ("DELAY", "hipEventRecord:90000:100"),
        ("HELPER", "hipEventRecord:3000"),
        ("LEAK_DEVICE", "hipEventRecord:256"),
    ],
)
def test_a_run_sustains_each_benchmark_once_and_again_if_that_found_anything(
    tmp_path, chosen, monkeypatch, variable, plant
):
    monkeypatch.setenv(f"HIPGAUGE_SIM_{variable}", plant)
    assert hipgauge("run", "-o", tmp_path, *chosen, "--processes", 3, "--no-work").code == 0
    assert in_folder(tmp_path, "mean") == sorted([HOT, HOT, IN_CHILD, ALONE])


@pytest.mark.parametrize("lockstep", [True, False])
def test_so_do_the_first_generations_of_set_ups_that_take_turns(tmp_path, chosen, lockstep):
    bench = Bench(Path(sim_bench()), Request("full", chosen[3], extra_flags=("--benchmark_repetitions=1",)))
    stalling = replace(bench, environment={"HIPGAUGE_SIM_DELAY": "hipEventRecord:90000:100"})
    setups, deadline = {"old": bench, "new": stalling}, time.monotonic() + 300
    turns = Lockstep(setups, deadline, random.Random(1)) if lockstep else FreshProcesses(setups, deadline)
    for expected in ([ALONE, HOT, IN_CHILD], [HOT], []):
        outputs = {side: tmp_path / side for side in setups}
        turns.turn(outputs, None)
        assert [sorted(having(path, "mean")) for path in outputs.values()] == [sorted(expected)] * 2


@needs_counting
def test_a_run_that_only_counts_finds_leaks_and_the_same_counts(tmp_path, chosen, monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_LEAK_DEVICE", "hipEventRecord:256")
    rows = {}
    for flags in (("--work-only",), ("--processes", 1)):
        assert hipgauge("run", "-o", tmp_path / flags[0], *chosen, *flags).code == 0
        files = (tmp_path / flags[0] / "work").glob("*.json")
        rows[flags[0]] = {row["name"]: row for f in files for row in json.loads(f.read_text())["benchmarks"]}
    counted, timed = rows.values()
    assert {name: row["retained_device_bytes"] for name, row in counted.items()} == {
        HOT: 256,
        IN_CHILD: 0,
        ALONE: 0,
    }
    assert not any("mean" in row for row in counted.values())
    assert counted[HOT]["instructions"] == timed[HOT]["instructions"]


@needs_counting
def test_device_memory_that_grew_beside_other_processes_is_looked_at_again_alone(
    tmp_path, chosen, monkeypatch
):
    monkeypatch.setenv("HIPGAUGE_SIM_LEAK_DEVICE", "hipEventRecord:256")
    monkeypatch.setenv("HIPGAUGE_SIM_MEMORY_MIB", "8192")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(4))
    assert hipgauge("run", "-o", tmp_path, *chosen, "--work-only").code == 0
    last = json.loads((tmp_path / "run.manifest").read_text())["work_processes"]
    assert having(tmp_path / "work" / f"process-{last}.json", "retained_device_bytes") == [HOT]
    assert in_folder(tmp_path / "work", "retained_device_bytes") == sorted([HOT, HOT, IN_CHILD, ALONE])
