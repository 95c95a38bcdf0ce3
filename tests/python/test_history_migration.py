import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from support import FIXTURES, hipgauge

from hipgauge.history import History, migration, open_history
from hipgauge.metric import Metric

STALE = 7.0
"""Stands for a figure of the old estimator."""


def query(db, statement):
    with closing(sqlite3.connect(db, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def db(tmp_path):
    path = shutil.copyfile(FIXTURES / "formats" / "history-v1.db", tmp_path / "history.db")
    query(path, f"UPDATE figures SET nanoseconds = {STALE}")
    return path


def records(history):
    grid = history.grid(history.entries())
    (column,) = [place for place, key in enumerate(grid.keys) if str(key) == "event/record"]
    return np.exp(grid.costs[:, column]).round().tolist()


def opened(db):
    with open_history(db) as history:
        return records(history)


def written_to(db):
    with open_history(db) as history:
        history.exclude([3], "fan failed")
        return records(history)


@pytest.mark.parametrize(
    "line", ["history list", "history export -o out", "trend", "trend --check", "baseline -o base.json"]
)
def test_a_command_that_only_reads_leaves_the_file_as_it_is(db, line, monkeypatch):
    monkeypatch.chdir(db.parent)
    content = db.read_bytes()
    assert hipgauge(*line.split(), "--db", db).code != 2
    assert db.read_bytes() == content


def test_figures_are_made_again_from_the_files_once(db):
    kept = [query(db, f"SELECT * FROM {table}") for table in ("runs", "files", "acceptances")]
    assert written_to(db)[:2] == [1000, 2000]
    assert query(db, "PRAGMA user_version") == [(2,)]
    assert [query(db, f"SELECT * FROM {table}") for table in ("runs", "files", "acceptances")] == kept
    migrated = db.read_bytes()
    assert opened(db)[:2] == [1000, 2000] and db.read_bytes() == migrated


@pytest.mark.parametrize("spoil", ["DELETE FROM files", "UPDATE files SET zlib = x'00'"])
def test_a_run_whose_files_are_missing_or_damaged_keeps_its_figures(db, spoil):
    query(db, f"{spoil} WHERE run = 1")
    assert opened(db)[:2] == [STALE, 2000]


def test_a_file_that_cannot_be_written_opens_whole(db):
    content = db.read_bytes()
    with closing(sqlite3.connect(f"{db.as_uri()}?mode=ro", uri=True, isolation_level=None)) as connection:
        assert records(History(db, connection))[:2] == [1000, 2000]
    assert db.read_bytes() == content


def test_version_2_opens_whole(tmp_path):
    with open_history(shutil.copyfile(FIXTURES / "formats" / "history-v2.db", tmp_path / "v2.db")) as history:
        entries = history.entries()
        assert records(history) == [1500] * 3 + [3000] * 3
        assert [(one.pattern, one.step_only) for one in entries[3].acceptances] == [("event/record", True)]
        assert (entries[0].tags, entries[0].settings) == ({"build": "1"}, {"event/record": "iterations:100"})
        assert history.load(6).work.repetitions("event/record", "instructions") == [(2100.0,)]
        tails = history.grid(entries, lambda name: Metric.named("p99"))
        assert np.exp(tails.costs[0, tails.keys.index(("event/record", Metric.named("p99")))]).round() == 3000


def test_jobs_may_migrate_at_once(db):
    with ThreadPoolExecutor(4) as pool:
        assert [found[:2] for found in pool.map(written_to, [db] * 4)] == [[1000, 2000]] * 4


def test_an_interrupted_migration_changes_nothing(db, monkeypatch):
    content = db.read_bytes()
    monkeypatch.setattr(migration, "SCHEMA_VERSION", "no number")  # fails at the last statement
    with pytest.raises(Exception, match="cannot use the history"):
        written_to(db)
    assert db.read_bytes() == content
