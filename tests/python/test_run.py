import json
import time
from pathlib import Path

import pytest
from fakes import FakeBench, hipgauge_process
from support import hipgauge, sim_bench

from hipgauge.read import load_run


@pytest.fixture
def fake(tmp_path, monkeypatch):
    return FakeBench(tmp_path, monkeypatch)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


def run(fake, out, *flags, processes=3):
    return hipgauge("run", "-o", out, "--bench", fake.path, "--processes", processes, *flags)


def ends_soon(pid):
    for _ in range(500):
        try:
            if Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z":
                return True
        except (FileNotFoundError, ProcessLookupError):
            return True
        time.sleep(0.01)
    return False


def test_a_run_is_four_fresh_processes_by_default(fake, out):
    result = hipgauge("run", "-o", out, "--bench", fake.path)
    stored = load_run(out)
    assert result.code == 0
    assert len(fake.starts()) == len(stored.processes) == stored.plan.processes == 4
    assert not stored.shortfalls
    assert "process 4 of 4" in result.err


def test_flags_reach_the_executable(fake, out):
    run(fake, out, "--suite", "full", "--device", 1, "--managed", "--", "--benchmark_repetitions=9")
    assert {"--suite=full", "--device=1", "--managed", "--benchmark_repetitions=9"} <= set(fake.starts()[0])


@pytest.mark.parametrize("flag", ["--benchmark_out=x", "--benchmark_filter=x", "stray"])
def test_flags_that_would_break_the_run_are_refused(fake, out, flag):
    result = run(fake, out, "--", flag)
    assert result.code == 2
    assert flag in result.err


def test_a_filter_keeps_the_controls(fake, out):
    assert run(fake, out, "--filter", "^event").code == 0
    stored = load_run(out)
    assert set(stored.benchmarks) == {"event/record", "control/cpu_chain"}
    assert stored.left_out("launch/enqueue")


@pytest.mark.parametrize("foreign", [False, True])
def test_a_filter_that_matches_nothing_leaves_the_folder_free(fake, out, monkeypatch, foreign):
    if foreign:
        monkeypatch.setenv("FAKE_FOREIGN", "1")
    result = run(fake, out, "--filter", "absent")
    assert result.code == 2
    assert "match" in result.err
    assert run(fake, out).code == 0


def test_a_folder_that_holds_a_run_is_refused_and_untouched(fake, out):
    run(fake, out)
    before = {path: path.read_bytes() for path in out.iterdir()}
    result = run(fake, out)
    assert result.code == 2
    assert "already holds a run" in result.err
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_no_gpu_exits_3_and_leaves_the_folder_free(fake, out, monkeypatch):
    monkeypatch.setenv("FAKE_PLAN", "no-gpu")
    result = run(fake, out)
    assert result.code == 3
    assert "no GPU" in result.err
    assert "--platform sim" in result.err  # a driver's device files can be there with no GPU
    assert run(fake, out).code == 0


@pytest.mark.parametrize("foreign", [False, True])
def test_a_failed_benchmark_exits_3_and_its_message_stays_text(fake, out, monkeypatch, foreign):
    monkeypatch.setenv("FAKE_PLAN", "ok fail")
    if foreign:
        monkeypatch.setenv("FAKE_FOREIGN", "1")
    result = run(fake, out)
    assert result.code == 3
    assert "event/record failed: hipEventRecord" in result.err
    assert "\x1b" not in result.err
    assert len(load_run(out).processes) == 3


def test_a_crash_keeps_the_other_processes_and_its_log(fake, out, monkeypatch):
    monkeypatch.setenv("FAKE_PLAN", "ok crash ok")
    assert run(fake, out).code == 3
    stored = load_run(out)
    assert len(stored.processes) == 2
    assert "process 2: ended by signal 9" in stored.shortfalls[0]
    assert "about to crash" in (out / "process-2.log").read_text()


def test_two_crashes_in_a_row_end_the_run(fake, out, monkeypatch):
    monkeypatch.setenv("FAKE_PLAN", "crash crash")
    result = run(fake, out)
    assert result.code == 3
    assert "no process finished" in result.err
    assert len(fake.starts()) == 2


def test_the_time_limit_kills_the_children_too(fake, out, monkeypatch):
    monkeypatch.setenv("FAKE_PLAN", "hang")
    result = run(fake, out, "--timeout", 3, processes=1)
    assert result.code == 3
    assert "killed after 3 s" in result.err
    assert ends_soon((fake.state / "grandchild").read_text())


def test_termination_keeps_the_finished_processes_and_kills_the_rest(fake, out, monkeypatch):
    monkeypatch.setenv("FAKE_PLAN", "ok interrupt")
    result = hipgauge_process("run", "-o", out, "--bench", fake.path)
    stored = load_run(out)
    assert result.returncode == 3
    assert "Traceback" not in result.stderr
    assert len(stored.processes) == 1
    assert "interrupted" in stored.shortfalls[0]
    assert ends_soon((fake.state / "grandchild").read_text())


def test_another_executable_gets_only_google_benchmarks_flags(fake, out, monkeypatch):
    monkeypatch.setenv("FAKE_FOREIGN", "1")
    assert "takes no --suite" in run(fake, out, "--suite", "quick").err
    assert run(fake, out, "--filter", "launch").code == 0
    assert all(flag.startswith("--benchmark_") for flag in fake.starts()[0])
    assert set(load_run(out).benchmarks) == {"launch/enqueue"}


def test_all_devices_goes_on_after_a_sick_gpu(fake, out, monkeypatch):
    monkeypatch.setenv("FAKE_PLAN", "no-gpu")
    result = run(fake, out, "--all-devices")
    assert result.code == 3
    assert "GPU 0: no GPU" in result.err
    assert load_run(out / "gpu-1").context["gpu_uuid"] == "GPU-1"


def test_expect_runtime_takes_the_file_or_its_folder(fake, tmp_path, monkeypatch):
    library = tmp_path / "rocm" / "libfake.so"
    library.parent.mkdir()
    library.touch()
    refused = run(fake, tmp_path / "a", "--expect-runtime", library)
    assert refused.code == 3
    assert "/usr/lib/libfake.so" in refused.err
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library.parent))
    assert run(fake, tmp_path / "a", "--expect-runtime", library).code == 0
    assert run(fake, tmp_path / "b", "--expect-runtime", library.parent).code == 0


def test_a_preload_that_does_not_load_is_refused(fake, out, monkeypatch, tmp_path):
    monkeypatch.setenv("LD_PRELOAD", str(tmp_path / "absent.so"))
    result = run(fake, out)
    assert result.code == 2
    assert "absent.so" in result.err


def test_check_measures_suspects_again_with_the_controls(fake, tmp_path, out, monkeypatch):
    baseline = tmp_path / "baseline.json"
    run(fake, tmp_path / "before", "--filter", "event|launch")
    hipgauge("baseline", tmp_path / "before", "-o", baseline)
    monkeypatch.setenv("FAKE_SLOW", "2")
    result = run(fake, out, "--check", "--baseline", baseline, "--format", "json")
    assert (result.code, json.loads(result.out)["verdict"]) == (1, "regression")
    assert set(load_run(out / "recheck").benchmarks) == {"launch/enqueue", "control/cpu_chain"}
    assert len(load_run(out).processes) == 3


@pytest.mark.parametrize("flags", [("--strict",), ("--check", "--policy", "absent.toml")])
def test_a_mistake_in_the_gates_flags_costs_no_measurement(fake, out, flags):
    assert run(fake, out, *flags).code == 2
    assert not fake.starts()


def test_a_filtered_run_on_the_simulated_runtime_has_controls_and_says_what_it_left_out(out, monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "virtual")
    brief = ("--", "--benchmark_repetitions=1")
    result = hipgauge(
        "run", "-o", out, "--bench", sim_bench(), "--processes", 2, "--filter", "^event/record$", *brief
    )
    stored = load_run(out)
    assert result.code == 0
    assert "simulated runtime" in result.err
    assert {name.partition("/")[0] for name in stored.benchmarks} == {"event", "control"}
    assert "launch/round_trip" in stored.processes[0].left_out


def test_a_report_without_check_names_the_flag_that_was_given(out):
    result = hipgauge("run", "-o", out, "--output", "report.json")
    assert (result.code, "--output takes effect only with --check" in result.err) == (2, True)
