"""The executable's command line and output."""

import csv
import json
import os
import re

import pytest
from executable import catalogue, failures, measure, start

from hipgauge.read import load_process

ROUND_TRIP = "--benchmark_filter=^launch/round_trip$"


def test_every_benchmark_measures_and_passes_its_own_checks():
    process, rows = measure("--suite=full", "--managed")
    assert process.returncode == 0, process.stderr
    assert set(rows) == {entry["name"] for entry in catalogue("--suite=full", "--managed")}
    assert all(row["p50"] > 0 and row["revision"] >= 1 for row in rows.values())
    assert all(row["bytes_per_second"] > 0 for name, row in rows.items() if name.startswith("memcpy/"))
    assert all("p99" in row for row in rows.values() if "gate_p99" in row)


def test_names_are_unique_and_the_suites_nest():
    quick, default, full = (
        [e["name"] for e in catalogue(f"--suite={s}")] for s in ("quick", "default", "full")
    )
    assert len(set(full)) == len(full)
    assert set(quick) < set(default) < set(full)
    assert len(default) >= 200
    assert all(re.fullmatch(r"[a-z]+(/[a-z0-9_]+(:[a-z0-9_]+)?)+", name) for name in full)
    assert not any("managed" in name for name in full)


def test_an_idle_process_that_spins_is_seen():
    def cores(**sim):
        return measure("--benchmark_filter=^device/idle_cpu$", **sim)[1]["device/idle_cpu"]["idle_cpu"]

    quiet = cores()
    assert quiet == pytest.approx(0.05)
    # On a busy machine the spinning thread may get no core for a while.
    assert any(cores(idle_spin=1) > 1.5 * quiet for _ in range(20))


def test_a_row_has_the_time_of_one_operation_in_its_unit():
    _, rows = measure(
        "--benchmark_filter=^event/query$", "--benchmark_time_unit=ns", delay="hipEventQuery:1000"
    )
    row = rows["event/query"]
    assert (row["real_time"], row["p50"]) == pytest.approx((1500, 1500), abs=1)
    assert "p99" not in row


def test_a_copy_that_returns_early_is_timed_to_its_end_and_an_enqueue_is_not():
    _, rows = measure("--suite=full", "--benchmark_filter=^memcpy/d2d.*/bytes:1048576$")
    on_device = rows["memcpy/d2d/device/async/on_device/bytes:1048576"]["p50"]
    complete = [row["p50"] for name, row in rows.items() if "/complete/" in name]
    assert len(complete) >= 5
    assert min(complete) > on_device > 10 * rows["memcpy/d2d/device/async/enqueue/bytes:1048576"]["p50"]


@pytest.mark.parametrize("name", ["launch/enqueue/blocks:1024", "stream/create_many/streams:16"])
@pytest.mark.parametrize("spelling", ["0.002", "0.002s"])
def test_the_minimum_time_is_met_here_and_in_a_child(name, spelling):
    only = ("--suite=full", f"--benchmark_filter=^{name}$")
    short = measure(*only, "--benchmark_min_time=0.001")[1][name]["iterations"]
    long = measure(*only, f"--benchmark_min_time={spelling}")[1][name]["iterations"]
    assert long == pytest.approx(2 * short, abs=1)
    assert measure(*only, "--benchmark_min_time=37x")[1][name]["iterations"] == 37


def test_repetitions_have_aggregates_in_the_same_unit():
    _, rows = measure(ROUND_TRIP, "--benchmark_repetitions=3")
    assert rows["launch/round_trip"]["repetitions"] == 3
    assert rows["launch/round_trip_median"]["p99"] == pytest.approx(rows["launch/round_trip"]["p99"])


def test_the_file_says_what_was_left_out():
    process, _ = measure("--suite=quick", "--benchmark_filter=-^(memcpy|stream|control)")
    left_out = set(json.loads(process.stdout)["hipgauge"]["left_out"])
    assert {"stream/destroy", "event/query"} <= left_out
    assert "event/record" not in left_out


def test_a_list_of_names_may_come_from_windows_and_a_typo_is_named(tmp_path):
    (tmp_path / "only.txt").write_bytes(b"\xef\xbb\xbfevent/query\r\n\r\ntimer/clock_read\r\nevent/qeury\r\n")
    process, rows = measure(f"--only={tmp_path / 'only.txt'}")
    assert set(rows) == {"event/query", "timer/clock_read"}
    assert '--only names "event/qeury"' in process.stderr


def test_csv_has_the_same_columns_for_every_row():
    process = start("--benchmark_filter=^(event/query|launch/round_trip)$", "--benchmark_format=csv")
    rows = {row["name"]: row for row in csv.DictReader(process.stdout.splitlines())}
    assert float(rows["launch/round_trip"]["p99"]) > float(rows["event/query"]["p50"]) > 0


def test_csv_is_read_as_the_same_measurements_as_json(tmp_path):
    def read(kind):
        path = tmp_path / f"result.{kind}"
        chosen = "--benchmark_filter=^(event/query|launch/round_trip|launch/contended/host_threads:4)$"
        start(chosen, f"--benchmark_out={path}", f"--benchmark_out_format={kind}")
        return load_process(path).measurements

    from_csv, from_json = read("csv"), read("json")
    assert from_csv.keys() == from_json.keys()
    assert {one.gate_p99 for one in from_json.values()} == {False, True}
    for name, one in from_json.items():
        assert (from_csv[name].status, from_csv[name].gate_p99) == (one.status, one.gate_p99)
        assert ("p99" in from_csv[name].metrics) == ("p99" in one.metrics)
    assert from_csv["event/query"].metrics["p50"] == pytest.approx(
        from_json["event/query"].metrics["p50"], rel=1e-5
    )


def test_the_context_is_a_fingerprint_without_secrets(monkeypatch):
    monkeypatch.setenv("HSA_ODD", 'a"b\\c\n\x1b')
    monkeypatch.setenv("HIP_ACCESS_TOKEN", "hunter2")
    process, _ = measure(ROUND_TRIP, "--device=1")
    context = json.loads(process.stdout)["context"]
    assert context["env.HSA_ODD"] == 'a"b\\c%0A%1B'
    assert "hunter2" not in process.stdout + process.stderr
    assert (context["gpu_arch"], context["gpu_index"], context["priority_range"]) == ("sim", "1", "1..-1")
    assert context["runtime_library"].endswith("/libhipgauge-sim.so")
    assert re.fullmatch("[0-9a-f]{16,}", context["runtime_build_id"])
    assert context["libc_version"] == os.confstr("CS_GNU_LIBC_VERSION").split()[1]
    assert re.fullmatch(r"(gcc|clang) \d+\.\d+\.\d+", context["compiler"])
    assert context["driver_release"] == "unknown"


@pytest.mark.parametrize(
    ("flag", "complaint"),
    [
        ("--device=2", "the last GPU here has index 1"),
        ("--device=first", "'first' is not a number"),
        ("--suite=huge", "'huge' is not quick, default or full"),
        ("--benchmark_filter=no_such_thing", "no benchmark of the default suite matches"),
        ("--benchmark_filter=(", "not a regular expression"),
        ("--benchmark_min_time=soon", "--benchmark_min_time"),
        ("--benchmark_time_unit=days", "Google Benchmark refuses"),
        ("--benchmark_out=/no/such/folder/out.json", "cannot write"),
        ("--only=/no/such/file", "cannot read"),
        ("--max-steps=0", "'0' is not a number of at least 1"),
        ("--max-steps=999999999999", "is more than"),
        ("--frobnicate", "unknown or malformed option '--frobnicate'"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(flag, complaint):
    process = start(flag)
    assert (process.returncode, process.stdout) == (2, "")
    assert complaint in process.stderr


def test_a_full_disk_is_no_success():
    process = start(ROUND_TRIP, "--benchmark_out=/dev/full")
    assert process.returncode == 2
    assert "could not write all results to /dev/full" in process.stderr


def test_no_gpu_exits_3():
    process = start(devices=0)
    assert (process.returncode, process.stdout) == (3, "")
    assert "no GPU" in process.stderr


@pytest.mark.parametrize(
    ("name", "machine", "reason"),
    [
        ("memcpy/peer/device/async/complete/bytes:8", {"devices": 1}, "needs a second GPU"),
        ("launch/enqueue/call:cooperative", {"features": 0}, "does not support cooperative launches"),
        ("memory/malloc_async/bytes:256", {"features": 0}, "does not support memory pools"),
        ("graph/enqueue/shape:alloc", {"features": 0}, "does not support memory pools"),
        ("memory/virtual/map", {"features": 0}, "does not support virtual memory"),
        ("memory/ipc/open", {"features": 0}, "shares no memory between processes"),
        ("memory/malloc/bytes:1073741824", {"memory_mib": 128}, "MiB of device memory"),
    ],
)
def test_what_the_device_lacks_is_skipped_and_no_failure(name, machine, reason):
    process, rows = measure(f"--benchmark_filter=^{name}$", "--benchmark_repetitions=3", **machine)
    assert (process.returncode, failures(rows)) == (0, {})
    assert rows[name]["skipped"] is True
    assert reason in rows[name]["skip_message"]
