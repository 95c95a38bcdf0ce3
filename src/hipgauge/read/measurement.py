"""A benchmark's rows as one measurement."""

import math
from collections.abc import Sequence, Set
from operator import attrgetter
from pathlib import Path
from typing import Any

from msgspec import UNSET

from hipgauge.errors import InputError
from hipgauge.model import TIME_METRICS, Measurement, Status
from hipgauge.read.limits import MAX_TEXT, require_within
from hipgauge.read.rows import USUAL_METRICS, ResultRow, counters, plain

_NANOSECONDS = {"ns": 1.0, "us": 1e3, "µs": 1e3, "μs": 1e3, "ms": 1e6, "s": 1e9}
_SHORTEST, _LONGEST = 1e-30, 1e30
"""Times in nanoseconds beyond these are no measurements, and their ratios could overflow."""
_FIELDS = attrgetter("error_occurred", "skipped", "time_unit", *USUAL_METRICS)

_Columns = list[tuple[str, Sequence[Any]]]
"""Each metric's value in each row, in the order of their names."""


def measurement(rows: Sequence[ResultRow], fields: Set[str], path: Path, *, work: bool) -> Measurement:
    if not rows:
        return Measurement(Status.ERROR, message="it has no repetition, median or mean")
    failed, skipped, units, *values = zip(*map(_FIELDS, rows), strict=True)
    columns: _Columns = list(zip(USUAL_METRICS, values, strict=True))
    if fields:
        columns = sorted(columns + counters(rows, fields))
    if True in failed:
        found = _stopped(Status.ERROR, rows[failed.index(True)].error_message)
    elif True in skipped:
        found = _stopped(Status.SKIPPED, rows[skipped.index(True)].skip_message)
    elif work:
        found = _counted(rows[0], columns)
    else:
        return _timed(rows, columns, units, path)
    require_within(len(found.message), MAX_TEXT, "characters in a message", path)
    return found


def has_time_or_status(row: ResultRow) -> bool:
    timed = row.real_time is not UNSET and row.aggregate_unit != "percentage"
    return timed or row.error_occurred or row.skipped


def _stopped(status: Status, message: str) -> Measurement:
    return Measurement(status, message=plain(message or "no reason given").strip())


def _timed(rows: Sequence[ResultRow], columns: _Columns, units: Sequence[object], path: Path) -> Measurement:
    count, gate_p99, metrics = len(rows), bool(rows[0].gate_p99), {}
    scale = _scale(rows[0], path)
    if units.count(units[0]) < count:
        columns, scale = _in_nanoseconds(columns, [_scale(row, path) for row in rows]), 1.0
    absent = (None,) * count
    for key, values in columns:
        needed = key == "real_time" or (gate_p99 and key == "p99")
        if values == absent and not needed:
            continue
        if key in TIME_METRICS:
            usable = tuple([ns for value in values if value and _SHORTEST < (ns := value * scale) < _LONGEST])
            if len(usable) < count and (fault := _fault(key, values, scale, needed=needed)):
                return Measurement(Status.ERROR, message=fault)
        else:
            usable = _finite(values)
        if usable:
            metrics[key] = usable
    return Measurement(Status.OK, metrics, "", _revision(rows[0]), gate_p99)


def _counted(first: ResultRow, columns: _Columns) -> Measurement:
    counts = {key: found for key, values in columns if key not in TIME_METRICS and (found := _finite(values))}
    if "instructions" in counts:
        return Measurement(metrics=counts, revision=_revision(first))
    if "instructions" in dict(columns):
        return Measurement(Status.ERROR, message="instructions is not a finite number")
    reason = " ".join(plain(first.label).split()).removeprefix("not counted:").strip()
    return Measurement(metrics=counts, message=reason or "no reason given", revision=_revision(first))


def _finite(values: Sequence[float | None]) -> tuple[float, ...]:
    return tuple([value for value in values if value is not None and math.isfinite(value)])


def _revision(row: ResultRow) -> int:
    return round(row.revision) if row.revision is not None and abs(row.revision) < 2**53 else 1


def _fault(key: str, values: Sequence[object], scale: float, *, needed: bool) -> str:
    """Why a benchmark with unusable times has failed, if it has. A coarse CPU clock may well read 0."""
    times, judged = [value * scale for value in values if isinstance(value, float)], needed or key == "p50"
    if needed and len(times) < len(values):
        return f"a row has no {key}"
    for time in times:
        if (judged or key == "cpu_time") and not math.isfinite(time):
            return f"{key} is not a finite number"
        if judged and not _SHORTEST < time < _LONGEST:
            return f"{key} is {time:g} ns, which cannot have been measured"
    return ""


def _in_nanoseconds(columns: _Columns, scales: Sequence[float]) -> _Columns:
    return [
        (key, [v and v * s for v, s in zip(values, scales, strict=True)] if key in TIME_METRICS else values)
        for key, values in columns
    ]


def _scale(row: ResultRow, path: Path) -> float:
    if scale := 1.0 if row.time_unit is UNSET else _NANOSECONDS.get(str(row.time_unit).strip().lower()):
        return scale
    raise InputError(
        f"{path}: benchmark {row.name}: time_unit is {row.time_unit!r}, not one of ns, us, ms and s"
    )
