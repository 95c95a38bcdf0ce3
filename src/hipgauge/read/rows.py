"""A benchmark's rows as one measurement."""

import math
from collections.abc import Sequence
from operator import mul
from pathlib import Path
from typing import Any

from hipgauge.errors import InputError
from hipgauge.model import TIME_METRICS, Measurement, Status
from hipgauge.read.limits import MAX_TEXT, require_within
from hipgauge.read.names import RawRow

_NANOSECONDS = {"ns": 1.0, "us": 1e3, "µs": 1e3, "μs": 1e3, "ms": 1e6, "s": 1e9}
_SHORTEST, _LONGEST = 1e-30, 1e30
"""Times in nanoseconds beyond these are no measurements, and their ratios could overflow."""
_NOT_METRICS = frozenset(
    {"name", "run_name", "run_type", "family_index", "per_family_instance_index", "label", "threads"}
    | {"repetitions", "repetition_index", "iterations", "time_unit", "aggregate_name", "aggregate_unit"}
    | {"error_occurred", "error_message", "skipped", "skip_message", "revision", "gate_p99"}
)


def measurement(rows: Sequence[RawRow], keys: set[str], path: Path, *, work: bool) -> Measurement:
    found = _failed_or_skipped(rows, keys) or (_counted(rows, keys) if work else _timed(rows, keys, path))
    require_within(len(found.message), MAX_TEXT, "characters in a message", path)
    return found


def has_figure_or_status(row: RawRow) -> bool:
    timed = "real_time" in row and row.get("aggregate_unit") != "percentage"
    return timed or _flag(row.get("error_occurred")) or _flag(row.get("skipped"))


def plain(value: object) -> str:
    """Text that can be encoded: JSON can spell half a surrogate pair."""
    return str(value).encode(errors="replace").decode()


def _timed(rows: Sequence[RawRow], keys: set[str], path: Path) -> Measurement:
    gate_p99 = _flag(rows[0].get("gate_p99"))
    needed = {"real_time", "p99"} if gate_p99 else {"real_time"}
    units = [row.get("time_unit", "ns") for row in rows]
    alike = units.count(units[0]) == len(rows)
    scales = [_scale(rows[0], path)] * len(rows) if alike else [_scale(row, path) for row in rows]
    metrics = {}
    for key in sorted(keys - _NOT_METRICS | needed):
        values = _numbers(rows, key)
        if key in TIME_METRICS:
            times = list(map(mul, values, scales))
            usable = tuple([time for time in times if _SHORTEST < time < _LONGEST])
            if len(usable) < len(rows):
                given = [time for time, row in zip(times, rows, strict=True) if row.get(key) is not None]
                if key in needed and len(given) < len(rows):
                    return Measurement(Status.ERROR, message=f"a row has no {key}")
                if fault := _fault(key, given, judged=key in needed or key == "p50"):
                    return Measurement(Status.ERROR, message=fault)
        else:
            usable = tuple(filter(math.isfinite, values))
        if usable:
            metrics[key] = usable
    return Measurement(metrics=metrics, revision=_revision(rows[0]), gate_p99=gate_p99)


def _counted(rows: Sequence[RawRow], keys: set[str]) -> Measurement:
    counters = sorted(keys - _NOT_METRICS - TIME_METRICS)
    counts = {key: found for key in counters if (found := tuple(filter(math.isfinite, _numbers(rows, key))))}
    if "instructions" in counts:
        return Measurement(metrics=counts, revision=_revision(rows[0]))
    if "instructions" in keys:
        return Measurement(Status.ERROR, message="instructions is not a finite number")
    reason = " ".join(plain(rows[0].get("label") or "").split()).removeprefix("not counted:").strip()
    return Measurement(message=reason or "no reason given", revision=_revision(rows[0]))


def _numbers(rows: Sequence[RawRow], key: str) -> list[float]:
    """One field of every row, with NaN where it is absent or no number."""
    try:
        return [float(row[key]) for row in rows]
    except (KeyError, TypeError, ValueError, OverflowError):
        return [_number(row.get(key)) for row in rows]


def _revision(row: RawRow) -> int:
    return round(revision) if abs(revision := _number(row.get("revision"))) < 2**53 else 1


def _failed_or_skipped(rows: Sequence[RawRow], keys: set[str]) -> Measurement | None:
    if not rows:
        return Measurement(Status.ERROR, message="it has no repetition, median or mean")
    for status, flag, message in (
        (Status.ERROR, "error_occurred", "error_message"),
        (Status.SKIPPED, "skipped", "skip_message"),
    ):
        if flag in keys and (marked := [row for row in rows if _flag(row.get(flag))]):
            return Measurement(status, message=plain(marked[0].get(message) or "no reason given").strip())
    return None


def _fault(key: str, times: Sequence[float], *, judged: bool) -> str:
    """Why a benchmark with unusable times has failed, if it has. A coarse CPU clock may well read 0."""
    for time in times:
        if (judged or key == "cpu_time") and not math.isfinite(time):
            return f"{key} is not a finite number"
        if judged and not _SHORTEST < time < _LONGEST:
            return f"{key} is {time:g} ns, which cannot have been measured"
    return ""


def _scale(row: RawRow, path: Path) -> float:
    unit = row.get("time_unit", "ns")
    if scale := _NANOSECONDS.get(str(unit).strip().lower()):
        return scale
    raise InputError(f"{path}: benchmark {row['name']}: time_unit is {unit!r}, not one of ns, us, ms and s")


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _flag(value: object) -> bool:
    return value.strip().lower() in ("true", "1") if isinstance(value, str) else bool(value)
