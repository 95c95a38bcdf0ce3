"""Measuring again what is red and could be noise. Only a complete second measurement can clear a suspect."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from hipgauge.baseline.model import Baseline
from hipgauge.errors import HipgaugeError
from hipgauge.gate.look import look_at
from hipgauge.judge.decide import revised
from hipgauge.judge.options import Options
from hipgauge.model import Run, is_control
from hipgauge.reasons import Cause, Reason
from hipgauge.stats.constants import CONFIRMING_SHARE
from hipgauge.summary.complete import shortfalls
from hipgauge.summary.summaries import Summaries
from hipgauge.verdict import Change, Result, Verdict

_MAY_BE_NOISE = (Cause.TOO_ERRATIC, Cause.UNPROVEN)


class Suspects(NamedTuple):
    """The benchmarks to measure again, in fresh processes."""

    timed: Sequence[str]
    counted: Sequence[str]


Remeasure = Callable[[Suspects], Run]


def second_look(
    results: Sequence[Result], run: Run, baseline: Baseline, options: Options, remeasure: Remeasure
) -> tuple[list[Result], list[Reason]]:
    if not (suspects := {result.name: result for result in results if _is_suspect(result)}):
        return list(results), []
    try:
        again = remeasure(_what_to_measure(list(suspects.values()), run, options))
    except HipgaugeError as error:
        return list(results), [Reason.of(Cause.SECOND_LOOK_FAILED, detail=str(error))]
    if short := shortfalls(again):
        return list(results), [Reason.of(Cause.SECOND_LOOK_FAILED, detail=short[0])]
    second = {result.name: result for result in look_at(Summaries(again), baseline, options).results}
    settled = {name: _settled(first, second.get(name)) for name, first in suspects.items()}
    reasons = []
    if cleared := sorted(name for name, one in settled.items() if Reason(Cause.CLEARED) in one.own_reasons):
        reasons.append(
            Reason.of(Cause.SECOND_LOOK_CLEARED, some=len(cleared), all=len(suspects), name=cleared[0])
        )
    return [settled.get(result.name, result) for result in results], reasons


def _in_question(change: Change) -> bool:
    return change.is_red or bool(change.reason and change.reason.cause in _MAY_BE_NOISE)


def _is_suspect(result: Result) -> bool:
    """Even a count that has always repeated: a driver takes another path in one process of many."""
    red = [change.metric for change in result.changes if change.is_red]
    # Those come from different processes, and so have already confirmed each other.
    in_time_and_count = any(one.counted for one in red) and any(one.follows_host for one in red)
    in_question = result.verdict is Verdict.REGRESSED or any(map(_in_question, result.changes))
    return in_question and not in_time_and_count and result.verdict is not Verdict.WAIVED


def _what_to_measure(suspects: Sequence[Result], run: Run, options: Options) -> Suspects:
    """Each benchmark gets only the kind of measurement that is in question."""
    timed, counted = set(), set()
    for result in suspects:
        metrics = [change.metric for change in result.changes if _in_question(change)]
        from_either = not all(m.counted or m.follows_host or m.relative for m in metrics)
        everything = from_either or bool(options.policy.budgets)
        if run.processes and (everything or not all(metric.counted for metric in metrics)):
            timed.add(result.name)
        if run.work and (everything or any(metric.counted for metric in metrics)):
            counted.add(result.name)
    controls = filter(is_control, run.benchmarks) if timed else ()
    return Suspects(sorted({*timed, *controls}), sorted(counted))


def _settled(first: Result, second: Result | None) -> Result:
    repeats = {change.metric: change for change in second.changes} if second else {}
    outcomes = {
        one.metric: _outcome(one, repeats.get(one.metric)) for one in first.changes if _in_question(one)
    }
    causes = set(outcomes.values())
    if any(reason.is_red for reason in first.own_reasons):  # a budget
        causes.add(_outcome_of_budgets(second))
    changes = [
        repeats[one.metric] if outcomes.get(one.metric) is Cause.CLEARED else one for one in first.changes
    ]
    kept = [
        one for one in first.own_reasons if not one.is_red or _outcome_of_budgets(second) is not Cause.CLEARED
    ]
    order = (Cause.CONFIRMED, Cause.IN_DOUBT_AGAIN, Cause.NOT_MEASURED_AGAIN, Cause.CLEARED)
    return revised(replace(first, own_reasons=kept), Reason(min(causes, key=order.index)), changes=changes)


def _outcome(first: Change, second: Change | None) -> Cause:
    """It is held to the first look's limit, which no pool or noise of the second look can widen."""
    if second is None:
        return Cause.NOT_MEASURED_AGAIN
    beyond_tolerance = second.raw is None or min(second.size, second.raw) > second.tolerance
    nearly_as_bad = beyond_tolerance and second.size > CONFIRMING_SHARE * (first.limit or 0)
    if second.is_red or (nearly_as_bad and not second.excused):
        return Cause.CONFIRMED
    return Cause.IN_DOUBT_AGAIN if second.reason and second.reason.blocks else Cause.CLEARED


def _outcome_of_budgets(second: Result | None) -> Cause:
    if second and any(reason.is_red for reason in second.own_reasons):
        return Cause.CONFIRMED
    return Cause.CLEARED if second and not second.obstacle else Cause.NOT_MEASURED_AGAIN
