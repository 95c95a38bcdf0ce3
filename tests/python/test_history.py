import csv
import gzip
import json
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from nights import counted, learnable, save
from support import FIXTURES, hipgauge
from synthetic import SUITE, edited, make_run, write_run

from hipgauge.errors import InputError
from hipgauge.history import open_history
from hipgauge.model import Status
from hipgauge.read import load_run


@pytest.fixture
def db(tmp_path):
    return tmp_path / "state" / "history.db"


@pytest.fixture
def night(tmp_path):
    def write(day, **options):
        return write_run(tmp_path / f"night-{day}", make_run(day, process_noise=0.01, processes=2, **options))

    return write


def listed(db, *flags):
    result = hipgauge("history", "list", "--db", db, "--format", "json", *flags)
    assert result.code == 0, result.err
    return json.loads(result.out)["runs"]


def days(runs):
    return [int(run.context["date"][8:10]) - 1 for run in runs]


def add_command(run, db):
    return [sys.executable, "-m", "hipgauge", "history", "add", str(run), "--db", str(db)]


def test_a_run_is_stored_with_its_fingerprint_tags_and_verdict(db, night):
    flags = ("--tag", "commit=abc", "--tag", "flags=-O2 -DX=1", "--verdict", "1")
    assert hipgauge("history", "add", night(0), "--db", db, *flags).code == 0
    (run,) = listed(db)
    assert run["tags"] == {"commit": "abc", "flags": "-O2 -DX=1"}
    assert (run["date"], run["verdict"]) == ("2026-01-01T00:00:00+00:00", "regression")
    assert (run["device"], run["context"]["driver_version"]) == ("gfx000/synthetic-gpu", "100")


def test_adding_again_changes_nothing_even_when_moved_and_zipped(db, night, tmp_path):
    run = night(0)
    hipgauge("history", "add", run, "--db", db)
    stored = db.read_bytes()
    (copy := tmp_path / "copy").mkdir()
    for file in run.glob("*.json"):
        (copy / f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
    result = hipgauge("history", "add", run, copy, "--db", db)
    assert (result.code, result.out.count("already stored as run 1")) == (0, 2)
    assert db.read_bytes() == stored


def test_a_verdict_a_tag_and_a_date_that_come_later_are_kept(db, night):
    run = night(0)
    hipgauge("history", "add", run, night(1), "--db", db, "--tag", "commit=a", "--tag", "job=7")
    assert hipgauge("history", "add", run, "--db", db, "--verdict", "pass", "--tag", "os=x").code == 0
    later = ("--verdict", "regression", "--tag", "commit=b", "--date", "2026-01-05")
    result = hipgauge("history", "add", run, "--db", db, *later)
    assert result.code == 0 and "tag commit changed from a to b" in result.out
    latest = listed(db)[-1]
    assert (latest["id"], latest["verdict"], latest["date"]) == (1, "regression", "2026-01-05")
    assert latest["tags"] == {"commit": "b", "job": "7", "os": "x"}


def test_adding_every_run_again_does_not_relabel_the_old_ones(db, night):
    old, new = night(0), night(1)
    hipgauge("history", "add", old, "--db", db, "--tag", "commit=a")
    result = hipgauge("history", "add", old, new, "--db", db, "--tag", "commit=b")
    assert result.code == 2 and f"{old}: already stored as run 1, whose tag commit is a" in result.err
    assert [run["tags"]["commit"] for run in listed(db)] == ["a", "b"]


def test_a_red_verdict_is_not_replaced(db, night):
    run = night(0)
    hipgauge("history", "add", run, "--db", db, "--verdict", "regression")
    result = hipgauge("history", "add", run, "--db", db, "--verdict", "pass")
    assert result.code == 2 and "history accept 1" in result.err
    assert listed(db)[0]["verdict"] == "regression"


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_logs_and_second_measurements_are_kept(db, tmp_path):
    run = save(tmp_path / "run", counted(make_run(0)))
    save(run / "recheck", counted(make_run(1)))
    for name in ("process-9.log", "process-9.partial", "work/process-2.log", "recheck/work/process-2.log"):
        (run / name).write_text(f"last words in {name}")
    assert hipgauge("history", "add", run, "--db", db).code == 0
    assert hipgauge("history", "export", "--db", db, "-o", tmp_path / "out").code == 0
    assert contents(tmp_path / "out" / "run-1") == contents(run)


def test_a_run_that_was_added_before_it_had_finished_gains_its_counts(db, tmp_path):
    run = save(tmp_path / "run", counted(make_run(0)))
    hipgauge(
        "history", "add", shutil.copytree(run, tmp_path / "early", ignore=lambda *_: ["work"]), "--db", db
    )
    assert "kept work/process-1.json" in hipgauge("history", "add", run, "--db", db).out
    hipgauge("history", "export", "--db", db, "-o", tmp_path / "out")
    assert contents(tmp_path / "out" / "run-1") == contents(run)
    assert "event/record,instructions,1100" in (tmp_path / "out" / "work.csv").read_text()


@pytest.mark.parametrize(
    ("hours", "zone", "code"), [(0.1, "+00:00", 0), (2, "+00:00", 2), (9, "", 0), (48, "", 2), (9e4, "Z", 2)]
)
def test_a_run_from_the_future_is_refused(db, night, hours, zone, code):
    date = f"{datetime.now(UTC) + timedelta(hours=hours):%Y-%m-%dT%H:%M:%S}{zone}"
    run = night(0, context={"date": date})
    result = hipgauge("history", "add", run, "--db", db)
    assert (result.code, f"{date}, is in the future" in result.err) == (code, bool(code))
    assert hipgauge("history", "add", run, "--db", db, "--date", "2026-01-01").code == 0


PASSWORD = b"made-up-password"
WITH_PASSWORD = {"env.ROCM_REPO": f"https://ci:{PASSWORD.decode()}@repo.example/rocm", "env.HIP_TRACE": "1"}


def stored_bytes(db):
    with closing(sqlite3.connect(db)) as connection:
        files = [zlib.decompress(data) for (data,) in connection.execute("SELECT zlib FROM files")]
    return db.read_bytes() + b"".join(gzip.decompress(f) if f.startswith(b"\x1f") else f for f in files)


def test_a_password_in_an_earlier_releases_run_is_not_stored(db, night):
    run = night(0, context=WITH_PASSWORD)
    first = run / "process-1.json"
    (run / "process-3.partial").write_bytes(first.read_bytes().partition(b"@repo")[0] + b"@re")
    (run / "process-3.log").write_text(f"env.ROCM_REPO: {WITH_PASSWORD['env.ROCM_REPO']}\nlast words\n")
    first.with_suffix(".json.gz").write_bytes(gzip.compress(first.read_bytes()))
    first.unlink()
    assert hipgauge("history", "add", run, "--db", db).code == 0
    assert PASSWORD not in stored_bytes(db) and b"last words" in stored_bytes(db)
    with open_history(db) as history:
        assert history.load(1).benchmarks == load_run(run).benchmarks


def test_a_password_in_an_earlier_releases_history_is_never_shown_and_goes_at_the_next_write(
    db, night, tmp_path, monkeypatch
):
    run = night(0, context=WITH_PASSWORD)
    with monkeypatch.context() as earlier:
        for module in ("variables", "history.credentials"):
            earlier.setattr(f"hipgauge.{module}.shown", lambda name, value: value)
        hipgauge("history", "add", run, "--db", db)
    content = db.read_bytes()
    assert PASSWORD in content
    assert listed(db)[0]["context"]["env.ROCM_REPO"] == "(hidden)"
    assert hipgauge("history", "export", run, "--db", db, "-o", tmp_path / "out").code == 0
    assert PASSWORD not in b"".join(contents(tmp_path / "out").values()) and db.read_bytes() == content
    assert "already stored as run 1" in hipgauge("history", "add", run, "--db", db).out
    assert PASSWORD not in stored_bytes(db) and listed(db)[0]["context"]["env.HIP_TRACE"] == "1"


def test_runs_are_ordered_by_the_moment_they_ran(db, night):
    dates = [
        "2026-05-01T01:00:00+09:00",
        "2026-04-30T20:00:00+00:00",
        "2026/04/30-21:00:00",
        "2026-05-01 09:00",
    ]
    for day in (2, 0, 3, 1):
        hipgauge("history", "add", night(day, context={"date": dates[day]}), "--db", db)
    assert [run["date"] for run in listed(db)] == dates


def test_a_run_with_no_date_needs_one(db, night):
    run = night(0, context={"date": "last Tuesday"})
    refused = hipgauge("history", "add", run, "--db", db)
    assert refused.code == 2 and "'last Tuesday'" in refused.err and "--date" in refused.err
    assert hipgauge("history", "add", run, "--db", db, "--date", "2026-02-03").code == 0
    assert listed(db)[0]["date"] == "2026-02-03"


def test_a_failed_benchmark_is_a_warning_and_no_figure(db, tmp_path):
    run = edited(make_run(figures={"a": 1.0}, controls={}), "a", status=Status.ERROR, metrics={})
    result = hipgauge("history", "add", write_run(tmp_path / "run", run), "--db", db)
    assert result.code == 0 and "1 benchmark failed, such as a" in " ".join(result.err.split())
    assert "0 benchmarks in 1 run" in hipgauge("trend", "--db", db, "--format", "html").out


def test_one_bad_run_does_not_keep_the_others_out(db, night, tmp_path):
    result = hipgauge("history", "add", night(0), tmp_path / "nowhere", night(1), "--db", db)
    assert result.code == 2 and "nowhere" in result.err
    assert len(listed(db)) == 2


def test_jobs_may_add_at_once_to_a_history_that_does_not_exist_yet(db, night):
    runs = [night(day) for day in range(3)]
    jobs = [subprocess.Popen(add_command(run, db), stdout=subprocess.DEVNULL) for run in [*runs, runs[0]]]
    assert [job.wait() for job in jobs] == [0] * 4
    assert days(learnable(db, 10)) == [0, 1, 2]


KILLED_IN_MID_WRITE = """
import dataclasses, os, signal, sys
from pathlib import Path
from hipgauge.history import open_history
from hipgauge.history.packing import pack
from hipgauge.read import load_run

class Fatal:
    def __conform__(self, protocol):
        os.kill(os.getpid(), signal.SIGKILL)

packed = pack(load_run(Path(sys.argv[1])))
files = {"more than SQLite's cache holds": bytes(8 << 20), "last": Fatal()}
with open_history(Path(sys.argv[2])) as history:
    history.add(dataclasses.replace(packed, files=files), {})
"""


def test_a_kill_in_mid_write_loses_nothing(db, night):
    hipgauge("history", "add", night(0), "--db", db)
    size, second = db.stat().st_size, night(1)
    assert subprocess.call([sys.executable, "-c", KILLED_IN_MID_WRITE, second, db]) == -signal.SIGKILL
    assert db.stat().st_size > size, "the kill came before the file was touched"
    assert days(learnable(db, 10)) == [0]
    assert "added as run 2" in hipgauge("history", "add", second, "--db", db).out


def test_a_full_disk_loses_nothing(db, night, tmp_path):
    hipgauge("history", "add", night(0), "--db", db)
    limit = db.stat().st_size + 100
    large = write_run(tmp_path / "large", make_run(1, repetitions=40, repetition_noise=0.1))
    result = subprocess.run(
        add_command(large, db),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 2 and f"{db}: cannot use the history" in result.stderr
    assert days(learnable(db, 10)) == [0]


def test_export_gives_back_the_files_and_a_table_of_figures(db, night, tmp_path):
    runs = [night(0), night(1)]
    hipgauge("history", "add", *runs, "--db", db, "--tag", "a=b")
    out = tmp_path / "out"
    assert hipgauge("history", "export", "2", "--db", db, "-o", out).code == 0
    assert {f.name: f.read_bytes() for f in (out / "run-2").iterdir()} == {
        f.name: f.read_bytes() for f in runs[1].iterdir()
    }
    assert [run["tags"] for run in json.loads((out / "runs.json").read_text())["runs"]] == [{"a": "b"}]
    rows = {row["name"]: row for row in csv.DictReader((out / "figures.csv").read_text().splitlines())}
    assert float(rows["event/record"]["nanoseconds"]) == pytest.approx(SUITE["event/record"], rel=0.03)
    again = hipgauge("history", "export", "--db", db, "-o", out)
    assert again.code == 2 and "not empty" in again.err


def test_baselines_skip_runs_that_are_red_excluded_or_cut_short(db, night, tmp_path):
    runs = [night(day) for day in range(6)]
    (runs[4] / "process-2.json").unlink()
    for run, verdict in zip(runs, ("pass", "incomplete", "regression", "pass", "pass", "0"), strict=True):
        hipgauge("history", "add", run, "--db", db, "--verdict", verdict)
    hipgauge("history", "exclude", runs[3], "--db", db, "--reason", "fan failed")
    assert listed(db)[3]["excluded"] == "fan failed"
    assert days(learnable(db, 10)) == [0, 1, 5]

    hipgauge("history", "accept", "3", "--db", db, "--reason", "intended")
    hipgauge("history", "exclude", "4", "--db", db, "--undo")
    assert days(learnable(db, 3)) == [2, 3, 5]
    assert learnable(db, 1)[0].benchmarks == load_run(runs[5]).benchmarks
    assert hipgauge("baseline", "--db", db, "--last", "3", "-o", tmp_path / "baseline.json").code == 0

    hipgauge("history", "accept", "3", "--db", db, "--undo")
    assert days(learnable(db, 3)) == [1, 3, 5]


def test_devices_are_kept_apart(db, night):
    hipgauge("history", "add", night(0), night(1, context={"gpu_name": "Other"}), "--db", db)
    with pytest.raises(InputError, match="gfx000/other, gfx000/synthetic-gpu"):
        learnable(db, 5)
    assert days(learnable(db, 5, "other")) == [1]
    assert len(listed(db, "--device", "gfx000/synthetic-gpu")) == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["exclude", "7", "--reason", "x"], "holds no run 7"),
        (["exclude", "1"], "--reason"),
        (["exclude", "1", "--reason", " "], "give a reason"),
        (["accept", "1", "--reason", "x", "--only", "steam/*"], "matches no benchmark"),
        (["add", "run", "--tag", "commit"], "KEY=VALUE"),
        (["list", "--device", "h100"], "Its devices: gfx000/synthetic-gpu"),
    ],
)
def test_bad_usage_names_its_cause(db, night, words, message):
    hipgauge("history", "add", night(0), "--db", db)
    result = hipgauge("history", *words, "--db", db)
    assert result.code == 2 and message in result.err


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda db: execute(db, "PRAGMA user_version = 3"), "schema version 3 is newer"),
        (lambda db: execute(db, "PRAGMA application_id = 0"), "not a hipgauge history"),
        (lambda db: db.write_text("a letter, not a history" * 100), "not a database"),
        (lambda db: db.write_bytes(db.read_bytes()[:5000]), "malformed"),
    ],
)
def test_other_files_are_refused_and_left_alone(db, night, spoil, message):
    hipgauge("history", "add", night(0), "--db", db)
    spoil(db)
    content = db.read_bytes()
    for result in (hipgauge("history", "add", night(1), "--db", db), hipgauge("trend", "--db", db)):
        assert result.code == 2 and message in result.err and str(db) in result.err
    assert db.read_bytes() == content


def test_reading_creates_no_history(db):
    result = hipgauge("trend", "--db", db)
    assert result.code == 2 and "no such history" in result.err and not db.exists()


def test_version_1_opens_whole(tmp_path, night):
    db = shutil.copy(FIXTURES / "formats" / "history-v1.db", tmp_path / "history.db")
    first, second, third = listed(db)
    assert (first["tags"], first["verdict"], first["whole"]) == ({"build": "1"}, "pass", True)
    assert (second["verdict"], second["accepted"]) == ("regression", {"event/*": "intended"})
    assert third["excluded"] == "fan failed"
    assert [run.repetitions("event/record", "p50") for run in learnable(db, 5)] == [
        [(1000.0,)],
        [(2000.0,)],
    ]
    hipgauge("history", "export", "--db", db, "-o", tmp_path / "out")
    assert "event/record,p50,2000.0" in (tmp_path / "out" / "figures.csv").read_text()
    assert "added as run 4" in hipgauge("history", "add", night(9), "--db", db).out
    assert "already stored" in hipgauge("history", "add", tmp_path / "out" / "run-1", "--db", db).out
