"""A history's runs as a report, and as files that need no hipgauge to read."""

import math
from collections.abc import Sequence
from pathlib import Path

from hipgauge import fingerprint, units
from hipgauge.errors import InputError
from hipgauge.files import write_atomically
from hipgauge.history.entry import Entry
from hipgauge.history.store import History
from hipgauge.render import render
from hipgauge.render.report import Cell, Report, Table, Tone

_COLUMNS = ("Run", "Date", "Device", "Driver", "Gate", "Notes")
_TONES = {"pass": Tone.GOOD, "regression": Tone.BAD, "incomplete": Tone.UNSURE}


def listing(path: Path, entries: Sequence[Entry]) -> Report:
    devices = {entry.device for entry in entries}
    return Report(
        "hipgauge history",
        f"{path} holds {units.count(len(entries), 'run')} of {units.count(len(devices), 'device')}.",
        [Table("Runs, newest first", _COLUMNS, [_row(entry) for entry in reversed(entries)], brief=30)],
        notices=[notice for entry in entries for notice in fingerprint.notices(entry.context)][:1],
        data={"runs": [_document(entry) for entry in entries]},
        records=[_record(entry) for entry in entries],
    )


def export(history: History, entries: Sequence[Entry], folder: Path) -> None:
    """Each run's own files in `run-N`, what is known of the runs in `runs.json`, and `figures.csv`."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty: choose another folder with -o")
    for entry in entries:
        history.export(entry.id, folder / f"run-{entry.id}")
    grid = history.grid(entries)
    figures = [
        {"run": entry.id, "date": entry.date, "device": entry.device}
        | {"name": key.name, "metric": key.metric.name, "nanoseconds": float(f"{key.metric.value(log):.7g}")}
        for entry, logs in zip(entries, grid.costs, strict=True)
        for key, log in zip(grid.keys, logs.tolist(), strict=True)
        if math.isfinite(log)
    ]
    write_atomically(folder / "figures.csv", render(Report("", "", records=figures), "csv"))
    write_atomically(folder / "runs.json", render(listing(history.path, entries), "json"))


def _row(entry: Entry) -> list[Cell]:
    notes = [f"{key}={value}" for key, value in entry.tags.items()]
    notes += [] if entry.whole else ["cut short"]
    notes += [] if entry.excluded is None else [f"excluded: {entry.excluded}"]
    notes += [f"accepted {one.pattern}: {one.reason}" for one in entry.acceptances]
    return [
        Cell(str(entry.id), entry.id),
        Cell(entry.date),
        Cell(entry.device),
        Cell(entry.context.get("driver_version", "")),
        Cell(entry.verdict or "", tone=_TONES.get(entry.verdict or "", Tone.PLAIN)),
        Cell("; ".join(notes)),
    ]


def _facts(entry: Entry) -> dict[str, object]:
    fields = ("id", "date", "device", "source", "whole", "verdict", "excluded")
    return {field: getattr(entry, field) for field in fields}


def _document(entry: Entry) -> dict[str, object]:
    accepted = {one.pattern: one.reason for one in entry.acceptances}
    return _facts(entry) | {"accepted": accepted, "tags": entry.tags, "context": entry.context}


def _record(entry: Entry) -> dict[str, object]:
    tags = {f"tag.{key}": value for key, value in entry.tags.items()}
    return _facts(entry) | {"accepted": " ".join(one.pattern for one in entry.acceptances)} | tags
