"""The benchmarks that share a metric, set against their bands all at once."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from hipgauge.baseline.fitting import DEFAULT_TOLERANCE, rate_per_row, sample_of
from hipgauge.baseline.model import Baseline
from hipgauge.gate.machine import ControlReading, Machine
from hipgauge.gate.options import Options
from hipgauge.metric import Metric
from hipgauge.model import is_host_control
from hipgauge.stats.arrays import Flags, Floats, Indices
from hipgauge.stats.constants import POOLED_SHARE
from hipgauge.stats.pooling import Pool, make_pools, pooled_widths
from hipgauge.stats.prediction import Evidence, fit, set_against
from hipgauge.stats.variances import sigmas
from hipgauge.summary.summaries import Summaries, Summary

_DEEPEST_POOL = 8
_STORED_PRECISION = 1e-4


@dataclass(frozen=True)
class BandTest:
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

    def beyond(self, widths: Floats, direction: int = 1) -> Flags:
        """The figure itself must have moved too: no control alone can make a change."""
        return (self.evidence.moves(direction) > widths) & (direction * self.evidence.raw > self.floors)

    def excesses(self, row: int, figure: Summary) -> list[float]:
        """How far each process lies beyond the band that would hold without the run's own scatter."""
        excess = self._quiet_excess[row] - self.metric.cost(figure.value)
        return [cost + excess for cost in figure.costs.values()]

    @cached_property
    def _quiet_excess(self) -> Floats:
        widths = np.maximum(self.evidence.without_own_noise().width(self.sigmas), self.floors)
        return np.minimum(self.evidence.adjusted - widths, self.evidence.raw - self.floors)

    def slowed(self, change: float) -> "BandTest":
        step, old = math.log1p(change), self.evidence
        return replace(self, evidence=replace(old, raw=old.raw + step, adjusted=old.adjusted + step))


def band_test(
    found: Summaries,
    baseline: Baseline,
    metric: Metric,
    wanted: Collection[str],
    controls: Sequence[ControlReading],
    options: Options,
) -> BandTest:
    """The fit takes in every benchmark of the baseline, so a band does not depend on what else ran."""
    controls = controls if metric.follows_host else ()
    fitted_names, sample = sample_of(baseline, metric, [control.name for control in controls])
    fitted, figures = fit(sample), {name: one for name in wanted if (one := found.of(name, metric))}
    rows = np.array([row for row, name in enumerate(fitted_names) if name in figures], dtype=np.intp)
    fitted, names = fitted.take(rows), [fitted_names[row] for row in rows]

    values = np.array([figures[name].value for name in names])
    errors = np.array([figures[name].error for name in names], dtype=np.float64)
    # Fewer processes give a rougher figure, even where those few happen to agree.
    shortage = fmean(source.processes for source in baseline.main_sources) / len(found.run.processes)
    errors = np.fmax(errors, np.sqrt(fitted.sampling * shortage))
    scatter = np.array([figures[name].scatter for name in names])
    costs = np.array(list(map(metric.cost, values)))
    evidence = set_against(fitted, costs, errors, scatter, np.log([c.value for c in controls]))

    references = np.array(list(map(metric.value, fitted.reference)))
    tolerances = [
        options.policy.settings(name).tolerated(reference, flag=options.tolerance, default=DEFAULT_TOLERANCE)
        for name, reference in zip(names, references.tolist(), strict=True)
    ]
    floors = np.maximum(np.log1p(tolerances), _STORED_PRECISION)
    limits = sigmas(fitted.dof, rate_per_row(baseline, options.policy.false_alarm_rate))
    related = _related(names)
    pooled_rate = options.policy.false_alarm_rate * POOLED_SHARE / max(len(_related(fitted_names)), 1)
    typical = np.maximum(fitted.noise * limits, floors)
    pools = make_pools(fitted, related, pooled_rate)
    return BandTest(metric, names, references, values, evidence, floors, limits, typical, pools)


def _related(names: Sequence[str]) -> list[Indices]:
    """Names are related when they start alike: `memcpy/h2d/pinned`, `memcpy/h2d`, `memcpy`, and all."""
    members: dict[tuple[str, ...], list[int]] = {}
    for row, name in enumerate(names):
        parts = name.split("/", _DEEPEST_POOL)
        for depth in range(len(parts)):
            members.setdefault(tuple(parts[:depth]), []).append(row)
    distinct = dict.fromkeys(tuple(rows) for rows in members.values() if len(rows) > 1)
    return [np.array(rows, dtype=np.intp) for rows in distinct]


def slower_without(
    distrusted: Collection[str],
    test: BandTest,
    figures: Summaries,
    baseline: Baseline,
    machine: Machine,
    options: Options,
) -> set[str]:
    """The rows that are slower with any one of these controls ignored, or with all, if that leaves none."""
    slower = np.zeros(len(test.names), dtype=bool)
    if all(control.name in distrusted for control in machine.adjusting if is_host_control(control.name)):
        slower = test.evidence.raw > np.maximum(test.typical_widths, test.evidence.noise * test.sigmas)
    for name in distrusted:
        others = [control for control in machine.adjusting if control.name != name]
        retest = band_test(figures, baseline, test.metric, test.names, others, options)
        slower |= retest.beyond(retest.widths())
    return {test.names[row] for row in np.flatnonzero(slower).tolist()}
