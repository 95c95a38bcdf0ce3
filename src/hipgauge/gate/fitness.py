"""Whether a machine is as good as its kind. A slow machine is the finding, so nothing is adjusted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, median_high

from hipgauge.baseline.model import Baseline
from hipgauge.judge import enforce
from hipgauge.judge.decide import conclude, decide
from hipgauge.judge.evidence import Pairing, pairings
from hipgauge.judge.options import Options
from hipgauge.metric import Metric
from hipgauge.model import Run
from hipgauge.reasons import Cause, Reason
from hipgauge.stats.constants import FITNESS_DEVIATIONS, WIDEST_FITNESS_LIMIT
from hipgauge.summary import health
from hipgauge.summary.complete import shortfalls
from hipgauge.summary.summaries import Summaries
from hipgauge.summary.vitals import VITALS
from hipgauge.verdict import Change, Conclusion, Result, Verdict


@dataclass(frozen=True, slots=True)
class Fitness:
    summaries: Summaries
    baseline: Baseline
    results: Sequence[Result]
    throttles: Sequence[str]
    conclusion: Conclusion


def judge_fitness(run: Run, baseline: Baseline, options: Options) -> Fitness:
    summaries, throttles = Summaries(run), health.throttle_reasons(run)
    found, results = pairings(baseline.reference.coverage, summaries.coverage, options), []
    for name in VITALS:
        pairing = found.get(name, Pairing(reasons=[Reason(Cause.MISSING)]))
        changes = [_change(name, pairing.main, summaries, baseline, options)] if pairing.main else []
        result = enforce.within_budgets(decide(name, changes, pairing.reasons), summaries, options)
        results.append(enforce.waived(result, run.context, options))
    reasons = [Reason.of(Cause.INCOMPLETE, detail=detail) for detail in shortfalls(run)]
    if unknown := [result.name for result in results if result.verdict is Verdict.NEW]:
        reasons.append(Reason.of(Cause.NO_HEALTH_TIME, baseline=baseline.path, name=unknown[0]))
    if throttles:
        reasons.append(Reason(Cause.THROTTLED))
    reasons += enforce.expired_waivers(run.context, options)
    reasons += enforce.idle_patterns({*run.names, *run.omitted, *baseline.entries}, options)
    return Fitness(summaries, baseline, results, throttles, conclude(results, reasons, options))


def _change(name: str, metric: Metric, summaries: Summaries, baseline: Baseline, options: Options) -> Change:
    seen = [metric.cost(one.value) for one in baseline.current(name, metric.name).values()]
    usual, new = median(seen), summaries.of(name, metric)
    assert new  # the pairing found this metric on both sides
    spread = min(
        FITNESS_DEVIATIONS * median(abs(cost - usual) for cost in seen), math.log1p(WIDEST_FITNESS_LIMIT)
    )
    tolerance = options.tolerated(name, metric, metric.value(usual), VITALS[name].tolerance)
    size, limit = metric.cost(new.value) - usual, max(tolerance, spread)
    mostly_slow = median_high(new.costs.values()) - usual > limit
    return Change(
        metric=metric,
        main=True,
        old=metric.value(usual),
        new=new.value,
        size=size,
        tolerance=tolerance,
        limit=limit,
        significant=size > limit and mostly_slow,
        reach=tolerance,  # its limit is never too wide to show a sick part
        samples=len(new.costs),
        reason=Reason(Cause.FEW_SLOW_PROCESSES) if size > limit and not mostly_slow else None,
    )
