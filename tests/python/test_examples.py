"""The shell steps that the CI and cron examples share, run for real on the simulated runtime."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from nights import night, store
from runtimes import BUILD, write_sources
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
    assert len(verdicts(db)) == 3 and "NO VERDICT" in (tmp_path / "gate.md").read_text()


def test_nightly_can_be_told_to_fail_only_on_what_is_new(nightly, tmp_path):
    store(tmp_path / "history.db", [night(day, scale={"event/*": 1.5 ** (day > 5)}) for day in range(12)])
    assert nightly("gate.md").returncode == 1
    quiet = nightly("gate.md", HIPGAUGE_ONLY_NEW="1")
    assert quiet.returncode == 3  # it has no baseline
    assert "Still open from before" in " ".join(quiet.stdout.split())


def test_nightly_keeps_a_run_that_it_could_not_store(nightly, tmp_path):
    (tmp_path / "history.db").write_text("not a history" * 100)
    result = nightly("gate.md")
    assert result.returncode != 0
    assert (Path(re.search(r"kept in (.*)", result.stderr)[1]) / "process-1.json").exists()


def test_nightly_keeps_the_log_of_a_crash(nightly, tmp_path):
    assert nightly("gate.md", HIPGAUGE_SIM_CRASH="hipEventRecord").returncode == 3
    hipgauge("history", "export", "--db", tmp_path / "history.db", "-o", tmp_path / "out")
    assert (tmp_path / "out" / "run-1" / "process-1.log").exists()


@pytest.mark.parametrize(
    ("line", "build"),
    [
        ("nightly.sh gate.txt history.db site", ""),
        ("nightly.sh gate.txt history.db site", "false"),
        ("nightly.sh history.db ./history.db site", ""),
        ("pull-request.sh main history.db", "false"),
    ],
)
def test_a_history_that_is_given_as_the_report_survives(shell, tmp_path, line, build):
    content = store(tmp_path / "history.db", [night(0)]).read_bytes()
    script, *words = line.split()
    variables = {"HIPGAUGE_BUILD": build, "HIPGAUGE_LIBDIR": "lib" if build else ""}
    assert shell(EXAMPLES / "ci" / script, *words, "--bench", sim_bench(), **variables).returncode == 2
    assert (tmp_path / "history.db").read_bytes() == content


class Runtime:
    """A repository that builds the runtime."""

    def __init__(self, shell, folder):
        self.shell, self.folder = shell, folder
        self.git("init", "-b", "main")

    def git(self, *words):
        done = self.run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *words)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, delay, call="hipEventRecord"):
        write_sources(self.folder, delay, call)
        self.git("add", "delay.cpp", "real.so")
        self.git("commit", "--allow-empty", "-m", "Change")
        return self.git("rev-parse", "HEAD")

    def run(self, *argv, **variables):
        return self.shell(*argv, **{"HIPGAUGE_BUILD": BUILD, "HIPGAUGE_LIBDIR": "build/lib"} | variables)

    def gate(self, *selection, **variables):
        flags = ["--bench", sim_bench(), *(selection or SELECTION), "--", "--benchmark_repetitions=1"]
        return self.run(EXAMPLES / "ci" / "pull-request.sh", "main", "ab.md", *flags, **variables)


@pytest.fixture
def runtime(shell, tmp_path):
    return Runtime(shell, tmp_path)


def test_a_change_to_the_runtime_is_set_against_its_merge_base(runtime, tmp_path):
    runtime.commit(1)
    runtime.git("branch", "change")
    runtime.commit(9000)  # main has moved on, and is slower than either
    runtime.git("switch", "change")
    runtime.commit(1)
    assert runtime.gate().returncode == 0
    runtime.commit(5000)
    red = runtime.gate()
    comment = (tmp_path / "ab.md").read_text()
    assert red.returncode == 1, red.stderr
    assert comment.startswith("### REGRESSION") and "event/record" in comment
    runtime.commit(None)
    broken = runtime.gate()
    assert (broken.returncode, "the change does not build" in broken.stderr) == (2, True)
    assert "NO VERDICT: the change does not build" in (tmp_path / "ab.md").read_text()
    assert runtime.run(EXAMPLES / "ci" / "pull-request.sh", "no-such-branch", "ab.md").returncode == 2

    # The comment is read after this job, and later ones, have ended.
    commands = re.findall(r"^```sh\n(.*?)^```", comment, re.MULTILINE | re.DOTALL)
    assert commands and [runtime.run("bash", "-c", command).returncode for command in commands] == [1] * len(
        commands
    )


def test_a_folder_without_the_runtime_passes_no_gate(runtime, tmp_path):
    runtime.commit(1)
    gate = runtime.gate(HIPGAUGE_LIBDIR=".git")
    assert (gate.returncode, "set-up base: expected the runtime at" in gate.stderr) == (3, True)
    for folder in (str(tmp_path / "build" / "lib"), "../lib", ""):
        gate = runtime.gate(HIPGAUGE_LIBDIR=folder)
        assert (gate.returncode, "set HIPGAUGE_LIBDIR" in gate.stderr) == (2, True)


def test_nightly_measures_the_runtime_that_it_built(runtime, tmp_path):
    def night(**variables):
        options = ["--bench", sim_bench(), "--processes", "3", *SELECTION]
        return runtime.run(
            EXAMPLES / "ci" / "nightly.sh", "history.db", "gate.md", "site", *options, **variables
        )

    db = tmp_path / "history.db"
    runtime.commit(1)
    assert night().returncode == 3
    assert hipgauge("baseline", "--db", db, "-o", tmp_path / "baselines" / "sim" / "sim.json").code == 0
    assert night().returncode == 0
    runtime.commit(5000)
    assert night().returncode == 1
    elsewhere = night(HIPGAUGE_BUILD="mkdir empty", HIPGAUGE_LIBDIR="empty")
    assert "expected the runtime at" in elsewhere.stderr and elsewhere.returncode != 0
    assert night(HIPGAUGE_BUILD="false").returncode == 2
    assert "NO VERDICT: the runtime does not build" in (tmp_path / "gate.md").read_text()
    assert verdicts(db) == ["incomplete", "pass", "regression"]


def test_git_bisect_finds_the_commit_past_those_that_do_not_build_or_run(runtime):
    commits = [runtime.commit(delay) for delay in (1, 1, 1)]
    commits += [runtime.commit(None), runtime.commit(1), runtime.commit(5000), runtime.commit(5000)]
    script, flags = EXAMPLES / "ci" / "git-bisect.sh", ["--bench", sim_bench(), *SELECTION]
    runtime.git("bisect", "start", commits[-1], commits[0])
    log = runtime.git("bisect", "run", script, commits[0], *flags, "--", "--benchmark_repetitions=1")
    assert f"{commits[5]} is the first bad commit" in log
    assert f"skip {commits[3]}" in runtime.git("bisect", "log")

    assert runtime.run(script, commits[0], *flags, HIPGAUGE_SIM_CRASH="hipEventRecord").returncode == 125
    assert runtime.run(script, commits[0], *flags, HIPGAUGE_LIBDIR=".git").returncode == 128
    source = runtime.folder / "delay.cpp"
    source.write_text("const int done = (__builtin_trap(), 0);")
    assert runtime.run(script, commits[0], *flags).returncode == 125
    for mistake in (["no-such-commit"], ["HEAD~3"], [commits[3]], [commits[0], "--no-such-flag"]):
        assert runtime.run(script, *mistake, *flags).returncode == 128


@pytest.mark.parametrize(
    "name", ["github-actions/nightly.yml", "github-actions/pull-request.yml", "gitlab-ci.yml", "crontab"]
)
def test_each_example_calls_the_shared_steps(name):
    scripts = re.findall(r"examples/ci/[\w-]+\.sh", (EXAMPLES / name).read_text())
    assert scripts and all(os.access(ROOT / script, os.X_OK) for script in scripts)
