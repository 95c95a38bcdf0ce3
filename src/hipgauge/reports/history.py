"""The reports on a history's runs, and on their figures."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from hipgauge import fingerprint, units
from hipgauge.history.entry import Entry
from hipgauge.render.report import WORD_TONES, Cell, Origin, Report, Table, Tone
from hipgauge.summary.grid import Grid

_COLUMNS = ("Run", "Date", "Device", "Driver", "Gate", "Notes")


def listing(path: Path, entries: Sequence[Entry]) -> Report:
    devices = {entry.device for entry in entries}
    return Report(
        "hipgauge history",
        f"{path} holds {units.count(len(entries), 'run')} of {units.count(len(devices), 'device')}.",
        [Table("Runs, newest first", _COLUMNS, [_row(entry) for entry in reversed(entries)], brief=30)],
        notices=[notice for entry in entries for notice in fingerprint.notices(entry.context)],
        origins=[
            origin_of(path, [one for one in entries if one.device == device]) for device in sorted(devices)
        ],
        data={"runs": [_document(entry) for entry in entries]},
        records=[_record(entry) for entry in entries],
    )


def figure_records(entries: Sequence[Entry], grid: Grid, *, work: bool) -> Report:
    """Every count and other steady metric, or else every time."""
    unit = "count" if work else "nanoseconds"
    records = [
        {"run": entry.id, "date": entry.date, "device": entry.device}
        | {"name": key.name, "metric": key.metric.name, unit: float(f"{key.metric.value(cost):.7g}")}
        for entry, costs in zip(entries, grid.costs, strict=True)
        for key, cost in zip(grid.keys, costs.tolist(), strict=True)
        if math.isfinite(cost) and key.metric.is_steady == work
    ]
    return Report("", "", records=records)


def origin_of(path: Path, entries: Sequence[Entry]) -> Origin:
    days = f"{entries[0].date[:10]} to {entries[-1].date[:10]}"
    return Origin(path.name, Origin.of(path, entries[-1].context).gpu, days)


def _row(entry: Entry) -> list[Cell]:
    accepted = defaultdict(list)
    for one in entry.acceptances:
        accepted[one.reason].append(one.pattern)
    notes = [f"{key}={value}" for key, value in entry.tags.items()]
    notes += [] if entry.whole else ["cut short"]
    notes += [] if entry.excluded is None else [f"excluded: {entry.excluded}"]
    notes += [f"accepted {units.listed(patterns)}: {reason}" for reason, patterns in accepted.items()]
    return [
        Cell(str(entry.id), entry.id),
        Cell(entry.date),
        Cell(entry.device),
        Cell(entry.context.get("driver_version", "")),
        Cell(entry.verdict or "", tone=WORD_TONES.get(entry.verdict or "", Tone.PLAIN)),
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
