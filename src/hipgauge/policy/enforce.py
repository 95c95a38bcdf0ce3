"""Budgets and waivers, applied to rows that have been judged."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from statistics import median
from typing import TypeVar

from hipgauge import units
from hipgauge.model import Run, Status, is_host_control
from hipgauge.policy.rules import Budget, Policy, Waiver, matches
from hipgauge.verdict import Row, Verdict

R = TypeVar("R", bound=Row)


def enforce(
    policy: Policy, rows: Sequence[R], run: Run, today: date | None = None
) -> tuple[list[R], list[str]]:
    """The rows after budgets and then waivers, and warnings about the policy. `run` is the newer side."""
    today = today or date.today()
    warnings = [one.expiry_warning for one in policy.waivers if one.expires < today and one.fits(run.context)]
    warnings += _idle_patterns(policy, rows, run)
    held = (_hold_to_budgets(row, policy.budgets, run) for row in rows)
    return [_waive(row, policy.waiver(row.name, run.context, today)) for row in held], warnings


def _idle_patterns(policy: Policy, rows: Sequence[Row], run: Run) -> Iterator[str]:
    names = {row.name for row in rows}.union(run.benchmarks, *(p.left_out for p in run.processes))
    entries = [entry.pattern for kind in (policy.rules, policy.budgets, policy.waivers) for entry in kind]
    for pattern in dict.fromkeys(entries):
        if not any(matches(pattern, name) for name in names):
            yield f"the policy's pattern {pattern} matches no benchmark"


def _hold_to_budgets(row: R, budgets: Sequence[Budget], run: Run) -> R:
    if (
        is_host_control(row.name)
        or row.name not in run.benchmarks
        or run.worst(row.name).status is not Status.OK
    ):
        return row
    for budget in budgets:
        if not matches(budget.pattern, row.name):
            continue
        metric = budget.metric or run.judged_metric(row.name)
        if not (processes := run.repetitions(row.name, metric)):
            if row.verdict is not Verdict.REGRESSED:
                row = replace(row, verdict=Verdict.ERROR, note=f"it has no {metric} to hold to its budget")
        elif breach := _breach(budget, median(map(median, processes)), metric):
            return replace(row, verdict=Verdict.REGRESSED, note=breach)
    return row


def _breach(budget: Budget, figure: float, metric: str) -> str:
    measured = f"{metric} {units.figure(figure, metric)}"
    if budget.at_most is not None and figure > budget.at_most:
        return f"{measured} is over its budget of {units.figure(budget.at_most, metric)}"
    if budget.at_least is not None and figure < budget.at_least:
        return f"{measured} is under its budget of {units.figure(budget.at_least, metric)}"
    return ""


def _waive(row: R, waiver: Waiver | None) -> R:
    if waiver is None:
        return row
    note = f"{row.verdict}, waived until {waiver.expires}: {waiver.reason}"
    return replace(row, verdict=Verdict.WAIVED, note=note)
