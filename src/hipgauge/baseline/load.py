"""Reading a baseline. People edit and merge these files, so nothing in one is taken on trust."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from hipgauge.baseline.model import FORMAT, LARGEST, MAX_RUNS, SMALLEST, Baseline, Entry, Figure, Source
from hipgauge.errors import InputError
from hipgauge.model import BASELINE_KIND
from hipgauge.read.text import read_json, read_text

_MARK = re.compile(rf'"kind"\s*:\s*"{BASELINE_KIND}"')
_KINDS = {
    dict: "an object",
    list: "a list",
    str: "text",
    int: "a whole number",
    bool: "true or false",
}

T = TypeVar("T")


class NewerFormatError(InputError):
    pass


def is_baseline_file(path: Path) -> bool:
    try:
        return path.is_file() and _MARK.search(read_text(path)) is not None
    except (InputError, OSError):
        return False


def load_baseline(path: Path) -> Baseline:
    document = read_json(path)
    if not isinstance(document, dict) or document.get("kind") != BASELINE_KIND:
        raise InputError(
            f"{path}: not a baseline: learn one from runs with `hipgauge baseline RUN... -o FILE`"
        )
    try:
        if (version := _get(document, "format_version", int, "")) > FORMAT:
            raise NewerFormatError(
                f"{path}: baseline format version {version} is newer than this hipgauge reads ({FORMAT}): "
                "upgrade hipgauge"
            )
        return _baseline(document, path)
    except ValueError as error:
        raise InputError(f"{path}: damaged baseline: {error}") from error


def _get(holder: object, key: str, kind: type[T], place: str, default: T | None = None) -> T:
    if not isinstance(holder, dict):
        raise ValueError(f"{place}expected an object")
    value = holder.get(key, default)
    if type(value) is not kind:
        raise ValueError(f"{place}{key!r} must be {_KINDS[kind]}")
    return value


def _baseline(document: Mapping[str, Any], path: Path) -> Baseline:
    shared = _context(document, "")
    runs = _get(document, "runs", list, "")
    if not 1 <= len(runs) <= MAX_RUNS:
        raise ValueError(f"'runs' must hold 1 to {MAX_RUNS} runs")
    sources = tuple(_source(run, shared, f"run {index}: ") for index, run in enumerate(runs))
    entries = {
        name: _entry(entry, len(runs), f"{name}: ")
        for name, entry in _get(document, "benchmarks", dict, "").items()
    }
    baseline = Baseline(sources, entries, path)
    if not any(map(baseline.current, baseline.benchmarks)):
        raise ValueError("no benchmark has a figure")
    return baseline


def _context(holder: object, place: str) -> dict[str, str]:
    context = _get(holder, "context", dict, place)
    return {key: _get(context, key, str, f"{place}context: ") for key in context}


def _source(run: object, shared: Mapping[str, str], place: str) -> Source:
    if not 1 <= (processes := _get(run, "processes", int, place)) <= 1_000_000:
        raise ValueError(f"{place}'processes' must be 1 or more")
    return Source(
        name=_get(run, "name", str, place),
        digest=_get(run, "digest", str, place),
        date=_get(run, "date", str, place),
        processes=processes,
        context={**shared, **_context(run, place)},
        wild=_get(run, "wild", bool, place, False),
    )


def _entry(entry: object, runs: int, place: str) -> Entry:
    metrics = _get(entry, "metrics", dict, place)
    return Entry(
        metrics={metric: _figures(line, runs, f"{place}{metric}: ") for metric, line in metrics.items()},
        revision=_get(entry, "revision", int, place),
        gate_p99=_get(entry, "gate_p99", bool, place, False),
        steps=_indices(entry, "steps", runs, place),
        wild=_indices(entry, "wild", runs, place),
    )


def _indices(entry: object, key: str, runs: int, place: str) -> tuple[int, ...]:
    indices = _get(entry, key, list, place, [])
    if len(indices) > runs or not all(type(index) is int and 0 <= index < runs for index in indices):
        raise ValueError(f"{place}{key!r} must list runs by index, from 0 to {runs - 1}")
    return tuple(indices)


def _figures(line: object, runs: int, place: str) -> dict[int, Figure]:
    values = _numbers(line, "figures", runs, SMALLEST, LARGEST, place)
    errors = _numbers(line, "noise", runs, 0, 100, place)
    scatter = _numbers(line, "scatter", runs, 0, 100, place)
    return {
        run: Figure(value, errors[run], scatter[run] or 0.0)
        for run, value in enumerate(values)
        if value is not None
    }


def _numbers(line: object, key: str, runs: int, low: float, high: float, place: str) -> list[float | None]:
    numbers = _get(line, key, list, place)
    if len(numbers) != runs or not all(
        n is None or (type(n) in (int, float) and low <= n <= high) for n in numbers
    ):
        raise ValueError(f"{place}{key!r} must hold, for each of {runs} runs, null or {low:g} to {high:g}")
    return numbers
