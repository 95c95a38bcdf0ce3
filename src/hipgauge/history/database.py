"""The history's file: its schema, and transactions that happen whole or not at all."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from hipgauge.errors import InputError

SCHEMA_VERSION = 2
APPLICATION_ID = int.from_bytes(b"hipg")
PATIENCE_SECONDS = 120  # for another job's write

NEW_TABLES = {
    "benchmarks": "(id INTEGER PRIMARY KEY, name TEXT NOT NULL, metric TEXT NOT NULL, UNIQUE (name, metric))",
    "figures": """(
        run INTEGER NOT NULL, benchmark INTEGER NOT NULL, value REAL NOT NULL, error REAL NOT NULL,
        revision INTEGER NOT NULL, tracked INTEGER NOT NULL, PRIMARY KEY (run, benchmark)) WITHOUT ROWID""",
    "settings": "(run INTEGER PRIMARY KEY, settings TEXT NOT NULL)",
    "accepted_steps": """(
        run INTEGER NOT NULL, name TEXT NOT NULL, reason TEXT NOT NULL, PRIMARY KEY (run, name))""",
}
"""Those that version 1 lacks, or has in another form."""
_SCHEMA = f"""
CREATE TABLE runs (
    id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, device TEXT NOT NULL, date TEXT NOT NULL,
    unix_time REAL NOT NULL, source TEXT NOT NULL, context TEXT NOT NULL, tags TEXT NOT NULL,
    whole INTEGER NOT NULL, verdict TEXT, excluded TEXT);
{"".join(f"CREATE TABLE {name} {columns};" for name, columns in NEW_TABLES.items())}
CREATE TABLE files (
    run INTEGER NOT NULL REFERENCES runs, name TEXT NOT NULL, zlib BLOB NOT NULL, PRIMARY KEY (run, name));
CREATE TABLE acceptances (
    run INTEGER NOT NULL REFERENCES runs, pattern TEXT NOT NULL, reason TEXT NOT NULL,
    PRIMARY KEY (run, pattern));
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION}
"""


@contextmanager
def connect(path: Path, *, create: bool) -> Iterator[sqlite3.Connection]:
    """A connection whose failures name the file.

    It keeps SQLite's rollback journal. A write-ahead log fails on network file systems, and lets a copy
    of the one file miss the latest runs.
    """
    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    elif not path.exists():
        raise InputError(f"{path}: no such history. Start one with: hipgauge history add RUN --db {path}")
    try:
        with closing(sqlite3.connect(path.absolute(), timeout=PATIENCE_SECONDS, isolation_level=None)) as db:
            with transaction(db, write=create):
                _require_schema(db, path, create=create)
            yield db
    except sqlite3.Error as error:
        raise InputError(f"{path}: cannot use the history: {error}") from error


@contextmanager
def transaction(connection: sqlite3.Connection, *, write: bool) -> Iterator[None]:
    # A writer locks before it reads. Two that did so afterwards could each wait for the other.
    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with connection:
        yield


def _require_schema(connection: sqlite3.Connection, path: Path, *, create: bool) -> None:
    application, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if not tables and not create:
        raise InputError(f"{path}: holds no runs")
    if not tables:
        for statement in _SCHEMA.split(";"):  # executescript would end the transaction
            connection.execute(statement)
    elif application != APPLICATION_ID:
        raise InputError(f"{path}: an SQLite database, but not a hipgauge history")
    elif version > SCHEMA_VERSION:
        raise InputError(f"{path}: schema version {version} is newer than {SCHEMA_VERSION}: upgrade hipgauge")
