"""What only a GPU can show. scripts/test.sh runs these where there is one, and sets HIPGAUGE_GPU_BENCH.

None of them judges a speed, so a busy machine does not fail them.
"""

import json
import os
import subprocess

import pytest
from support import hipgauge

BENCH = os.environ.get("HIPGAUGE_GPU_BENCH")
pytestmark = pytest.mark.skipif(not BENCH, reason="HIPGAUGE_GPU_BENCH is not set")


def bench(*flags):
    return subprocess.run([BENCH, *flags], capture_output=True, text=True, timeout=600, check=False)


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    path = tmp_path_factory.mktemp("gpu") / "full.json"
    bench("--suite=full", "--benchmark_repetitions=1", f"--benchmark_out={path}")
    return json.loads(path.read_text())


def test_every_benchmark_runs_and_passes_its_own_checks(everything):
    rows = everything["benchmarks"]
    assert {row["name"]: row["error_message"] for row in rows if row.get("error_occurred")} == {}
    assert {row["name"] for row in rows} == set(
        bench("--suite=full", "--benchmark_list_tests").stdout.split()
    )
    assert sum("p50" in row for row in rows) > 0.8 * len(rows)


def test_the_fingerprint_names_the_gpu_and_the_libraries_that_loaded(everything):
    context = everything["context"]
    assert context["gpu_arch"].startswith(("gfx", "sm_"))
    assert context["gpu_name"] != "unknown"
    assert context["runtime_library"].startswith("/") and context["driver_library"].startswith("/")


def test_a_bad_device_index_is_refused():
    result = bench("--device=4096")
    assert result.returncode == 2
    assert "--device=4096" in result.stderr


def test_hidden_gpus_are_no_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "-1")
    result = bench("--suite=quick")
    assert result.returncode == 3
    assert "no GPU" in result.stderr


def test_launches_that_block_fail_the_device_timer_and_do_not_hang(monkeypatch):
    monkeypatch.setenv("CUDA_LAUNCH_BLOCKING", "1")
    monkeypatch.setenv("AMD_SERIALIZE_KERNEL", "3")
    result = bench("--benchmark_filter=^launch/device_gap$")
    assert result.returncode == 1
    assert "a launch waits for its kernel" in result.stdout


def test_a_run_becomes_a_baseline_that_it_passes(tmp_path):
    run, baseline = tmp_path / "run", tmp_path / "baseline.json"
    assert hipgauge("run", "-o", run, "--bench", BENCH, "--suite", "quick", "--processes", 3).code == 0
    assert hipgauge("baseline", run, "-o", baseline).code == 0
    report = json.loads(hipgauge("check", run, "--baseline", baseline, "--format", "json").out)
    assert {row["verdict"] for row in report["benchmarks"]} <= {"ok", "inconclusive"}
