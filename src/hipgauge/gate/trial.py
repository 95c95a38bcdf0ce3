"""The benchmarks that share a metric, set against their bands all at once."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hipgauge.baseline.figures import figures_of
from hipgauge.baseline.fitting import DEFAULT_TOLERANCE, POOLED_SHARE, rate_per_row, sample_of
from hipgauge.baseline.model import Baseline
from hipgauge.gate.machine import Reading
from hipgauge.gate.options import Options
from hipgauge.model import Run, is_host_control
from hipgauge.stats.bands import Evidence, Indices, fit, weigh
from hipgauge.stats.levels import Floats
from hipgauge.stats.pooling import Pool, make_pools, pooled_widths
from hipgauge.stats.variances import sigmas

_DEEPEST_POOL = 8
_STORED_PRECISION = 1e-4


class Metric(NamedTuple):
    name: str
    higher_is_better: bool = False


@dataclass(frozen=True, slots=True)
class Trial:
    """Arrays have one element per name. Widths and floors are differences of logarithms."""

    metric: Metric
    names: Sequence[str]
    references: Floats
    values: Floats
    evidence: Evidence
    floors: Floats
    sigmas: Floats
    typical_widths: Floats
    """What the bands would be on the baseline's average machine."""
    pools: Sequence[Pool]

    @property
    def own_widths(self) -> Floats:
        return np.maximum(self.evidence.width(self.sigmas), self.floors)

    def widths(self) -> Floats:
        return np.minimum(self.own_widths, pooled_widths(self.evidence, self.floors, self.pools))

    def beyond(self, widths: Floats, direction: int = 1) -> NDArray[np.bool_]:
        """The figure itself must have moved too: no control alone can make a change."""
        return (direction * self.evidence.adjusted > widths) & (direction * self.evidence.raw > self.floors)

    def slowed(self, change: float) -> "Trial":
        step, evidence = math.log1p(change), self.evidence
        return replace(
            self, evidence=replace(evidence, raw=evidence.raw + step, adjusted=evidence.adjusted + step)
        )


def hold_trial(
    run: Run,
    baseline: Baseline,
    metric: Metric,
    wanted: Collection[str],
    controls: Sequence[Reading],
    options: Options,
) -> Trial:
    """The fit takes in every benchmark of the baseline, so a band does not depend on what else ran."""
    adjusting = [control.name for control in controls]
    fitted_names, sample = sample_of(
        baseline, metric.name, adjusting, higher_is_better=metric.higher_is_better
    )
    fitted, figures = fit(sample), figures_of(run, wanted, metric.name)
    rows = np.array([row for row, name in enumerate(fitted_names) if name in figures], dtype=np.intp)
    fitted, names = fitted.take(rows), [fitted_names[row] for row in rows]

    sign = -1 if metric.higher_is_better else 1
    values = np.array([figures[name].value for name in names])
    errors = np.array([figures[name].error for name in names], dtype=np.float64)
    # Fewer processes give a rougher figure, even where those few happen to agree.
    shortage = fmean(source.processes for source in baseline.main_sources) / len(run.processes)
    errors = np.fmax(errors, np.sqrt(fitted.sampling * shortage))
    scatter = np.array([figures[name].scatter for name in names])
    evidence = weigh(fitted, sign * np.log(values), errors, scatter, np.log([c.value for c in controls]))

    references = np.exp(sign * fitted.reference)
    tolerances = [
        options.policy.settings(name).tolerated(reference, flag=options.tolerance, default=DEFAULT_TOLERANCE)
        for name, reference in zip(names, references.tolist(), strict=True)
    ]
    floors = np.maximum(np.log1p(tolerances), _STORED_PRECISION)
    limits = sigmas(fitted.dof, rate_per_row(baseline, options.policy.false_alarm_rate))
    related = _related(names)
    pooled_rate = options.policy.false_alarm_rate * POOLED_SHARE / max(len(_related(fitted_names)), 1)
    typical = np.maximum(fitted.noise * limits, floors)
    return Trial(
        metric,
        names,
        references,
        values,
        evidence,
        floors,
        limits,
        typical,
        make_pools(fitted, related, pooled_rate),
    )


def _related(names: Sequence[str]) -> list[Indices]:
    """Names are related when they start alike: `memcpy/h2d/pinned`, `memcpy/h2d`, `memcpy`, and all."""
    members: dict[tuple[str, ...], list[int]] = {}
    for row, name in enumerate(names):
        parts = name.split("/", _DEEPEST_POOL)
        for depth in range(len(parts)):
            members.setdefault(tuple(parts[:depth]), []).append(row)
    distinct = dict.fromkeys(tuple(rows) for rows in members.values() if len(rows) > 1)
    return [np.array(rows, dtype=np.intp) for rows in distinct]


def hidden_by_controls(
    run: Run, baseline: Baseline, trial: Trial, controls: Sequence[Reading], options: Options
) -> NDArray[np.bool_]:
    """The rows that are slower unless every host control is believed. A new kernel can move any of them."""
    hidden = trial.evidence.raw > np.maximum(trial.typical_widths, trial.evidence.noise * trial.sigmas)
    for doubted in (control for control in controls if is_host_control(control.name)):
        others = [control for control in controls if control is not doubted]
        retrial = hold_trial(run, baseline, trial.metric, trial.names, others, options)
        hidden |= retrial.beyond(retrial.widths())
    return hidden
