"""Adding runs to a history, marking them, and getting them back."""

import json
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from hipgauge.errors import InputError
from hipgauge.figures.summary import Grid, Key, Summary, summarise
from hipgauge.fingerprint import device_of
from hipgauge.history.database import BENCHMARKS, FIGURES, SCHEMA_VERSION, connect, transaction
from hipgauge.history.entry import Acceptance, Entry
from hipgauge.history.packing import PackedRun, digest_of, unpack
from hipgauge.metric import Metric
from hipgauge.model import Run
from hipgauge.read import load_run


class History:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._db = connection
        self._migrate()

    def add(self, parcel: PackedRun, tags: Mapping[str, str], verdict: str | None = None) -> tuple[int, bool]:
        """The run's number, and whether it is new. A run that is already here stays as it is."""
        source = parcel.source.encode(errors="replace").decode()
        row = [parcel.digest, device_of(parcel.context).slug, parcel.date, parcel.unix_time, source]
        row += [json.dumps(dict(one), sort_keys=True) for one in (parcel.context, tags)]
        with transaction(self._db, write=True):
            if (known := self._number(parcel.digest)) is not None:
                return known, False
            query = "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)"
            number = self._db.execute(query, (*row, parcel.whole, verdict)).lastrowid or 0
            self._write_figures(number, parcel.figures)
            files = [(number, *file) for file in parcel.files.items()]
            self._db.executemany("INSERT INTO files VALUES (?, ?, ?)", files)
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
            columns = "id, date, device, source, context, tags, whole, verdict, excluded"
            rows = self._db.execute(f"SELECT {columns} FROM runs ORDER BY unix_time, digest").fetchall()
        entries = []
        for *facts, context, tags, whole, verdict, excluded in rows:
            facts += [json.loads(context), json.loads(tags), bool(whole), verdict, excluded]
            entries.append(Entry(*(*facts, tuple(accepted[facts[0]]))))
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
        table = np.full((len(entries), 1 + max((row[0] for row in known), default=0), 3), np.nan)
        for row, entry in zip(table, entries, strict=True):
            query = "SELECT benchmark, value, error, revision FROM figures WHERE run = ?"
            figures = np.reshape(self._db.execute(query, (entry.id,)).fetchall(), (-1, 4))
            row[figures[:, 0].astype(int)] = figures[:, 1:]
        measured = np.isfinite(table[..., 0]).any(axis=0)
        keys = {Key(name, Metric.named(metric)): place for place, name, metric in known if measured[place]}
        return Grid.of(list(keys), table[:, list(keys.values())])

    def export(self, number: int, folder: Path) -> Path:
        return unpack(dict(self._db.execute("SELECT name, zlib FROM files WHERE run = ?", (number,))), folder)

    def load(self, number: int) -> Run:
        with tempfile.TemporaryDirectory() as scratch:
            run = load_run(self.export(number, Path(scratch) / f"run-{number}"))
        return replace(run, path=Path(f"{self.path}#{number}"))

    def _number(self, digest: str) -> int | None:
        row = self._db.execute("SELECT id FROM runs WHERE digest = ?", (digest,)).fetchone()
        return int(row[0]) if row else None

    def _write_figures(self, number: int, figures: Mapping[Key, Summary]) -> None:
        keys = [(key.name, key.metric.name) for key in figures]
        self._db.executemany("INSERT OR IGNORE INTO benchmarks (name, metric) VALUES (?, ?)", keys)
        self._db.executemany(
            "REPLACE INTO figures SELECT ?, id, ?, ?, ? FROM benchmarks WHERE name = ? AND metric = ?",
            [(number, *figure, *key) for key, figure in zip(keys, figures.values(), strict=True)],
        )

    def _migrate(self) -> None:
        """Version 1 had another estimator. Its figures are made again from the files, with no lock held.

        They go into temporary tables, which hide the file's own, and stay so if it cannot be written.
        """
        with transaction(self._db, write=False):
            if not self._is_version_1():
                return
            self._copy_figures("main", "temp")
            numbers = {number for (number,) in self._db.execute("SELECT id FROM runs")}
        self._refigure(numbers)
        try:
            with transaction(self._db, write=True):
                if self._is_version_1():  # still: another job may have been quicker
                    self._refigure(
                        {number for (number,) in self._db.execute("SELECT id FROM runs")} - numbers
                    )
                    self._copy_figures("temp", "main")
                    self._db.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
                for table in ("figures", "benchmarks"):
                    self._db.execute(f"DROP TABLE temp.{table}")
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
                raise

    def _is_version_1(self) -> bool:
        return bool(self._db.execute("PRAGMA user_version").fetchone()[0] == 1)

    def _copy_figures(self, source: str, target: str) -> None:
        for table, definition in (("figures", FIGURES), ("benchmarks", BENCHMARKS)):
            self._db.execute(f"DROP TABLE IF EXISTS {target}.{table}")
            self._db.execute(f"CREATE TABLE {target}.{definition}")
            self._db.execute(f"INSERT INTO {target}.{table} SELECT * FROM {source}.{table}")

    def _refigure(self, numbers: set[int]) -> None:
        for number in numbers:
            with suppress(InputError):  # a run whose files are missing or damaged keeps its figures
                if self._number(digest_of(run := self.load(number))) == number:
                    self._write_figures(number, summarise(run))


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
            raise InputError(f"{db}: holds no run that is whole, not excluded, and not red or else accepted")
        return [history.load(entry.id) for entry in usable[-last:]]


def _devices(entries: Sequence[Entry]) -> str:
    return ", ".join(sorted({entry.device for entry in entries}))
