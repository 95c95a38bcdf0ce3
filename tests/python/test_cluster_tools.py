"""Our output and examples against the real promtool, node_exporter and ReFrame, which `.ci/run` provides."""

import http.client
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from nights import add, night, save
from support import ROOT, hipgauge, sim_bench

ODD = 'n"2\\\n'


def tool(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")


@pytest.fixture(scope="module")
def textfiles(tmp_path_factory):
    tmp = tmp_path_factory.mktemp("cluster")
    for side, scale in (("old", 1), ("new", 1.5)):
        for n, host in enumerate(("n0", "n1", ODD, "n3")):
            context = {"host_name": host, "gpu_uuid": f"GPU-{n}", "driver_version": side, "gpu_count": "1"}
            slower = {"event/*": scale, "launch/*": 1 + (n == 3)}
            save(tmp / side / f"n{n}" / "gpu-0", night(n + 9 * (scale > 1), scale=slower, context=context))
    hipgauge("baseline", *tmp.glob("old/n[012]"), "-o", tmp / "base.json")
    db = add(tmp / "h.db", [night(day, scale={"event/*": 1.5 ** (day > 5)}) for day in range(12)])
    commands = {
        "show": ("show", tmp / "new/n2/gpu-0"),
        "check": ("check", tmp / "new/n2", "--baseline", tmp / "base.json"),
        "diff": ("diff", tmp / "old/n2", tmp / "new/n2"),
        "survey": ("fleet", tmp / "new"),
        "upgrade": ("fleet", "--before", tmp / "old", "--after", tmp / "new"),
        "trend": ("trend", "--db", db),
    }
    (folder := tmp / "textfiles").mkdir()
    for name, words in commands.items():
        assert hipgauge(*words, "--output", folder / f"{name}.prom").code in (0, 1)
    return folder


def value(text, name, *labels):
    lines = (line for line in text.splitlines() if line.startswith(f"hipgauge_{name}{{"))
    (line,) = (line for line in lines if all(label in line for label in labels))
    return float(line.rpartition(" ")[2])


def test_fleet_and_trend_give_verdicts_changes_and_times(textfiles):
    survey, upgrade, trend = ((textfiles / f"{n}.prom").read_text() for n in ("survey", "upgrade", "trend"))
    assert [value(survey, "gpu_verdict", f'host="{n}"', '"regression"') for n in ("n0", "n3")] == [0, 1]
    assert value(survey, "change_ratio", 'gpu="GPU-3"', "round_trip") == pytest.approx(1, abs=0.1)
    assert value(upgrade, "sign_off", '"no-go"') == value(trend, "verdict", '"regression"') == 1
    for text in (upgrade, trend):
        assert value(text, "change_ratio", "event/record") == pytest.approx(0.5, abs=0.05)
        assert [value(text, "regressed", name) for name in ("event/record", "stream/destroy")] == [1, 0]
    assert value(trend, "time_seconds", "event/record") == pytest.approx(2250e-9, rel=0.05)
    assert value(trend, "run_timestamp_seconds") == 1768176000  # 12 January 2026


def test_promtool_finds_no_fault(textfiles):
    for path in textfiles.iterdir():
        done = subprocess.run(
            [tool("promtool"), "check", "metrics"], input=path.read_bytes(), capture_output=True
        )
        assert (done.returncode, done.stdout + done.stderr) == (0, b""), path.name


def test_the_alert_rules_fire_and_name_series_that_we_write(textfiles):
    folder = ROOT / "examples" / "prometheus"
    for name in re.findall(r"hipgauge_\w+", (folder / "alerts.yml").read_text()):
        assert all(f"\n{name}{{" in path.read_text() for path in textfiles.iterdir())
    done = subprocess.run(
        [tool("promtool"), "test", "rules", "alerts.test.yml"], cwd=folder, capture_output=True
    )
    assert done.returncode == 0, done


def test_node_exporter_serves_all_the_files_side_by_side(textfiles):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    argv = [tool("prometheus-node-exporter", "node_exporter"), f"--web.listen-address=127.0.0.1:{port}"]
    argv += [
        "--collector.disable-defaults",
        "--collector.textfile",
        f"--collector.textfile.directory={textfiles}",
    ]
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as exporter:
        try:
            assert any("TLS is disabled" in line for line in exporter.stderr)  # said once it listens
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
            connection.request("GET", "/metrics")
            served = connection.getresponse().read().decode()
            connection.close()
        finally:
            exporter.terminate()
    assert "\nnode_textfile_scrape_error 0\n" in served
    assert served.count("\nhipgauge_") == sum(p.read_text().count("\nhipgauge_") for p in textfiles.iterdir())
    assert value(served, "verdict", 'command="check"', '"regression"') == 1


def test_reframe_reports_the_figures_and_fails_a_slow_node(tmp_path, monkeypatch):
    pytest.importorskip("reframe")
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "virtual")
    monkeypatch.setenv("HIPGAUGE_SIM_DEVICES", "1")
    options = ["--bench", str(sim_bench()), "--processes", "1", "--", "--benchmark_repetitions=1"]
    hipgauge("run", "--suite", "health", "-o", tmp_path / "run", *options)
    hipgauge("baseline", tmp_path / "run", "-o", tmp_path / "base.json")

    def reframe(**variables):
        argv = [sys.executable, "-c", "from reframe.frontend.cli import main; main()", "-r"]
        argv += [
            "-c",
            ROOT / "examples/reframe/hipgauge_health.py",
            "--report-file",
            tmp_path / "report.json",
        ]
        argv += ["-S", f"baseline={tmp_path / 'base.json'}", "-S", f"options={' '.join(options)}"]
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        env = os.environ | {"PATH": path, "HOME": str(tmp_path), "TMPDIR": str(tmp_path)} | variables
        done = subprocess.run(argv, cwd=tmp_path, env=env, capture_output=True, text=True)
        (case,) = json.loads((tmp_path / "report.json").read_text())["runs"][0]["testcases"]
        return done.returncode, case

    code, case = reframe()
    assert (code, case["result"], len(case["perfvalues"])) == (0, "pass", 10), case["fail_reason"]
    assert any(name.endswith("gpu-0/launch/round_trip") for name in case["perfvalues"])
    code, case = reframe(HIPGAUGE_SIM_DELAY="hipLaunchKernelGGL:50000")
    assert (code, "slow host" in case["fail_reason"]) == (1, True)
