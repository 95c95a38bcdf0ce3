"""A policy's budgets and waivers, applied to benchmarks that have been judged."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from hipgauge.fingerprint import Context
from hipgauge.judge.decide import revised
from hipgauge.judge.options import Options
from hipgauge.metric import Metric
from hipgauge.model import is_host_control
from hipgauge.policy.rules import Budget, matches
from hipgauge.reasons import Cause, Reason
from hipgauge.summary.summaries import Summaries, is_measured
from hipgauge.verdict import Result, Verdict


def within_budgets(result: Result, summaries: Summaries, options: Options) -> Result:
    reasons = breaches(result.name, summaries, options)
    return revised(replace(result, control=False), *reasons) if reasons else result


def breaches(name: str, summaries: Summaries, options: Options) -> list[Reason]:
    """A budget may cover benchmarks that the platform skips, but not only such."""
    run = summaries.run
    if is_host_control(name) or name not in run.names:
        return []
    budgets = [budget for budget in options.policy.budgets if matches(budget.pattern, name)]
    if not is_measured(run, name):
        measured = [other for other in (run.names if budgets else ()) if is_measured(run, other)]
        budgets = [one for one in budgets if not any(matches(one.pattern, other) for other in measured)]
    return [reason for budget in budgets if (reason := _breach(budget, name, summaries))]


def _breach(budget: Budget, name: str, summaries: Summaries) -> Reason | None:
    metric = Metric.named(budget.metric) if budget.metric else summaries.time_metric(name)
    if (value := summaries.absolute(name, metric)) is None:
        return Reason.of(Cause.NOTHING_TO_BUDGET, metric=metric.name)
    spell = metric._replace(relative=False).spell
    if budget.at_most is not None and value > budget.at_most:
        return Reason.of(
            Cause.OVER_BUDGET, metric=metric.name, value=spell(value), limit=spell(budget.at_most)
        )
    if budget.at_least is not None and value < budget.at_least:
        return Reason.of(
            Cause.UNDER_BUDGET, metric=metric.name, value=spell(value), limit=spell(budget.at_least)
        )
    return None


def waived(result: Result, context: Context, options: Options) -> Result:
    if not (waiver := options.waiver(result.name, context)):
        return result
    reason = Reason.of(Cause.WAIVED, verdict=result.verdict, waiver=waiver)
    return replace(result, verdict=Verdict.WAIVED, own_reasons=[*result.own_reasons, reason])


def expired_waivers(context: Context, options: Options) -> Iterator[Reason]:
    for waiver in options.policy.waivers:
        if waiver.expires < options.today and waiver.fits(context):
            yield Reason.of(Cause.EXPIRED, waiver=waiver)


def idle_budgets(names: Collection[str], options: Options) -> Iterator[Reason]:
    """A budget that limits nothing is no pass."""
    for pattern in dict.fromkeys(budget.pattern for budget in options.policy.budgets):
        if not any(matches(pattern, name) for name in names if not is_host_control(name)):
            yield Reason.of(Cause.IDLE_BUDGET, pattern=pattern)


def idle_patterns(names: Collection[str], options: Options) -> Iterator[Reason]:
    """`names` includes the benchmarks that the run left out."""
    yield from idle_budgets(names, options)
    policy = options.policy
    for pattern in dict.fromkeys(entry.pattern for kind in (policy.rules, policy.waivers) for entry in kind):
        if not any(matches(pattern, name) for name in names):
            yield Reason.of(Cause.IDLE_PATTERN, pattern=pattern)
