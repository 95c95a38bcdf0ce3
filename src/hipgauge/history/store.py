"""Adding runs to a history, marking them, and getting them back."""

import json
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from hipgauge.errors import InputError
from hipgauge.figures.summary import Grid, Key
from hipgauge.fingerprint import device_of
from hipgauge.history.database import connect, transaction
from hipgauge.history.entry import Acceptance, Entry
from hipgauge.history.packing import PackedRun, digest_of, unpack
from hipgauge.model import Run
from hipgauge.read import load_run


class History:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._db = connection

    def add(self, parcel: PackedRun, tags: Mapping[str, str], verdict: str | None = None) -> tuple[int, bool]:
        """The run's number, and whether it is new. A run that is already here stays as it is."""
        with transaction(self._db, write=True):
            if (known := self._number(parcel.digest)) is not None:
                return known, False
            number = self._insert_run(parcel, tags, verdict)
            self._db.executemany(
                "INSERT OR IGNORE INTO benchmarks (name, metric) VALUES (?, ?)", parcel.figures
            )
            self._db.executemany(
                "INSERT INTO figures SELECT ?, id, ?, ?, ? FROM benchmarks WHERE name = ? AND metric = ?",
                [(number, *figure, *key) for key, figure in parcel.figures.items()],
            )
            self._db.executemany(
                "INSERT INTO files VALUES (?, ?, ?)", [(number, *file) for file in parcel.files.items()]
            )
        return number, True

    def exclude(self, numbers: Sequence[int], reason: str | None) -> None:
        """With no reason, the runs are used again."""
        with transaction(self._db, write=True):
            self._db.executemany("UPDATE runs SET excluded = ? WHERE id = ?", [(reason, n) for n in numbers])

    def accept(self, numbers: Sequence[int], patterns: Sequence[str], reason: str | None) -> None:
        """With no reason, all that was accepted at these runs is withdrawn."""
        with transaction(self._db, write=True):
            if reason is None:
                self._db.executemany("DELETE FROM acceptances WHERE run = ?", [(n,) for n in numbers])
            else:
                rows = [(number, pattern, reason) for number in numbers for pattern in patterns]
                self._db.executemany("INSERT OR REPLACE INTO acceptances VALUES (?, ?, ?)", rows)

    def entries(self, device: str | None = None) -> list[Entry]:
        """Oldest first. `device` is a slug such as `sm_90/nvidia-h200`, or either half of one."""
        accepted = defaultdict(list)
        with transaction(self._db, write=False):
            for number, pattern, reason in self._db.execute("SELECT run, pattern, reason FROM acceptances"):
                accepted[number].append(Acceptance(pattern, reason))
            rows = self._db.execute(
                "SELECT id, date, device, source, context, tags, whole, verdict, excluded FROM runs "
                "ORDER BY unix_time, digest"
            ).fetchall()
        entries = [
            Entry(
                n,
                date,
                slug,
                source,
                json.loads(context),
                json.loads(tags),
                bool(whole),
                verdict,
                excluded,
                tuple(accepted[n]),
            )
            for n, date, slug, source, context, tags, whole, verdict, excluded in rows
        ]
        chosen = [entry for entry in entries if device in (None, entry.device, *entry.device.split("/"))]
        if entries and not chosen:
            raise InputError(f"{self.path}: no run is from {device}. Its devices: {_devices(entries)}")
        return chosen

    def find(self, run: str) -> int:
        """The number of a run that is named by its number or by its path."""
        if run.removeprefix("#").isdecimal():
            row = self._db.execute("SELECT id FROM runs WHERE id = ?", (run.removeprefix("#"),)).fetchone()
            number = int(row[0]) if row else None
        else:
            number = self._number(digest_of(load_run(Path(run))))
        if number is None:
            raise InputError(f"{self.path}: holds no run {run}. See: hipgauge history list --db {self.path}")
        return number

    def grid(self, entries: Sequence[Entry]) -> Grid:
        """The figures of these runs. Those of a stored run never change, so no lock is held between them."""
        known = self._db.execute("SELECT id, name, metric FROM benchmarks ORDER BY name, metric").fetchall()
        table = np.full((3, len(entries), 1 + max((row[0] for row in known), default=0)), np.nan)
        for row, entry in enumerate(entries):
            query = "SELECT benchmark, nanoseconds, error, revision FROM figures WHERE run = ?"
            figures = np.reshape(self._db.execute(query, (entry.id,)).fetchall(), (-1, 4)).T
            table[:, row, figures[0].astype(int)] = figures[1:]
        measured = np.isfinite(table[0]).any(axis=0)
        keys = {Key(name, metric): column for column, name, metric in known if measured[column]}
        nanoseconds, errors, revisions = table[:, :, list(keys.values())]
        return Grid(list(keys), np.log(nanoseconds), errors, revisions)

    def export(self, number: int, folder: Path) -> Path:
        return unpack(dict(self._db.execute("SELECT name, zlib FROM files WHERE run = ?", (number,))), folder)

    def load(self, number: int) -> Run:
        with tempfile.TemporaryDirectory() as scratch:
            run = load_run(self.export(number, Path(scratch) / f"run-{number}"))
        return replace(run, path=Path(f"{self.path}#{number}"))

    def _number(self, digest: str) -> int | None:
        row = self._db.execute("SELECT id FROM runs WHERE digest = ?", (digest,)).fetchone()
        return int(row[0]) if row else None

    def _insert_run(self, parcel: PackedRun, tags: Mapping[str, str], verdict: str | None) -> int:
        columns = {
            "digest": parcel.digest,
            "device": device_of(parcel.context).slug,
            "date": parcel.date,
            "unix_time": parcel.unix_time,
            "source": parcel.source.encode(errors="replace").decode(),
            "context": json.dumps(dict(parcel.context), sort_keys=True),
            "tags": json.dumps(dict(tags), sort_keys=True),
            "whole": parcel.whole,
            "verdict": verdict,
        }
        query = f"INSERT INTO runs ({', '.join(columns)}) VALUES (:{', :'.join(columns)})"
        return self._db.execute(query, columns).lastrowid or 0


@contextmanager
def open_history(path: Path, *, create: bool = False) -> Iterator[History]:
    with connect(path, create=create) as connection:
        yield History(path, connection)


def recent_runs(db: Path, last: int, device: str | None = None) -> list[Run]:
    """The last runs of one device that a baseline may learn from, oldest first."""
    if last < 1:
        raise InputError(f"--last {last}: expected 1 or more")
    with open_history(db) as history:
        entries = history.entries(device)
        if len({entry.device for entry in entries}) > 1:
            raise InputError(f"{db}: choose one of its devices with --device: {_devices(entries)}")
        usable = [entry for entry in entries if entry.fit_to_learn_from]
        if not usable:
            raise InputError(
                f"{db}: holds no run that is whole, not excluded, and either not red or accepted"
            )
        return [history.load(entry.id) for entry in usable[-last:]]


def _devices(entries: Sequence[Entry]) -> str:
    return ", ".join(sorted({entry.device for entry in entries}))
