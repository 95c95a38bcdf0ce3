"""Budgets and waivers, applied to rows that have been judged."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import TypeVar

from hipgauge import remarks
from hipgauge.metric import Metric
from hipgauge.model import Run, is_host_control
from hipgauge.policy.rules import Budget, Policy, Waiver, matches
from hipgauge.summary.summaries import Summaries, is_measured, usual_metric
from hipgauge.verdict import Row, Verdict

R = TypeVar("R", bound=Row)


def enforce(
    policy: Policy, rows: Sequence[R], run: Run, today: date | None = None, figures: Summaries | None = None
) -> tuple[list[R], list[str]]:
    """The rows after budgets and then waivers, and warnings about the policy. `run` is the newer side."""
    today = today or date.today()
    warnings = [one.expiry_warning for one in policy.waivers if one.expires < today and one.fits(run.context)]
    warnings += _idle_patterns(policy, rows, run)
    figures = figures or Summaries(run)
    budgets = [one for one in policy.budgets if run.processes or _limits_work(one)]
    warnings += [
        remarks.BUDGET_NOT_CHECKED.format(pattern=one.pattern)
        for one in policy.budgets
        if one not in budgets and any(matches(one.pattern, row.name) for row in rows)
    ]
    held = (_hold_to_budgets(row, budgets, figures) for row in rows)
    return [waived(row, policy.waiver(row.name, run.context, today)) for row in held], warnings


def _idle_patterns(policy: Policy, rows: Sequence[Row], run: Run) -> Iterator[str]:
    names = {row.name for row in rows}.union(
        run.names, *(p.left_out for part in run.parts for p in part.processes)
    )
    entries = [entry.pattern for kind in (policy.rules, policy.budgets, policy.waivers) for entry in kind]
    for pattern in dict.fromkeys(entries):
        if not any(matches(pattern, name) for name in names):
            yield remarks.IDLE_PATTERN.format(pattern=pattern)


def _limits_work(budget: Budget) -> bool:
    return bool(budget.metric and Metric.named(budget.metric).is_work)


def _hold_to_budgets(row: R, budgets: Sequence[Budget], figures: Summaries) -> R:
    if is_host_control(row.name) or not is_measured(figures.run, row.name):
        return row
    for budget in (budget for budget in budgets if matches(budget.pattern, row.name)):
        metric = Metric.named(budget.metric) if budget.metric else usual_metric(row.name, figures.run)
        if (figure := figures.of(row.name, metric)) is None:
            if row.verdict is not Verdict.REGRESSED:
                note = remarks.NOTHING_TO_BUDGET.format(metric=metric.name)
                row = replace(row, verdict=Verdict.ERROR, note=note)
        elif breach := _breach(budget, figure.value, metric):
            return replace(row, verdict=Verdict.REGRESSED, note=breach)
    return row


def _breach(budget: Budget, figure: float, metric: Metric) -> str:
    name, spelled = metric.name, metric.spell(figure)
    if budget.at_most is not None and figure > budget.at_most:
        return remarks.OVER_BUDGET.format(metric=name, figure=spelled, limit=metric.spell(budget.at_most))
    if budget.at_least is not None and figure < budget.at_least:
        return remarks.UNDER_BUDGET.format(metric=name, figure=spelled, limit=metric.spell(budget.at_least))
    return ""


def waived(row: R, waiver: Waiver | None) -> R:
    if waiver is None:
        return row
    note = remarks.WAIVED.format(verdict=row.verdict, waiver=waiver)
    return replace(row, verdict=Verdict.WAIVED, note=note)
