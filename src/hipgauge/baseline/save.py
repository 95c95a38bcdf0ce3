"""Writing a baseline: sorted JSON with one line per metric, so that it diffs well in review."""

import json
from collections.abc import Mapping
from pathlib import Path, PurePath

from hipgauge.baseline.fitting import Expectation, controls_of, expectations
from hipgauge.baseline.model import FORMAT, Baseline, Learned, Source
from hipgauge.files import write_atomically
from hipgauge.metric import LARGEST, Metric
from hipgauge.model import BASELINE_KIND
from hipgauge.read.limits import MAX_FIGURES, MAX_VALUES, require_within
from hipgauge.trees import compact


class _Line(dict[str, object]):
    """An object that stays on one line."""


def save_baseline(baseline: Baseline, path: Path) -> None:
    """One that could not be read again is refused."""
    figures = len(baseline.sources) * sum(len(entry.metrics) for entry in baseline.entries.values())
    require_within(figures, min(MAX_FIGURES, MAX_VALUES // 4), "figures: learn one from fewer runs", path)
    write_atomically(path, _layout(_document(baseline), "") + "\n")


def _document(baseline: Baseline) -> dict[str, object]:
    first, *rest = (source.context for source in baseline.sources)
    shared = {key: value for key, value in first.items() if all(other.get(key) == value for other in rest)}
    metrics = {metric for entry in baseline.entries.values() for metric in entry.metrics}
    expected = {
        metric: expectations(baseline, Metric.named(metric), controls_of(baseline)) for metric in metrics
    }
    return {
        "format_version": FORMAT,
        "kind": BASELINE_KIND,
        "provisional": bool(baseline.provisional),
        "context": shared,
        "runs": [_source(source, shared) for source in baseline.sources],
        "benchmarks": {
            name: _entry(entry, {m: expected[m].get(name) for m in entry.metrics}, len(baseline.sources))
            for name, entry in baseline.entries.items()
        },
        **({"call_trees": compact(baseline.trees)} if baseline.trees else {}),
    }


def _source(source: Source, shared: Mapping[str, str]) -> dict[str, object]:
    optional = {"wild": source.is_outlier, "reason": source.reason, "uncounted": source.uncounted}
    return {
        # The rest of a path means nothing on another machine, and may name a user.
        "name": "/".join(part for part in PurePath(source.name).parts[-2:] if part != "/"),
        "digest": source.digest,
        "date": source.date,
        "processes": source.processes,
        "context": {key: value for key, value in source.context.items() if key not in shared},
        **{key: value for key, value in optional.items() if value},
    }


def _entry(entry: Learned, expected: Mapping[str, Expectation | None], runs: int) -> dict[str, object]:
    metrics = {}
    for metric, values in entry.metrics.items():
        columns = [values.get(run) for run in range(runs)]
        metrics[metric] = _Line(
            figures=[one and _short(one.value) for one in columns],
            noise=[one and one.error for one in columns],
            scatter=[one and one.scatter for one in columns],
        )
        if expectation := expected[metric]:
            metrics[metric].update(
                band=round(min(expectation.limit, LARGEST), 3), centre=_short(expectation.centre)
            )
    optional: dict[str, object] = {
        "gate_p99": entry.gate_p99,
        "steps": list(entry.steps),
        "wild": list(entry.outliers),
    }
    given = {key: value for key, value in optional.items() if value}
    given |= {} if entry.settings is None else {"settings": entry.settings}
    return {"metrics": metrics, "revision": entry.revision, **given}


def _short(value: float) -> float:
    rounded = float(f"{value:.5g}")
    return int(rounded) if rounded.is_integer() and rounded < 1e15 else rounded


def _layout(value: object, indent: str) -> str:
    inner = indent + "  "
    if isinstance(value, dict) and value and not isinstance(value, _Line):
        lines = [f"{inner}{json.dumps(key)}: {_layout(value[key], inner)}" for key in sorted(value)]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
    return json.dumps(value, sort_keys=True, allow_nan=False)
