"""What a baseline knows of each benchmark's work."""

from collections import defaultdict
from statistics import median

from hipgauge.baseline.model import Baseline
from hipgauge.figures.work import unsteadiness
from hipgauge.fingerprint import Context
from hipgauge.metric import INSTRUCTIONS, ZERO, Metric


def counted_runs(baseline: Baseline, name: str) -> list[int]:
    return list(baseline.current(name, INSTRUCTIONS.name)) if name in baseline.entries else []


def always_counted(baseline: Baseline) -> set[str]:
    """The benchmarks that were counted at every try. Near the cap on steps, a count comes and goes.

    A run that timed a benchmark shows that it was tried. A run of work alone is taken to have tried them all.
    """
    counted = {name: set(counted_runs(baseline, name)) for name in baseline.benchmarks}
    timed = {name: set(baseline.current(name)) for name in counted if baseline.entries[name].is_timed}
    counting, timing = set().union(*counted.values()), set().union(*timed.values())
    most_alone = max(len(runs - timing) for runs in counted.values())
    return {
        name
        for name, runs in counted.items()
        if runs >= counting.intersection(timed.get(name, ()))
        and (len(runs - timing) == most_alone or baseline.entries[name].steps)
    }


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
