"""The shell steps that the CI and cron examples share, run for real on the simulated runtime."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import ROOT, hipgauge, sim_bench

EXAMPLES = ROOT / "examples"
SELECTION = ["--suite", "quick", "--filter", "^event/record$"]
DELAY = "hipEventRecord:5000"


@pytest.fixture
def shell(tmp_path):
    def run(*argv, **variables):
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        fixed = {
            "PATH": path,
            "HIPGAUGE_SIM_CLOCK": "virtual",
            "HIPGAUGE_PRESET": "sim",
            "TMPDIR": str(tmp_path),
        }
        env = os.environ | fixed | variables
        return subprocess.run(list(map(str, argv)), cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


@pytest.fixture
def nightly(shell):
    def run(report, **variables):
        options = ["--bench", sim_bench(), "--processes", "3", *SELECTION]
        return shell(EXAMPLES / "ci" / "nightly.sh", "history.db", report, "site", *options, **variables)

    return run


def verdicts(db):
    return [
        run["verdict"]
        for run in json.loads(hipgauge("history", "list", "--db", db, "--format", "json").out)["runs"]
    ]


def test_nightly_stores_and_publishes_whatever_the_gate_says(nightly, tmp_path):
    db, page = tmp_path / "history.db", tmp_path / "site" / "index.html"
    first = nightly("gate.md")
    assert first.returncode == 3, first.stderr
    assert "hipgauge baseline --db history.db" in first.stderr
    assert (
        hipgauge("baseline", "--db", db, "-o", tmp_path / "baselines" / "sim" / "simulated-device.json").code
        == 0
    )

    assert nightly("gate.md").returncode == 0
    assert "sim" in (tmp_path / "gate.md").read_text()
    assert nightly("gate.xml", HIPGAUGE_SIM_DELAY=DELAY).returncode == 1
    assert ElementTree.parse(tmp_path / "gate.xml").findall(".//failure")
    assert verdicts(db) == ["incomplete", "pass", "regression"] and "3 runs" in page.read_text()

    assert nightly("gate.md", HIPGAUGE_SIM_DEVICES="0").returncode == 3
    assert len(verdicts(db)) == 3 and not (tmp_path / "gate.md").exists()


def test_nightly_keeps_a_run_that_it_could_not_store(nightly, tmp_path):
    (tmp_path / "history.db").write_text("not a history" * 100)
    result = nightly("gate.md")
    assert result.returncode != 0
    assert (Path(re.search(r"kept in (.*)", result.stderr)[1]) / "process-1.json").exists()


def test_a_pull_request_is_set_against_its_merge_base(shell, tmp_path):
    """This project stands in for hipgauge. It builds the real executable with a delay of its own."""
    presets = {
        "version": 3,
        "configurePresets": [{"name": "sim", "binaryDir": "${sourceDir}/build/sim"}],
        "buildPresets": [{"name": "sim", "configurePreset": "sim"}],
    }
    (tmp_path / "CMakePresets.json").write_text(json.dumps(presets))
    cmake = [
        "cmake_minimum_required(VERSION 3.21)",
        "project(p NONE)",
        "configure_file(bench hipgauge-bench COPYONLY)",
    ]
    (tmp_path / "CMakeLists.txt").write_text("\n".join(cmake))

    def git(*words):
        shell("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *words).check_returncode()

    def commit(delay):
        (tmp_path / "bench").write_text(
            f'#!/bin/sh\nHIPGAUGE_SIM_DELAY=hipEventRecord:{delay} exec "{sim_bench()}" "$@"\n'
        )
        (tmp_path / "bench").chmod(0o755)
        git("add", "bench", "CMakeLists.txt", "CMakePresets.json")
        git("commit", "--allow-empty", "-m", "Change")

    def gate(target="main"):
        return shell(EXAMPLES / "ci" / "pull-request.sh", target, "ab.md", "--time", "60s", *SELECTION)

    git("init", "-b", "main")
    commit(1)
    git("branch", "change")
    commit(9000)  # main has moved on, and is slower than either
    git("switch", "change")
    commit(1)
    assert gate().returncode == 0
    commit(5000)
    assert gate().returncode == 1 and "event/record" in (tmp_path / "ab.md").read_text()
    assert gate("no-such-branch").returncode == 2
    (tmp_path / "CMakeLists.txt").write_text("(")
    broken = gate()
    assert broken.returncode == 2 and "the change does not build" in broken.stderr


@pytest.mark.parametrize(
    "name", ["github-actions/nightly.yml", "github-actions/pull-request.yml", "gitlab-ci.yml", "crontab"]
)
def test_each_example_calls_the_shared_steps(name):
    scripts = re.findall(r"examples/ci/[\w-]+\.sh", (EXAMPLES / name).read_text())
    assert scripts and all(os.access(ROOT / script, os.X_OK) for script in scripts)
