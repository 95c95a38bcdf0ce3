"""A command that ends in an error leaves no earlier report that says pass, and still spares stored data."""

import errno
import json
import os
from pathlib import Path
from xml.etree import ElementTree

import pytest
from results import GPU, steady, write
from support import hipgauge

CHECK = ("check", "run", "--baseline", "base.json")
FAILURES = [
    ("check", "absent", "--baseline", "base.json"),
    (*CHECK, "--no-such-flag"),
    ("chek", "run"),
    ("run", "--suite", "health", "--check", "--bench", "absent"),
    ("trend", "--db", "absent.db"),
    ("fail", "the runtime does not build"),
]


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in (1, 2, 3):
        write(Path("run", f"process-{number}.json"), steady("a", 100 + number / 10), GPU)
    assert hipgauge("baseline", "run", "-o", "base.json").code == 0


def earlier_report(name):
    assert hipgauge(*CHECK, "--output", name).code == 0
    return Path(name)


def series(path):
    return dict(line.rsplit(" ", 1) for line in path.read_text().splitlines() if not line.startswith("#"))


@pytest.mark.parametrize("failure", FAILURES, ids=" ".join)
def test_prometheus_is_told_of_any_failure(failure):
    report = earlier_report("gate.prom")
    assert hipgauge(*failure, "--output=gate.prom").code in (2, 3)
    (raised,) = (name for name, value in series(report).items() if value == "1")
    assert raised.startswith("hipgauge_verdict") and 'report="gate",verdict="incomplete"' in raised


@pytest.mark.parametrize("suffix", ["txt", "md", "html", "json", "csv", "xml"])
def test_each_format_gives_the_cause_and_can_be_replaced_again(suffix):
    report = earlier_report(f"gate.{suffix}")
    assert hipgauge("fail", "no compiler", "--output", report).code == 3
    assert "no compiler" in report.read_text() and "PASS" not in report.read_text()
    if suffix == "json":
        assert json.loads(report.read_text())["verdict"] == "incomplete"
    assert "no compiler" not in earlier_report(report).read_text()


def test_a_first_failure_is_written_only_for_machines_that_watch_the_file():
    for name in ("gate.xml", "gate.md"):
        hipgauge(*FAILURES[0], "--output", name)
    assert "absent" in ElementTree.parse("gate.xml").find(".//error").text
    assert not Path("gate.md").exists()


def test_a_host_list_cannot_say_why_and_is_removed():
    Path("hosts").write_text("n1\n")
    assert hipgauge("fleet", "absent", "--format", "hostlist", "--output", "hosts").code == 2
    assert not Path("hosts").exists()


def test_a_report_that_cannot_be_replaced_is_removed(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    report = earlier_report("gate.prom")
    monkeypatch.setattr(os, "fsync", full)
    assert hipgauge(*CHECK, "--output", report).code == 2
    assert not report.exists()


@pytest.mark.parametrize("name", ["base.json", "run/process-1.json", "history.prom", "profile.txt"])
def test_stored_data_and_inputs_are_spared(name):
    hipgauge("history", "add", "run", "--db", "history.prom")
    Path("profile.txt").write_text("no profile")
    before = Path(name).read_bytes()
    assert hipgauge("diff", "--no-such-flag", "--workload=profile.txt", "--output", name).code == 2
    assert Path(name).read_bytes() == before


def test_two_suites_on_standard_output_share_no_series():
    found = []
    for suite in ("quick", "default"):
        write(Path(suite, "process-1.json"), steady("a", 100), GPU | {"hipgauge_suite": suite})
        Path("out").write_text(hipgauge("check", suite, *CHECK[2:], "--format", "prometheus").out)
        found.append(series(Path("out")).keys())
    assert found[0]
    assert not found[0] & found[1]


def test_two_files_in_one_collectors_folder_share_no_series():
    health, nightly = earlier_report("health.prom"), earlier_report("nightly.prom")
    assert not series(health).keys() & series(nightly).keys()
    for report in (health, nightly):
        hipgauge(*FAILURES[0], "--output", report)
    assert not series(health).keys() & series(nightly).keys()
