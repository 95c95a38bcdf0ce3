"""Whether a machine is as good as its kind. A slow machine is the finding, so nothing is adjusted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, median_high

from hipgauge import remarks
from hipgauge.baseline.model import Baseline
from hipgauge.gate.options import Options
from hipgauge.gate.rows import GateRow
from hipgauge.metric import Metric
from hipgauge.model import Run
from hipgauge.policy import enforce
from hipgauge.stats.constants import FITNESS_DEVIATIONS, WIDEST_FITNESS_BAND
from hipgauge.summary import health
from hipgauge.summary.complete import shortfalls
from hipgauge.summary.summaries import Summaries
from hipgauge.summary.vitals import VITALS
from hipgauge.verdict import Conclusion, Verdict, conclude, why_not_comparable


@dataclass(frozen=True, slots=True)
class Fitness:
    figures: Summaries
    baseline: Baseline
    rows: Sequence[GateRow]
    throttles: Sequence[str]
    conclusion: Conclusion
    policy_warnings: Sequence[str]


def judge_fitness(run: Run, baseline: Baseline, options: Options) -> Fitness:
    figures, throttles = Summaries(run), health.throttle_reasons(run)
    rows = [_row(name, figures, baseline, options) for name in VITALS]
    rows, policy_warnings = enforce(options.policy, rows, run, options.today, figures)
    doubts = shortfalls(run)
    if unknown := [row.name for row in rows if row.verdict is Verdict.NEW]:
        doubts.append(remarks.NO_HEALTH_TIME.format(baseline=baseline.path, name=unknown[0]))
    red = bool(throttles) or any(row.verdict is Verdict.REGRESSED for row in rows)
    conclusion = Conclusion.of(red, conclude(rows, doubts).doubts)
    return Fitness(figures, baseline, rows, throttles, conclusion, policy_warnings)


def _row(name: str, figures: Summaries, baseline: Baseline, options: Options) -> GateRow:
    entry = baseline.entries.get(name)
    seen = [one.value for one in baseline.current(name).values()] if entry and entry.is_timed else []
    if obstacle := why_not_comparable(figures.run, name, entry.revision if entry and seen else None):
        return GateRow(name=name, verdict=obstacle[0], note=obstacle[1])
    metric = Metric.named(baseline.entries[name].judged_metric)
    if not (figure := figures.of(name, metric)):
        return GateRow(name=name, verdict=Verdict.ERROR, note=remarks.RUN_LACKS.format(metric=metric.name))
    usual = median(seen)
    spread = math.expm1(FITNESS_DEVIATIONS * median(abs(math.log(value / usual)) for value in seen))
    tolerance = options.policy.settings(name).tolerated(
        usual, flag=options.tolerance, default=VITALS[name].tolerance
    )
    change, band = figure.value / usual - 1, max(tolerance, min(spread, WIDEST_FITNESS_BAND))
    is_slow = change > band and median_high(figure.costs.values()) > math.log(usual * (1 + band))
    return GateRow(
        name=name,
        verdict=Verdict.REGRESSED if is_slow else Verdict.OK,
        note=remarks.FEW_SLOW_PROCESSES if change > band and not is_slow else "",
        change=change,
        metric=metric.name,
        reference=usual,
        value=figure.value,
        raw_change=change,
        band=band,
        tolerance=tolerance,
    )
