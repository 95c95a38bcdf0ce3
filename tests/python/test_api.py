"""The Python API, and the one figure that every command shows."""

import csv
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import hipgauge as command
from synthetic import make_run, write_run

import hipgauge
from hipgauge.errors import InputError
from hipgauge.policy import Policy, Settings

NOISY = {"run_noise": 0.005, "process_noise": 0.01, "repetition_noise": 0.03, "repetitions": 9}


@pytest.fixture(autouse=True)
def _stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs = [write_run(tmp_path / f"old/{seed}", make_run(seed, **NOISY)) for seed in range(6)]
    write_run(tmp_path / "new", make_run(9, scale={"event/*": 2}, **NOISY))
    command("baseline", *runs, "-o", "base.json")
    command("history", "add", *runs, "new", "--db", "h.db")


@pytest.mark.parametrize(
    ("call", "line", "verdict"),
    [
        (lambda: hipgauge.check("new", baseline="base.json"), "check new --baseline base.json", "regression"),
        (lambda: hipgauge.check(hipgauge.load_run("new")), "check new", "incomplete"),
        (lambda: hipgauge.diff("old/0", "new"), "diff old/0 new", "regression"),
        (lambda: hipgauge.diff("old/0", "old/1", "old/2"), "diff old/0 old/1 old/2", "pass"),
        (lambda: hipgauge.trend("h.db", check=True), "trend --db h.db --check", "pass"),
        (lambda: hipgauge.fleet("old", "new"), "fleet old new", "regression"),
    ],
)
def test_a_function_gives_what_its_command_prints(call, line, verdict):
    found, printed = call(), command(*line.split(), "--format", "json")
    assert (found.verdict, found.exit_code, found.to_dict()) == (
        verdict,
        printed.code,
        json.loads(printed.out),
    )


def test_a_policy_may_be_an_object_and_bad_input_raises():
    assert hipgauge.check("new", "base.json", Policy(Settings(tolerance=2))).verdict == "pass"
    with pytest.raises(InputError, match="absent"):
        hipgauge.diff("new", "absent")


def test_importing_a_package_does_not_hide_the_function_of_its_name():
    code = "import hipgauge.trend.findings, hipgauge.fleet.nodes; print(hipgauge.trend, hipgauge.fleet)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.count("<function") == 2


def test_every_command_shows_the_same_figure():
    def column(report, key):
        return {row["name"]: row[key] for row in report["benchmarks"] if "control" not in row["name"]}

    shown = column(json.loads(command("show", "new", "--format", "json").out), "time_ns")
    assert column(hipgauge.check("new", "base.json").to_dict(), "value") == pytest.approx(shown)
    assert column(hipgauge.diff("old/0", "new").to_dict(), "new") == pytest.approx(shown)
    command("history", "export", "new", "--db", "h.db", "-o", "out")
    with Path("out/figures.csv").open() as stream:
        stored = {row["name"]: float(row["nanoseconds"]) for row in csv.DictReader(stream)}
    assert {name: stored[name] for name in shown} == pytest.approx(shown)


@pytest.mark.parametrize("name", ["check", "diff", "trend", "fleet"])
def test_a_function_takes_every_flag_of_its_command(name):
    flags = set(re.findall(r"^  (?:-\w, )?--([\w-]+)", command(name, "--help").out, re.MULTILINE))
    keywords = {
        flag.removeprefix("no-").replace("-", "_")
        for flag in flags - {"help", "format", "output", "all-rows"}
    }
    assert keywords - inspect.signature(getattr(hipgauge, name)).parameters.keys() == set()


def test_a_tolerance_has_both_its_names():
    assert [hipgauge.diff("old/0", "new", **{name: 1.5}).verdict for name in ("tolerance", "threshold")] == [
        "pass"
    ] * 2
