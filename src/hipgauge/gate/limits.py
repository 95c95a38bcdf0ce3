"""The gate's estimator: the benchmarks that share a metric, set against their limits all at once."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from hipgauge.baseline.fitting import rate_per_benchmark, sample_of
from hipgauge.baseline.model import Baseline
from hipgauge.gate.machine import ControlReading
from hipgauge.judge.controls import Changes, Distrust, held_to_raw, is_slower
from hipgauge.judge.options import BETWEEN_MACHINES, Options
from hipgauge.judge.run import Role
from hipgauge.model import is_host_control
from hipgauge.stats.arrays import Floats, Indices
from hipgauge.stats.constants import FEWEST_WITNESSES, POOLED_SHARE
from hipgauge.stats.levels import clip_lone_outliers
from hipgauge.stats.pooling import Pool, make_pools, pooled_widths
from hipgauge.stats.prediction import Evidence, fit, set_against
from hipgauge.stats.variances import sigmas
from hipgauge.summary.summaries import Summaries, Summary
from hipgauge.verdict import Change

_DEEPEST_POOL = 8
_STORED_PRECISION = 1e-4


@dataclass(frozen=True)
class LimitTest:
    """Arrays have one element per name. Limits and tolerances are costs."""

    role: Role
    names: Sequence[str]
    references: Floats
    summaries: Sequence[Summary]
    evidence: Evidence
    tolerances: Floats
    sigmas: Floats
    typical_limits: Floats
    """What they would be on the baseline's average machine."""
    pools: Sequence[Pool]

    @cached_property
    def own_limits(self) -> Floats:
        return np.maximum(self.evidence.width(self.sigmas), self.tolerances)

    def changes(self, *, pooled: bool = True) -> Changes:
        evidence, own, metric = self.evidence, self.own_limits, self.role.metric
        narrowest = np.minimum(own, pooled_widths(evidence, self.tolerances, self.pools if pooled else ()))
        moves = np.maximum(evidence.moves(1), evidence.moves(-1))
        raw_moved = np.sign(evidence.adjusted) * evidence.raw > self.tolerances
        limits = np.where((moves > narrowest) & raw_moved, narrowest, own)
        # A benchmark cannot have gained more from a faster host than the controls did.
        reaches = np.maximum(
            limits, np.where(evidence.unseen_gain, evidence.adjusted + evidence.unseen_gain, 0)
        )
        quiet = np.maximum(evidence.without_own_noise().width(self.sigmas), self.tolerances)
        beyond_quiet = np.minimum(evidence.adjusted - quiet, evidence.raw - self.tolerances)
        found = {}
        for i, (name, summary) in enumerate(zip(self.names, self.summaries, strict=True)):
            shift = float(beyond_quiet[i]) - metric.cost(summary.value)
            excesses = [cost + shift for cost in summary.costs.values()]
            best = min(metric.sign * log for logs in summary.repetitions.values() for log in logs)
            change = Change(
                metric=metric,
                main=self.role.main,
                old=float(self.references[i]),
                new=summary.value,
                size=float(evidence.adjusted[i]),
                raw=float(evidence.raw[i]),
                tolerance=float(self.tolerances[i]),
                limit=float(limits[i]),
                significant=bool(moves[i] > limits[i]),
                reach=float(reaches[i]),
                pooled=bool(limits[i] < moves[i] <= own[i]),
                precise=not _seems_slower(excesses),
                samples=len(excesses),
                excesses=excesses,
                single_shot=all(len(logs) == 1 for logs in summary.repetitions.values()),
                best=float(evidence.adjusted[i]) + best - metric.cost(summary.value),
            )
            found[name] = change if change.significant and self._borne_out(i) else held_to_raw(change)
        return found

    def _borne_out(self, row: int) -> bool:
        """Whether other benchmarks did gain what the controls promised this one, so that it stands out."""
        adjusted, promised = self.evidence.adjusted, self.evidence.adjusted - self.evidence.raw
        alike = promised >= promised[row] / 2
        alike[row] = False
        if promised[row] <= 0 or np.count_nonzero(alike) < FEWEST_WITNESSES:
            return False
        return bool(adjusted[row] - max(float(np.median(adjusted[alike])), 0) > self.own_limits[row])

    def slowed(self, change: float) -> "LimitTest":
        step, old = math.log1p(change), self.evidence
        return replace(self, evidence=replace(old, raw=old.raw + step, adjusted=old.adjusted + step))


def _seems_slower(excesses: Sequence[float]) -> bool:
    return sum(excess > 0 for excess in excesses) > 1 and fmean(clip_lone_outliers(excesses)) > 0


def limit_test(
    run: Summaries,
    baseline: Baseline,
    role: Role,
    wanted: Collection[str],
    controls: Sequence[ControlReading],
    options: Options,
) -> LimitTest:
    """The fit takes in every benchmark of the baseline, so a limit does not depend on what else ran."""
    metric = role.metric
    controls = controls if metric.follows_host else ()
    fitted_names, sample = sample_of(baseline, metric, [control.name for control in controls])
    fitted, found = fit(sample), {name: one for name in wanted if (one := run.of(name, metric))}
    rows = np.array([row for row, name in enumerate(fitted_names) if name in found], dtype=np.intp)
    fitted, names = fitted.take(rows), [fitted_names[row] for row in rows]

    summaries = [found[name] for name in names]
    errors = np.array([one.error for one in summaries], dtype=np.float64)
    # Fewer processes give a rougher value, even where those few happen to agree.
    shortage = fmean(source.processes for source in baseline.main_sources) / len(run.run.processes)
    errors = np.fmax(errors, np.sqrt(fitted.sampling * shortage))
    scatter = np.array([one.scatter for one in summaries])
    costs = np.array([metric.cost(one.value) for one in summaries])
    evidence = set_against(fitted, costs, errors, scatter, np.log([control.value for control in controls]))

    references = np.array(list(map(metric.value, fitted.reference)))
    tolerated = (
        options.tolerated(n, metric, old, BETWEEN_MACHINES) for n, old in zip(names, references, strict=True)
    )
    tolerances = np.maximum(np.fromiter(tolerated, float), _STORED_PRECISION)
    bars = sigmas(fitted.dof, rate_per_benchmark(baseline, options.policy.false_alarm_rate))
    pooled_rate = options.policy.false_alarm_rate * POOLED_SHARE / max(len(_related(fitted_names)), 1)
    typical = np.maximum(fitted.noise * bars, tolerances)
    pools = make_pools(fitted, _related(names), pooled_rate)
    return LimitTest(role, names, references, summaries, evidence, tolerances, bars, typical, pools)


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
    distrust: Distrust,
    test: LimitTest,
    run: Summaries,
    baseline: Baseline,
    controls: Sequence[ControlReading],
    options: Options,
) -> set[str]:
    """Those that are slower with any one distrusted control ignored, or with all, if none is left."""
    slower: set[str] = set()
    if all(control.name in distrust.controls for control in controls if is_host_control(control.name)):
        beyond = test.evidence.raw > np.maximum(test.typical_limits, test.evidence.noise * test.sigmas)
        slower.update(test.names[row] for row in np.flatnonzero(beyond).tolist())
    for ignored in distrust.controls:
        others = [control for control in controls if control.name != ignored]
        retried = limit_test(run, baseline, test.role, test.names, others, options).changes()
        slower.update(name for name, change in retried.items() if is_slower(change))
    return slower
