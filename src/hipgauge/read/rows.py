"""Google Benchmark's rows, gathered into one measurement for each benchmark."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hipgauge.errors import InputError
from hipgauge.model import TIME_METRICS, Measurement, Status
from hipgauge.read.names import RawRow, classify, identity

_NANOSECONDS = {"ns": 1.0, "us": 1e3, "µs": 1e3, "μs": 1e3, "ms": 1e6, "s": 1e9}
_SHORTEST, _LONGEST = 1e-30, 1e30
"""Times in nanoseconds beyond these are no measurements, and their ratios could overflow."""
_NOT_METRICS = frozenset(
    {"name", "run_name", "run_type", "family_index", "per_family_instance_index", "label", "threads"}
    | {"repetitions", "repetition_index", "iterations", "time_unit", "aggregate_name", "aggregate_unit"}
    | {"error_occurred", "error_message", "skipped", "skip_message", "revision", "gate_p99"}
)


def gather(rows: Sequence[RawRow], path: Path, *, work: bool) -> tuple[dict[str, Measurement], list[str]]:
    """The measurements by identity, and warnings about how they were read."""
    by_name: dict[str, dict[str, list[RawRow]]] = {}
    for name, statistic, row in classify(rows):
        by_name.setdefault(name, {}).setdefault(statistic, []).append(row)

    chosen: dict[str, list[RawRow]] = {}
    stand_ins: list[str] = []
    warnings = []
    for name, statistics in by_name.items():
        key = plain(identity(name))
        if key in chosen:
            warnings.append(f"{key} appears with different run settings, and its rows are pooled")
        statistic = next((s for s in ("", "median", "mean") if s in statistics), "")
        chosen.setdefault(key, []).extend(statistics.get(statistic, ()))
        if statistic:
            stand_ins.append(statistic)
    for statistic in sorted(set(stand_ins)):
        warnings.append(
            f"{stand_ins.count(statistic)} of {len(chosen)} benchmarks have aggregates only, "
            f"so the {statistic} stands in for their repetitions"
        )
    if work:
        return {name: _counted(group) for name, group in chosen.items()}, warnings
    if any("time_unit" not in row and "real_time" in row for group in chosen.values() for row in group):
        warnings.append("some rows have no time_unit, and are read as nanoseconds")
    return {name: _measurement(group, path) for name, group in chosen.items()}, warnings


def has_figure_or_status(row: RawRow) -> bool:
    timed = "real_time" in row and row.get("aggregate_unit") != "percentage"
    return timed or _flag(row.get("error_occurred")) or _flag(row.get("skipped"))


def plain(value: object) -> str:
    """Text that can be encoded: JSON can spell half a surrogate pair."""
    return str(value).encode(errors="replace").decode()


def _measurement(rows: Sequence[RawRow], path: Path) -> Measurement:
    keys = set().union(*rows)
    if unmeasured := _failed_or_skipped(rows, keys):
        return unmeasured
    scales = [_scale(row, path) for row in rows]
    metrics = {}
    for key in sorted(keys - _NOT_METRICS | {"real_time"}):
        if key in TIME_METRICS:
            values = [row.get(key) for row in rows]
            times = [_number(v) * s for v, s in zip(values, scales, strict=True) if v is not None]
            usable = tuple([time for time in times if _SHORTEST < time < _LONGEST])
            if len(usable) < len(rows) and (fault := _fault(key, times, len(rows))):
                return Measurement(Status.ERROR, message=fault)
        else:
            usable = _finite(rows, key)
        if usable:
            metrics[key] = usable
    return Measurement(metrics=metrics, revision=_revision(rows[0]), gate_p99=_flag(rows[0].get("gate_p99")))


def _counted(rows: Sequence[RawRow]) -> Measurement:
    keys = set().union(*rows)
    if unmeasured := _failed_or_skipped(rows, keys):
        return unmeasured
    counts = {
        key: found for key in sorted(keys - _NOT_METRICS - TIME_METRICS) if (found := _finite(rows, key))
    }
    if "instructions" in counts:
        return Measurement(metrics=counts, revision=_revision(rows[0]))
    reason = plain(rows[0].get("label") or "no reason given").removeprefix("not counted:").strip()
    return Measurement(message=reason, revision=_revision(rows[0]))


def _finite(rows: Sequence[RawRow], key: str) -> tuple[float, ...]:
    return tuple(filter(math.isfinite, [_number(row.get(key)) for row in rows]))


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


def _fault(key: str, times: Sequence[float], repetitions: int) -> str:
    """Why a benchmark with unusable times has failed, if it has. A coarse CPU clock may well read 0."""
    if key == "real_time" and len(times) < repetitions:
        return "a row has no real_time"
    for time in times:
        if key in ("real_time", "p50", "cpu_time") and not math.isfinite(time):
            return f"{key} is not a finite number"
        if key in ("real_time", "p50") and not _SHORTEST < time < _LONGEST:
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
