"""From version 1, whose figures came from another estimator, to version 2."""

import sqlite3
from collections.abc import Callable

from hipgauge.history.database import NEW_TABLES, SCHEMA_VERSION, transaction


def migrate(db: sqlite3.Connection, refigure: Callable[[int], None]) -> None:
    """`refigure` writes a run's figures again from its files. That is slow, so no lock is held meanwhile.

    It writes to temporary tables, which hide the file's own. They stay if the file cannot be written.
    """
    with transaction(db, write=False):
        if not _is_version_1(db):
            return
        for name, columns in NEW_TABLES.items():
            db.execute(f"CREATE TEMP TABLE {name} {columns}")
        done = _take_over(db, set())
    for number in done:
        refigure(number)
    try:
        with transaction(db, write=True):
            if _is_version_1(db):  # still: another job may have been quicker
                for number in _take_over(db, done):
                    refigure(number)
                _replace_tables(db)
            for name in NEW_TABLES:
                db.execute(f"DROP TABLE temp.{name}")
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
            raise


def _is_version_1(db: sqlite3.Connection) -> bool:
    return bool(db.execute("PRAGMA user_version").fetchone()[0] == 1)


def _take_over(db: sqlite3.Connection, done: set[int]) -> set[int]:
    """Copy the old figures of all other runs, and return their numbers."""
    numbers = {number for (number,) in db.execute("SELECT id FROM runs")} - done
    db.execute("INSERT OR IGNORE INTO temp.benchmarks SELECT NULL, name, metric FROM main.benchmarks")
    db.executemany(
        "INSERT INTO temp.figures SELECT run, new.id, nanoseconds, error, revision, 1 FROM main.figures "
        "JOIN main.benchmarks AS old ON old.id = benchmark JOIN temp.benchmarks AS new USING (name, metric) "
        "WHERE run = ?",
        [(number,) for number in numbers],
    )
    return numbers


def _replace_tables(db: sqlite3.Connection) -> None:
    for name, columns in NEW_TABLES.items():
        db.execute(f"DROP TABLE IF EXISTS main.{name}")
        db.execute(f"CREATE TABLE main.{name} {columns}")
        db.execute(f"INSERT INTO main.{name} SELECT * FROM temp.{name}")
    db.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
