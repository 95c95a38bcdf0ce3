"""What a baseline knows of each benchmark's work."""

from collections import defaultdict
from statistics import median

from hipgauge.baseline.model import Baseline
from hipgauge.fingerprint import Context
from hipgauge.metric import INSTRUCTIONS, ZERO, Metric
from hipgauge.summary.work import unsteadiness


def counted_runs(baseline: Baseline, name: str) -> list[int]:
    return list(baseline.current(name, INSTRUCTIONS.name)) if name in baseline.entries else []


def comes_and_goes(baseline: Baseline, name: str) -> bool:
    """Whether a run at the current level tried to count it and could not, as near the cap on steps."""
    entry, wild = baseline.entries[name], baseline.wild_runs(name)
    return any(
        name in source.uncounted and entry.era(run) == 0 and run not in wild
        for run, source in enumerate(baseline.sources)
    )


def counting_contexts(baseline: Baseline) -> list[Context]:
    runs = {run for name in baseline.benchmarks for run in counted_runs(baseline, name)}
    return [baseline.sources[run].context for run in sorted(runs)]


def usual_counts(baseline: Baseline, name: str) -> dict[str, float]:
    """The median of each count. Empty if the benchmark was not counted."""
    if not (runs := counted_runs(baseline, name)):
        return {}
    found = {}
    for metric, figures in baseline.entries[name].metrics.items():
        values = [figures[run].value for run in runs if run in figures]
        values += [0.0] * (len(runs) - len(values)) * Metric.named(metric).is_part
        if Metric.named(metric).is_work and values:
            found[metric] = middle if (middle := median(values)) > ZERO else 0.0
    return found


def learned_unsteadiness(baseline: Baseline, name: str, metric: Metric) -> float:
    """Runs from before an accepted change still show how steady the count is."""
    eras = defaultdict(list)
    for run, figure in baseline.figures(name, metric.name).items() if name in baseline.entries else ():
        eras[baseline.entries[name].era(run)].append(figure)
    return unsteadiness(eras.values())
