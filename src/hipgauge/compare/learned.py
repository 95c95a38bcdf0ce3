"""The noise between runs, as a baseline has learned it."""

from collections.abc import Collection, Mapping
from pathlib import Path

from hipgauge.baseline import Baseline, NoBaselineError, find_baseline
from hipgauge.compare.estimators import LearnedNoise
from hipgauge.metric import Metric
from hipgauge.model import Run


def baseline_for(run: Run, names: Collection[str], where: Path | None) -> Baseline | None:
    """The one asked for, else the device's own, if that knows most of these benchmarks."""
    try:
        baseline = find_baseline(run.context, where)
    except NoBaselineError:
        if where is not None:
            raise
        return None
    # A few shared names do not make it a baseline of this suite, and a provisional one knows little.
    fits = 2 * sum(_knows(baseline, run, name) for name in names) > len(names) and not baseline.provisional
    return baseline if where or fits else None


def learned_noise(
    baseline: Baseline, run: Run, subjects: Mapping[str, Metric], controls: Collection[str]
) -> dict[tuple[str, Metric], LearnedNoise]:
    from hipgauge.baseline.fitting import controls_of, expectations  # two plain files need no NumPy

    known = {
        name: metric
        for name, metric in subjects.items()
        if _knows(baseline, run, name) and not metric.is_steady
    }
    adjusting = [name for name in controls_of(baseline) if name in controls and _knows(baseline, run, name)]
    fits = {metric: expectations(baseline, metric, adjusting) for metric in set(known.values())}
    return {
        (name, metric): LearnedNoise(fit.noise, fit.dof, fit.slopes or {})
        for name, metric in known.items()
        if (fit := fits[metric].get(name))
    }


def _knows(baseline: Baseline, run: Run, name: str) -> bool:
    entry = baseline.entries.get(name)
    return entry is not None and name in run.names and entry.revision == run.worst(name).revision
