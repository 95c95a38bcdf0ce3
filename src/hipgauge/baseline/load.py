"""Reading a baseline. People edit and merge these files, so nothing in one is taken on trust."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, structs

from hipgauge.baseline.model import FORMAT, MAX_RUNS, Baseline, Learned, Source
from hipgauge.errors import InputError
from hipgauge.fingerprint import Device, device_of
from hipgauge.metric import LARGEST, ZERO, Metric
from hipgauge.model import BASELINE_KIND, BASELINE_MARK, TIME_METRICS
from hipgauge.read.limits import MAX_BENCHMARKS, MAX_FIELDS, MAX_FIGURES, require_within
from hipgauge.read.text import read_json, read_text
from hipgauge.read.typed import typed
from hipgauge.summary.summaries import Summary
from hipgauge.trees import CallTrees
from hipgauge.variables import without_credentials

_Fractions = tuple[Annotated[float, Meta(ge=0, le=100)] | None, ...]


class NewerFormatError(InputError):
    pass


class _StoredLine(Struct):
    figures: list[Annotated[float, Meta(ge=-LARGEST, le=LARGEST)] | None]
    noise: _Fractions
    scatter: _Fractions


class _StoredEntry(Struct):
    metrics: dict[str, object]
    revision: int
    gate_p99: bool = False
    steps: tuple[int, ...] = ()
    wild: tuple[int, ...] = ()
    settings: str | None = None


class _StoredBaseline(Struct):
    context: dict[str, str]
    runs: Annotated[list[Source], Meta(min_length=1, max_length=MAX_RUNS)]
    benchmarks: dict[str, object]
    call_trees: object = None


def is_baseline_file(path: Path) -> bool:
    try:
        return path.is_file() and BASELINE_MARK.search(read_text(path)) is not None
    except (InputError, OSError):
        return False


def devices_of(path: Path) -> list[Device]:
    """Those that a baseline learned from. This takes a tenth of the time that loading it does."""
    stored = _stored(path)
    return [device_of(stored.context | dict(run.context)) for run in stored.runs]


def _stored(path: Path) -> _StoredBaseline:
    document, place = read_json(path), f"{path}: damaged baseline"
    if not isinstance(document, dict) or document.get("kind") != BASELINE_KIND:
        raise InputError(f"{path}: not a baseline: learn one with `hipgauge baseline RUN... -o FILE`")
    if (version := typed(document.get("format_version"), int, f"{place}: format_version")) > FORMAT:
        raise NewerFormatError(
            f"{path}: baseline format version {version} is newer than this hipgauge reads ({FORMAT}): "
            "upgrade hipgauge"
        )
    return typed(document, _StoredBaseline, place)


def load_baseline(path: Path) -> Baseline:
    stored, place = _stored(path), f"{path}: damaged baseline"
    require_within(len(stored.benchmarks), MAX_BENCHMARKS, "benchmarks", path)
    require_within(
        len(stored.context) + max(len(run.context) for run in stored.runs),
        MAX_FIELDS,
        "fields in a context",
        path,
    )
    found = {name: typed(one, _StoredEntry, f"{place}: {name}") for name, one in stored.benchmarks.items()}
    require_within(
        len(stored.runs) * sum(len(one.metrics) for one in found.values()), MAX_FIGURES, "figures", path
    )
    if odd := [run.name for run in stored.runs if not 1 <= run.processes <= 1_000_000]:
        raise InputError(f"{place}: run {odd[0]}: `processes` must be from 1 to 1000000")
    sources = tuple(
        structs.replace(run, context=without_credentials(stored.context | dict(run.context)))
        for run in stored.runs
    )
    entries = {name: _entry(one, len(sources), f"{place}: {name}") for name, one in found.items()}
    baseline = Baseline(sources, entries, path, CallTrees([(path, stored.call_trees)]))
    if not any(map(baseline.current, baseline.benchmarks)):
        raise InputError(f"{place}: no benchmark has a value")
    return baseline


def _entry(entry: _StoredEntry, runs: int, place: str) -> Learned:
    if any(len(listed) > runs or set(listed) - set(range(runs)) for listed in (entry.steps, entry.wild)):
        raise InputError(f"{place}: `steps` and `wild` must list runs by index, from 0 to {runs - 1}")
    metrics = {
        metric: _values(line, runs, f"{place}: {metric}", Metric.named(metric))
        for metric, line in entry.metrics.items()
    }
    return Learned(metrics, entry.revision, entry.gate_p99, entry.steps, entry.wild, entry.settings)


def _values(value: object, runs: int, place: str, metric: Metric) -> dict[int, Summary]:
    line = typed(value, _StoredLine, place)
    noise, scatter = line.noise, line.scatter
    if not len(line.figures) == len(noise) == len(scatter) == runs:
        raise InputError(f"{place}: `figures`, `noise` and `scatter` need a value for each of {runs} runs")
    values = {
        run: 0.0 if value == ZERO else value for run, value in enumerate(line.figures) if value is not None
    }
    if metric.name in TIME_METRICS and min(values.values(), default=1) <= 0:
        raise InputError(f"{place}: `figures` holds a time that is not above zero")
    return {run: Summary(value, noise[run], scatter[run] or 0.0) for run, value in values.items()}
