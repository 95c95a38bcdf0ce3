"""How `run` counts work, on the simulated runtime."""

import json
import os

import pytest
from executable import needs_counting
from fakes import FakeBench
from support import hipgauge, sim_bench

from hipgauge.read import load_run

pytestmark = needs_counting

ROWS = "^(event/(?!.*contended|crowded/[a-z]+$)|stream/destroy$)"


@pytest.fixture(autouse=True)
def _virtual_clock(monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "virtual")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


def run(out, *flags, bench=None):
    return hipgauge(
        "run", "-o", out, "--bench", bench or sim_bench(), "--filter", ROWS, "--processes", 1, *flags
    )


def wrapped(tmp_path, cases):
    """The executable, behind a shell's `case` on its arguments."""
    script = tmp_path / "wrapped"
    script.write_text(f'#!/bin/sh\ncase "$*" in\n{cases}\nesac\nexec "{sim_bench()}" "$@"\n')
    script.chmod(0o755)
    return script


def manifest(folder):
    return json.loads((folder / "run.manifest").read_text())


def counts(folder):
    work = load_run(folder).work
    return {name: work.repetitions(name, "instructions") for name in work.benchmarks}


def test_each_row_is_counted_once_after_the_timing(out):
    result = run(out)
    stored, files = load_run(out), list((out / "work").iterdir())
    assert (result.code, stored.shortfalls) == (0, ())
    assert len(files) == manifest(out)["work_processes"] > 1
    assert set(counts(out)) == {name for name in stored.benchmarks if not name.startswith("control/")}
    assert all(len(found) == 1 for found in counts(out).values())
    assert f"work counted for {len(counts(out))}" in result.out
    assert min(file.stat().st_mtime for file in files) > (out / "process-1.json").stat().st_mtime


def test_either_kind_can_be_left_out(tmp_path):
    assert run(tmp_path / "time", "--no-work").code == run(tmp_path / "work", "--work-only").code == 0
    assert not (tmp_path / "time" / "work").exists()
    assert "work_processes" not in manifest(tmp_path / "time")
    assert manifest(tmp_path / "work")["processes"] == 0
    assert not list((tmp_path / "work").glob("*.json"))
    assert run(tmp_path / "both", "--no-work", "--work-only").code == 2


def test_the_number_of_cores_changes_neither_shards_nor_counts(tmp_path, monkeypatch):
    for cores in (1, 64):
        monkeypatch.setattr(os, "sched_getaffinity", lambda _, cores=cores: range(cores))
        run(tmp_path / str(cores), "--work-only")
    few, many = ([list(p.measurements) for p in load_run(tmp_path / n).work.processes] for n in ("1", "64"))
    assert few == many
    assert counts(tmp_path / "1") == counts(tmp_path / "64")


def test_each_device_is_counted(out):
    assert run(out, "--work-only", "--all-devices").code == 0
    assert [load_run(out / f"gpu-{n}").work.context["gpu_index"] for n in (0, 1)] == ["0", "1"]


def test_the_wrong_runtime_is_not_counted(out, tmp_path):
    (elsewhere := tmp_path / "rocm").mkdir()
    result = run(out, "--work-only", "--expect-runtime", elsewhere)
    assert result.code == 3
    assert "expected the runtime" in result.err
    assert not list(out.iterdir())


@pytest.mark.parametrize(("fault", "cause"), [("kill -9 $$", "signal 9"), ("sleep 60", "killed after 2 s")])
def test_a_counting_process_that_crashes_or_hangs_spoils_the_run(out, tmp_path, fault, cause):
    bench = wrapped(tmp_path, f"*--count*work/process-2.*) {fault} ;;")
    result = run(out, "--work-only", "--timeout", 2, bench=bench)
    [failure] = manifest(out)["failures"]
    assert result.code == 3
    assert failure.startswith("counting process 2: ")
    assert cause in failure
    assert len(load_run(out).work.processes) == manifest(out)["work_processes"] - 1


def test_a_process_that_the_gpu_turned_away_goes_again_alone(out, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(2))
    busy = f'mkdir "{tmp_path}/tried" && export HIPGAUGE_SIM_FAIL=hipSetDevice'
    assert run(out, "--work-only", bench=wrapped(tmp_path, f"*work/process-2.*) {busy} ;;")).code == 0
    assert (tmp_path / "tried").exists()
    assert all(counts(out).values())


def test_a_row_that_fails_while_counted_fails_the_run(out, monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_FAIL", "hipEventQuery")
    result = run(out, "--work-only")
    assert result.code == 3
    assert "event/query failed" in result.err


def test_where_it_cannot_count_it_says_so_once_and_times(out, tmp_path):
    bench = wrapped(tmp_path, "*--count*) echo 'hipgauge-bench: a debugger is attached' >&2; exit 4 ;;")
    result = run(out, "--all-devices", bench=bench)
    assert (result.code, result.err.count("a debugger is attached")) == (0, 1)
    assert load_run(out / "gpu-1").work is None
    refused = run(tmp_path / "other", "--work-only", bench=bench)
    assert refused.code == 2
    assert "a debugger is attached" in refused.err


@pytest.mark.parametrize(
    ("foreign", "cause"), [(False, "a release that only times"), (True, "is not hipgauge")]
)
def test_other_executables_are_only_timed(out, tmp_path, monkeypatch, foreign, cause):
    fake = FakeBench(tmp_path, monkeypatch)
    if foreign:
        monkeypatch.setenv("FAKE_FOREIGN", "1")
    refused = run(out, "--work-only", bench=fake.path)
    assert refused.code == 2
    assert cause in refused.err
    assert run(out, bench=fake.path).code == 0
    assert len(fake.starts()) == 1


def test_controls_alone_have_no_work(out):
    result = run(out, "--work-only", "--filter", "^control/")
    assert result.code == 2
    assert "no work to count" in result.err


def test_planted_work_turns_only_its_row_red(out, tmp_path, monkeypatch):
    before = [tmp_path / f"before-{n}" for n in range(3)]
    assert [run(folder, "--work-only").code for folder in before] == [0, 0, 0]
    baseline = tmp_path / "base.json"
    assert hipgauge("baseline", *before, "-o", baseline).code == 0
    monkeypatch.setenv("HIPGAUGE_SIM_WORK", "hipEventQuery:100")
    result = run(out, "--work-only", "--check", "--baseline", baseline, "--format", "json")
    red = [row["name"] for row in json.loads(result.out)["benchmarks"] if row["verdict"] == "regressed"]
    assert (result.code, red) == (1, ["event/query"])
