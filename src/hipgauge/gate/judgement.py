"""The whole verdict on a run, with a second measurement of its suspects where one can be had."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from hipgauge import fingerprint, remarks
from hipgauge.baseline.learn import Warn
from hipgauge.baseline.model import Baseline
from hipgauge.baseline.work import counting_contexts
from hipgauge.errors import HipgaugeError
from hipgauge.gate.machine import Machine
from hipgauge.gate.options import Options
from hipgauge.gate.rows import GateRow, look_at
from hipgauge.model import Run, is_control
from hipgauge.policy import enforce
from hipgauge.stats.constants import CONFIRMING_SHARE
from hipgauge.summary import health
from hipgauge.summary.complete import changed_settings, shortfalls
from hipgauge.summary.summaries import Summaries
from hipgauge.summary.work import work_warnings
from hipgauge.verdict import Conclusion, Verdict, conclude

Remeasure = Callable[[Sequence[str]], Run]
"""Measures exactly these benchmarks, in fresh processes."""


@dataclass(frozen=True, slots=True)
class Judgement:
    run: Run
    baseline: Baseline
    machine: Machine
    rows: Sequence[GateRow]
    conclusion: Conclusion
    warnings: Sequence[str]
    figures: Summaries | None = field(default=None, compare=False, repr=False)
    """The run's, so that a report need not work them out again."""


def judge(run: Run, baseline: Baseline, options: Options, remeasure: Remeasure | None = None) -> Judgement:
    # An older executable cannot say that it left out a benchmark of which it has never heard.
    added = baseline.added_after(run.context).difference(run.names)
    unknown = sorted(name for name in added if not run.left_out(name))
    figures = Summaries(run.only(run.names, unknown) if unknown else run)
    look = look_at(figures, baseline, options)
    warnings = [*run.warnings, *health.warnings(run), *_about_the_baseline(run, baseline, look.machine)]
    if unknown:
        warnings.append(remarks.older_executable(run.context["hipgauge_version"], unknown))
    warnings += remarks.judged_as_usual(look.lacking)
    rows, policy_warnings = enforce(options.policy, look.rows, figures.run, options.today, figures)
    if remeasure and any(row.verdict is Verdict.REGRESSED for row in rows):
        rows = _second_look(rows, run, baseline, options, remeasure, warnings.append)

    judged = [row for row in rows if not row.control]
    conclusion = conclude(
        judged, shortfalls(run), strict=options.strict, blind_share=options.policy.blind_share
    )
    return Judgement(run, baseline, look.machine, rows, conclusion, warnings + policy_warnings, figures)


def _about_the_baseline(run: Run, baseline: Baseline, machine: Machine) -> list[str]:
    found = [baseline.provisional] if baseline.provisional else []
    if unseen := {name: reading.change for name, reading in machine.readings.items() if reading.unseen}:
        found.append(remarks.unseen_machine(unseen, adjusted=bool(machine.adjusting)))
    found += work_warnings(counting_contexts(baseline), run)
    found += changed_settings(baseline.settings, run)
    return found + fingerprint.library_warnings(baseline.sources[-1].context, run.context, run.names)


def _second_look(
    rows: Sequence[GateRow], run: Run, baseline: Baseline, options: Options, remeasure: Remeasure, warn: Warn
) -> list[GateRow]:
    """Only a whole second measurement can clear a suspect. Without one, the first stands."""
    suspects = {row.name for row in rows if row.verdict is Verdict.REGRESSED}
    try:
        again = remeasure(sorted(suspects.union(filter(is_control, run.benchmarks))))
    except HipgaugeError as error:
        warn(remarks.SECOND_LOOK_FAILED.format(error=error))
        return list(rows)
    if short := shortfalls(again):
        warn(remarks.SECOND_LOOK_NOT_WHOLE.format(shortfall=short[0]))
        return list(rows)
    look = look_at(figures := Summaries(again), baseline, options)
    repeated = [row for row in look.rows if row.name in suspects]
    second = {row.name: row for row in enforce(options.policy, repeated, again, options.today, figures)[0]}
    settled = [_settle(row, second[row.name]) if row.name in second else row for row in rows]
    if cleared := sorted(suspects - {row.name for row in settled if row.verdict is Verdict.REGRESSED}):
        warn(remarks.SECOND_LOOK_CLEARED.format(some=len(cleared), all=len(suspects), name=cleared[0]))
    return settled


def _settle(first: GateRow, second: GateRow) -> GateRow:
    if second.verdict is Verdict.NEW and not first.compared:  # it was over a budget, and no longer is
        return second
    if (
        second.verdict is Verdict.REGRESSED
        or _nearly_as_slow(first, second)
        or _nearly_as_much_work(first, second)
    ):
        return _noted(first, remarks.CONFIRMED)
    if not second.compared or second.obstacle():
        return _noted(first, remarks.SECOND_IN_DOUBT if second.compared else remarks.NO_SECOND_FIGURE)
    return _noted(second, remarks.CLEARED)


def _nearly_as_much_work(first: GateRow, second: GateRow) -> bool:
    if not first.work or first.work.verdict is not Verdict.REGRESSED or second.verdict is Verdict.IMPROVED:
        return False
    return not second.work or (second.work.change or 0) > CONFIRMING_SHARE * (first.work.band or 0)


def _nearly_as_slow(first: GateRow, second: GateRow) -> bool:
    """Held to the first look's band, which no pool or noise of the second look can widen."""
    if first.bands_out <= 1 or first.metric != second.metric:
        return False
    beyond_tolerance = min(second.change or 0, second.raw_change or 0) > (second.tolerance or 0)
    return beyond_tolerance and replace(second, band=first.band).bands_out > CONFIRMING_SHARE


def _noted(row: GateRow, remark: str) -> GateRow:
    return replace(row, note="; ".join(filter(None, (row.note, remark))))
