"""The whole verdict on a run, with a second measurement of its suspects where one can be had."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from hipgauge import fingerprint, units
from hipgauge.baseline.learn import Warn
from hipgauge.baseline.model import Baseline
from hipgauge.baseline.work import counting_contexts
from hipgauge.errors import HipgaugeError
from hipgauge.figures import health
from hipgauge.figures.whole import changed_settings, shortfalls
from hipgauge.figures.work import work_warnings
from hipgauge.gate.machine import Machine, inspect
from hipgauge.gate.options import Options
from hipgauge.gate.rows import GateRow, judge_rows
from hipgauge.model import Run, is_control
from hipgauge.policy import enforce
from hipgauge.verdict import Conclusion, Verdict, conclude

Remeasure = Callable[[Sequence[str]], Run]
"""Measures exactly these benchmarks, in fresh processes."""

_CONFIRMING_SHARE = 2 / 3
"""Of its band. A second look at a few rows needs less proof than a search among hundreds."""


@dataclass(frozen=True, slots=True)
class Judgement:
    run: Run
    baseline: Baseline
    machine: Machine
    rows: Sequence[GateRow]
    conclusion: Conclusion
    warnings: Sequence[str]


def judge(run: Run, baseline: Baseline, options: Options, remeasure: Remeasure | None = None) -> Judgement:
    machine = inspect(run, baseline, adjust=options.controls)
    warnings = [*run.warnings, *health.warnings(run), *_about_the_baseline(run, baseline, machine)]
    rows = judge_rows(run, baseline, machine, options, warnings.append)
    rows, policy_warnings = enforce(options.policy, rows, run, options.today)
    if remeasure and any(row.verdict is Verdict.REGRESSED for row in rows):
        rows = _second_look(rows, run, baseline, options, remeasure, warnings.append)

    judged = [row for row in rows if not row.control]
    conclusion = conclude(
        judged, shortfalls(run), strict=options.strict, blind_share=options.policy.blind_share
    )
    return Judgement(run, baseline, machine, rows, conclusion, warnings + policy_warnings)


def _about_the_baseline(run: Run, baseline: Baseline, machine: Machine) -> list[str]:
    found = [baseline.provisional] if baseline.provisional else []
    if unseen := [reading for reading in machine.readings.values() if reading.unseen]:
        listed = ", ".join(f"{reading.name} {units.percent(reading.change)}" for reading in unseen)
        widened = ", so small changes in time can hide" if machine.adjusting else ""
        found.append(f"the machine differs from those that the baseline has seen ({listed}){widened}")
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
        warn(f"the suspects could not be measured again: {error}")
        return list(rows)
    if short := shortfalls(again):
        warn(f"the second measurement is not whole, so the first stands: {short[0]}")
        return list(rows)
    machine = inspect(again, baseline, adjust=options.controls)
    judged = judge_rows(again, baseline, machine, options, lambda _: None)  # the first look has warned
    repeated = [row for row in judged if row.name in suspects]
    second = {row.name: row for row in enforce(options.policy, repeated, again, options.today)[0]}
    settled = [_settle(row, second[row.name]) if row.name in second else row for row in rows]
    if cleared := sorted(suspects - {row.name for row in settled if row.verdict is Verdict.REGRESSED}):
        warn(
            f"{len(cleared)} of {len(suspects)} suspects, such as {cleared[0]}, were not slower when "
            "measured again; if that recurs, they may be slow only after other benchmarks have run"
        )
    return settled


def _settle(first: GateRow, second: GateRow) -> GateRow:
    if second.verdict is Verdict.NEW and not first.compared:  # it was over a budget, and no longer is
        return second
    if (
        second.verdict is Verdict.REGRESSED
        or _nearly_as_slow(first, second)
        or _nearly_as_much_work(first, second)
    ):
        return _noted(first, "confirmed")
    if not second.compared or second.doubt:
        return _noted(first, "no second figure")
    return _noted(second, "cleared when measured again")


def _nearly_as_much_work(first: GateRow, second: GateRow) -> bool:
    if not first.work or first.work.verdict is not Verdict.REGRESSED or second.verdict is Verdict.IMPROVED:
        return False
    return not second.work or (second.work.change or 0) > _CONFIRMING_SHARE * (first.work.band or 0)


def _nearly_as_slow(first: GateRow, second: GateRow) -> bool:
    """Held to the first look's band, which no pool or noise of the second look can widen."""
    if first.bands_out <= 1 or first.metric != second.metric:
        return False
    beyond_tolerance = min(second.change or 0, second.raw_change or 0) > (second.tolerance or 0)
    return beyond_tolerance and replace(second, band=first.band).bands_out > _CONFIRMING_SHARE


def _noted(row: GateRow, remark: str) -> GateRow:
    return replace(row, note="; ".join(filter(None, (row.note, remark))))
