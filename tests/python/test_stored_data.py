"""No report replaces stored data, and a failed write leaves nothing behind."""

import errno
import gzip
import os
from pathlib import Path

import pytest
from results import GPU, steady, write
from support import hipgauge

CHECK = ("check", "new", "--baseline", "base.json")


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, time in (("old", 100), ("new", 101), ("other", 102)):
        for number in (1, 2, 3):
            write(Path(name, f"process-{number}.json"), steady("a", time + number / 10), GPU)
    assert hipgauge("baseline", "old", "-o", "base.json").code == 0
    assert hipgauge("history", "add", "old", "--db", "nights").code == 0
    write(Path("other/work/process-1.json"), [{"name": "a", "instructions": 5}])
    Path("other/run.manifest").write_text('{"format": 1, "processes": 3}')
    Path("kept.gz").write_bytes(gzip.compress(Path("old/process-1.json").read_bytes()))
    Path("cut.json").write_text(Path("old/process-1.json").read_text()[:200], "utf-16")
    Path("results.csv").write_text("name,iterations,real_time,time_unit\na,1,5,ns\n")
    Path("rules").write_text("tolerance = 0.1\n")
    Path("typo.toml").write_text("tolerence = 0.1\n")
    Path("soft.md").symlink_to("base.json")
    Path("hard.md").hardlink_to("nights")
    Path("alias").symlink_to("other")
    Path("dangling").symlink_to("other/process-4.json")


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    "output",
    [
        *("base.json", "nights", "nights-wal", "rules", "typo.toml", "kept.gz", "cut.json", "results.csv"),
        *("new/process-1.json", "other/process-2.json", "other/run.manifest", "other/work/process-1.json"),
        *("new/process-9.json", "new/run.manifest", "other/work/report.json", "new/work/report.json"),
        *("soft.md", "hard.md", "alias/process-7.json", "dangling", "old", "base.json/report.md"),
    ],
)
def test_a_refused_output_changes_nothing(output):
    before = everything()
    result = hipgauge("baseline", "new", "--add", "-o", "base.json", "--output", output)
    assert (result.code, everything()) == (2, before) and output in result.err


@pytest.mark.parametrize(
    "line",
    [
        "baseline new -o fresh.json --output fresh.json",
        "run -o fresh --bench absent --check --output fresh/process-1.json",
        "run -o fresh --bench absent --check --output fresh",
        "show old --format html --output new/page.json",
    ],
)
def test_what_is_yet_to_be_stored_is_spared_too(line):
    before, result = everything(), hipgauge(*line.split())
    assert (result.code, everything()) == (2, before) and "--output would" in result.err


@pytest.mark.parametrize("suffix", ["txt", "json", "md", "csv", "html", "xml", "prom"])
@pytest.mark.parametrize("command", [CHECK, ("show", "new"), ("baseline", "new", "-o", "b.json")])
def test_an_earlier_report_is_replaced_even_beside_a_run(command, suffix):
    first, second = (hipgauge(*command, "--output", f"new/report.{suffix}") for _ in range(2))
    assert first.code == second.code != 2


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EDQUOT])
@pytest.mark.parametrize(
    "line", ["show new --output site/today/index.html", "baseline new --add -o base.json"]
)
def test_a_full_disk_is_named_and_leaves_no_litter(monkeypatch, code, line):
    def full(_):
        raise OSError(code, os.strerror(code))

    before = everything()
    monkeypatch.setattr(os, "fsync", full)
    result = hipgauge(*line.split())
    assert (result.code, everything()) == (2, before) and "the disk is full" in result.err
