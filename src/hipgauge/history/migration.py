"""From version 1, whose measurements came from another estimator, to version 2.

Such a file is read through temporary tables, which hide its own. Only a write converts it.
"""

import sqlite3
from collections.abc import Callable

from hipgauge.history.database import NEW_TABLES, SCHEMA_VERSION, transaction

Refigure = Callable[[int], None]
"""Writes a run's measurements again from its files."""


def overlay(db: sqlite3.Connection, refigure: Refigure) -> set[int] | None:
    """Make a version 1 file read as a current one. Returns the runs covered, or None if it is current."""
    with transaction(db, write=False):
        if not _is_version_1(db):
            return None
        for name, columns in NEW_TABLES.items():
            db.execute(f"CREATE TEMP TABLE {name} {columns}")
        covered = _take_over(db, set())
    for number in covered:  # this is slow, so no lock is held
        refigure(number)
    return covered


def convert(db: sqlite3.Connection, refigure: Refigure, covered: set[int]) -> None:
    """Write the overlay to the file, within the caller's transaction."""
    if _is_version_1(db):  # still: another job may have been quicker
        for number in _take_over(db, covered):
            refigure(number)
        _replace_tables(db)
    for name in NEW_TABLES:
        db.execute(f"DROP TABLE temp.{name}")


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
