"""The noise between runs, as a baseline has learned it."""

from collections.abc import Collection, Sequence
from pathlib import Path

from hipgauge.baseline import Baseline, NoBaselineError, find_baseline
from hipgauge.baseline.fitting import controls_of, expectations
from hipgauge.compare.evidence import LearnedNoise
from hipgauge.compare.subject import Subject
from hipgauge.model import Run


def learned_noise(
    run: Run, subjects: Sequence[Subject], controls: Collection[str], where: Path | None
) -> dict[Subject, LearnedNoise]:
    """From the baseline asked for, else from the device's own, if that knows most of these benchmarks."""
    try:
        baseline = find_baseline(run.context, where)
    except NoBaselineError:
        if where is not None:
            raise
        return {}
    known = [subject for subject in subjects if _knows(baseline, run, subject.name)]
    # A few shared names do not make it a baseline of this suite, and a provisional one knows little.
    if where is None and (2 * len(known) <= len(subjects) or baseline.provisional):
        return {}
    adjusting = [name for name in controls_of(baseline) if name in controls and _knows(baseline, run, name)]
    fits = {metric: expectations(baseline, metric, adjusting) for metric in {s.metric for s in known}}
    return {
        subject: LearnedNoise(fit.noise, fit.dof, fit.slopes)
        for subject in known
        if (fit := fits[subject.metric].get(subject.name))
    }


def _knows(baseline: Baseline, run: Run, name: str) -> bool:
    entry = baseline.entries.get(name)
    return entry is not None and name in run.benchmarks and entry.revision == run.worst(name).revision
