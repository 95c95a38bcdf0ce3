"""Adding runs to a history, marking them, and getting them back."""

import json
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from hipgauge.errors import InputError
from hipgauge.fingerprint import device_of, kinds, unix_time
from hipgauge.history.database import connect, transaction
from hipgauge.history.entry import Acceptance, Entry
from hipgauge.history.labels import Labels, amended
from hipgauge.history.migration import convert, overlay
from hipgauge.history.packing import PackedRun, digest_of, figures_of, packed_files, unpack
from hipgauge.metric import Metric
from hipgauge.model import Run, is_control
from hipgauge.read import MANIFEST, load_run
from hipgauge.summary.complete import settings_of, shortfalls
from hipgauge.summary.grid import Grid, Key, Reading
from hipgauge.variables import without_credentials

_ChooseMetric = Callable[[str], Metric | None]
"""From a benchmark's name to the metric that a policy judges it by, if any."""


class History:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._db = connection
        self._overlaid = overlay(connection, self._refigure)

    def add(self, parcel: PackedRun, tags: Mapping[str, str], verdict: str | None = None) -> tuple[int, bool]:
        """The run's number, and whether it is new. A run that is already here stays as it is."""
        source = parcel.source.encode(errors="replace").decode()
        row = [parcel.digest, device_of(parcel.context).slug, parcel.date, parcel.unix_time, source]
        row += [json.dumps(dict(one), sort_keys=True) for one in (parcel.context, tags)]
        with self._writing():
            if (known := self._number(parcel.digest)) is not None:
                return known, False
            query = "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)"
            number = self._db.execute(query, (*row, parcel.whole, verdict)).lastrowid or 0
            self._write_figures(number, parcel.figures, parcel.other_figures, parcel.settings)
            files = [(number, *file) for file in parcel.files.items()]
            self._db.executemany("INSERT INTO files VALUES (?, ?, ?)", files)
        return number, True

    def amend(self, number: int, parcel: PackedRun, given: Labels, *, overrule: bool) -> list[str]:
        """Keep what is new about a stored run, and say what changed. See `amended` for `overrule`."""
        with self._writing():
            query = "SELECT tags, verdict, date FROM runs WHERE id = ?"
            tags, verdict, date = self._db.execute(query, (number,)).fetchone()
            stored = Labels(json.loads(tags), verdict, date)
            new, changes = amended(stored, given, number, overrule=overrule)
            if changes:
                row = json.dumps(new.tags, sort_keys=True), new.verdict, new.date, unix_time(new.date or date)
                query = "UPDATE runs SET tags = ?, verdict = ?, date = ?, unix_time = ? WHERE id = ?"
                self._db.execute(query, (*row, number))
            return changes + [f"kept {name}" for name in self._complete(number, parcel)]

    def exclude(self, numbers: Sequence[int], reason: str | None) -> None:
        """With no reason, the runs are used again."""
        with self._writing():
            self._db.executemany("UPDATE runs SET excluded = ? WHERE id = ?", [(reason, n) for n in numbers])

    def accept(self, numbers: Sequence[int], patterns: Sequence[str], reason: str | None) -> None:
        """With no reason, all that was accepted at these runs is withdrawn."""
        with self._writing():
            if reason is None:
                for table in ("acceptances", "accepted_steps"):
                    self._db.executemany(f"DELETE FROM {table} WHERE run = ?", [(n,) for n in numbers])
            else:
                rows = [(number, pattern, reason) for number in numbers for pattern in patterns]
                self._db.executemany("INSERT OR REPLACE INTO acceptances VALUES (?, ?, ?)", rows)

    def accept_steps(self, steps: Sequence[tuple[int, str]], reason: str) -> None:
        """Each is a run's number, and a benchmark that stepped there."""
        with self._writing():
            self._db.executemany(
                "REPLACE INTO accepted_steps VALUES (?, ?, ?)", [(*s, reason) for s in steps]
            )

    def entries(self, device: str | None = None) -> list[Entry]:
        """Oldest first. `device` is a slug such as `sm_90/nvidia-h200`, or either half of one."""
        accepted, decode = defaultdict(list), cache(json.loads)
        with transaction(self._db, write=False):
            query = "SELECT *, 0 FROM acceptances UNION ALL SELECT *, 1 FROM accepted_steps"
            for number, pattern, reason, step_only in self._db.execute(query):
                accepted[number].append(Acceptance(pattern, reason, bool(step_only)))
            rows = self._db.execute(
                "SELECT id, date, device, source, context, tags, whole, verdict, excluded, settings "
                "FROM runs LEFT JOIN settings ON run = id ORDER BY unix_time, digest"
            )
            stored = []
            for *facts, context, tags, whole, verdict, excluded, settings in rows:
                facts += [
                    without_credentials(json.loads(context)),
                    json.loads(tags),
                    bool(whole),
                    verdict,
                    excluded,
                ]
                stored.append(Entry(*(*facts, tuple(accepted[facts[0]]), decode(settings or "{}"))))
        # A GPU may have gone by several names. Any of them chooses all its runs.
        named = list(zip(stored, kinds(entry.context for entry in stored), strict=True))
        wanted = {
            kind for one, kind in named for s in (one.device, kind) if device in (None, s, *s.split("/"))
        }
        entries = [replace(entry, device=kind) for entry, kind in named]
        if entries and not wanted:
            raise InputError(f"{self.path}: no run is from {device}. Its devices: {_devices(entries)}")
        return [entry for entry in entries if entry.device in wanted]

    def find(self, run: str) -> int:
        """The number of a run that is named by its number or by its path."""
        if run.removeprefix("#").isdecimal():
            row = self._db.execute("SELECT id FROM runs WHERE id = ?", (run.removeprefix("#"),)).fetchone()
            number = int(row[0]) if row else None
        else:
            number = self._number_of(load_run(Path(run)))
        if number is None:
            raise InputError(f"{self.path}: holds no run {run}. See: hipgauge history list --db {self.path}")
        return number

    def grid(self, entries: Sequence[Entry], choose: _ChooseMetric = lambda _: None) -> Grid:
        """The measurements of these runs."""
        with transaction(self._db, write=False):
            return self._grid(entries, choose)

    def _grid(self, entries: Sequence[Entry], choose: _ChooseMetric) -> Grid:
        tracked = {
            place for (place,) in self._db.execute("SELECT DISTINCT benchmark FROM figures WHERE tracked")
        }
        keys, chosen = {}, []
        for place, name, stored in self._db.execute("SELECT * FROM benchmarks ORDER BY name, metric"):
            if (choice := choose(name)) and choice.name == stored:
                keys[place] = Key(name, choice)
                chosen.append(str(place))
            elif place in tracked:
                keys[place] = Key(name, Metric.named(stored))
        column = np.full(1 + max((*keys, *tracked), default=0), -1)  # the last is for those not wanted
        column[list(keys)] = np.arange(len(keys))
        table = np.full((len(entries), len(keys) + 1, 3), np.nan)
        query = "SELECT benchmark, value, error, revision FROM figures WHERE run = ? "
        query += f"AND (tracked OR benchmark IN ({', '.join(chosen)}))"
        for row, entry in zip(table, entries, strict=True):
            figures = np.reshape(self._db.execute(query, (entry.id,)).fetchall(), (-1, 4))
            row[column[figures[:, 0].astype(int)]] = figures[:, 1:]
        return Grid.of(list(keys.values()), table[:, :-1]).shared_by(1)

    def export(self, number: int, folder: Path) -> Path:
        return unpack(dict(self._db.execute("SELECT name, zlib FROM files WHERE run = ?", (number,))), folder)

    def load(self, number: int) -> Run:
        with tempfile.TemporaryDirectory() as scratch:
            run = load_run(self.export(number, Path(scratch) / f"run-{number}"))
        return replace(run, path=Path(f"{self.path}#{number}"))

    def load_if_intact(self, number: int) -> Run | None:
        with suppress(InputError):
            return self.load(number)
        return None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with transaction(self._db, write=True):
            if self._overlaid is not None:
                convert(self._db, self._refigure, self._overlaid)
            self._erase_credentials()
            yield
        self._overlaid = None

    def _with_credentials(self) -> dict[int, dict[str, str]]:
        """The runs that an earlier release stored with one, each with its context as it should be."""
        stored = (
            (number, json.loads(text)) for number, text in self._db.execute("SELECT id, context FROM runs")
        )
        return {
            number: safe for number, context in stored if (safe := without_credentials(context)) != context
        }

    def _erase_credentials(self) -> None:
        for number, context in self._with_credentials().items():
            self._db.execute("PRAGMA secure_delete = ON")
            query = "UPDATE runs SET context = ? WHERE id = ?"
            self._db.execute(query, (json.dumps(context, sort_keys=True), number))
            with (
                tempfile.TemporaryDirectory() as scratch,
                suppress(InputError),
            ):  # damaged files stay as they are
                path = self.export(number, Path(scratch))
                files = [(number, *file) for file in packed_files(path).items()]
                self._db.executemany("REPLACE INTO files VALUES (?, ?, ?)", files)
                query = "UPDATE OR IGNORE runs SET digest = ? WHERE id = ?"
                self._db.execute(query, (digest_of(load_run(path)), number))

    def _number_of(self, run: Run) -> int | None:
        """The digest of a run that is stored with a credential covers that, so it is known by its context."""
        if (number := self._number(digest_of(run))) is not None:
            return number
        return next(
            (number for number, context in self._with_credentials().items() if context == run.context), None
        )

    def _complete(self, number: int, parcel: PackedRun) -> list[str]:
        """Store the files that a run has gained, such as its counts, and return their names."""
        names = self._db.execute("SELECT name FROM files WHERE run = ?", (number,))
        stored = {name.removesuffix(".gz") for (name,) in names}
        if not stored < {name.removesuffix(".gz") for name in parcel.files}:
            return []
        gained = [name for name in parcel.files if name.removesuffix(".gz") not in stored]
        files = [(number, name, data) for name, data in parcel.files.items() if name in (*gained, MANIFEST)]
        self._db.executemany("REPLACE INTO files VALUES (?, ?, ?)", files)
        self._db.execute("UPDATE runs SET whole = ? WHERE id = ?", (parcel.whole, number))
        self._write_figures(number, parcel.figures, parcel.other_figures, parcel.settings)
        return gained

    def _number(self, digest: str) -> int | None:
        row = self._db.execute("SELECT id FROM runs WHERE digest = ?", (digest,)).fetchone()
        return int(row[0]) if row else None

    def _write_figures(
        self,
        number: int,
        tracked: Mapping[Key, Reading],
        others: Mapping[Key, Reading],
        settings: Mapping[str, str],
    ) -> None:
        figures = {**others, **tracked}
        rows = [(number, *one, key in tracked, key.name, key.metric.name) for key, one in figures.items()]
        self._db.executemany("INSERT OR IGNORE INTO benchmarks VALUES (NULL, ?, ?)", [r[-2:] for r in rows])
        query = "REPLACE INTO figures SELECT ?, id, ?, ?, ?, ? FROM benchmarks WHERE name = ? AND metric = ?"
        self._db.executemany(query, rows)
        self._db.execute("REPLACE INTO settings VALUES (?, ?)", (number, json.dumps(dict(settings))))

    def _refigure(self, number: int) -> None:
        """A run whose files are missing or damaged keeps the figures that it has."""
        if (run := self.load_if_intact(number)) and self._number_of(run) == number:
            found = *figures_of(run), settings_of(run)
            self._db.execute("SAVEPOINT refigure")  # or each figure would be a transaction
            self._write_figures(number, *found)
            self._db.execute("RELEASE refigure")


@contextmanager
def open_history(path: Path, *, create: bool = False) -> Iterator[History]:
    with connect(path, create=create) as connection:
        yield History(path, connection)


def recent_runs(history: History, entries: Sequence[Entry], last: int) -> list[tuple[Run, set[str]]]:
    """The last runs that a baseline may learn from, oldest first, each with the benchmarks accepted there."""
    if last < 1:
        raise InputError(f"--last {last}: expected 1 or more")
    if len({entry.device for entry in entries}) > 1:
        raise InputError(f"{history.path}: choose one of its devices with --device: {_devices(entries)}")
    fit = (
        _as_accepted(history.load(entry.id), entry) for entry in reversed(entries) if entry.fit_to_learn_from
    )
    if not (runs := list(islice((pair for pair in fit if not shortfalls(pair[0])), last))):
        raise InputError(
            f"{history.path}: holds no run that is complete, not excluded, and either not red or accepted"
        )
    return runs[::-1]


def _as_accepted(run: Run, entry: Entry) -> tuple[Run, set[str]]:
    """Of a red run, only what was accepted may be learned, and the controls that explain it."""
    accepted = {name for name in run.names if not is_control(name) and entry.acceptance_of(name)}
    is_red = entry.verdict == "regression"
    return run.only(accepted.union(filter(is_control, run.names))) if is_red else run, accepted


def _devices(entries: Sequence[Entry]) -> str:
    return ", ".join(sorted({entry.device for entry in entries}))
