"""A verdict for each benchmark, before budgets and waivers."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

from hipgauge import remarks
from hipgauge.baseline.model import Baseline
from hipgauge.baseline.work import counted_runs
from hipgauge.gate.bands import BandTest, band_test, slower_without
from hipgauge.gate.machine import ControlReading, Machine, inspect
from hipgauge.gate.options import Options
from hipgauge.gate.work import work_changes
from hipgauge.metric import TAIL, Metric, as_change
from hipgauge.model import is_control
from hipgauge.stats.levels import clip_lone_outliers
from hipgauge.summary.summaries import Summaries, usual_metric
from hipgauge.summary.weighing import despite_controls, despite_scatter, with_work
from hipgauge.verdict import GROSS_SLOWDOWN, Row, Verdict, why_not_comparable


@dataclass(frozen=True, slots=True, kw_only=True)
class GateRow(Row):
    """`change` is adjusted for the machine's state, and is what `band` limits."""

    metric: str | None = None
    reference: float | None = None
    value: float | None = None
    raw_change: float | None = None
    band: float | None = None
    reach: float | None = None
    """The slowdown that would have shown: the band, and what a faster host may have hidden."""
    tolerance: float | None = None
    pooled: bool = False
    """Its band is narrower than its own, because related rows moved with it."""
    hidden: bool = False
    """Only controls that may not be believed keep it from being a regression."""
    control: bool = False
    """It describes the machine, and is not judged."""

    @property
    def bands_out(self) -> float:
        """The change, in bands."""
        if self.change is None or not self.band:
            return 0.0
        return math.log(max(1 + self.change, 1e-300)) / math.log1p(self.band)


@dataclass(frozen=True, slots=True)
class Look:
    """One measurement, set against the baseline."""

    machine: Machine
    tests: Sequence[BandTest]
    rows: Sequence[GateRow]
    lacking: Mapping[str, str]
    """The benchmarks that lack the metric which the policy chose for them, each with that metric."""


def look_at(figures: Summaries, baseline: Baseline, options: Options) -> Look:
    machine = inspect(figures, baseline, adjust=options.controls)
    tests, rows, lacking = _band_tests(figures, baseline, machine, options)
    judged, slower = dict[str, GateRow](), set[str]()
    for test in tests:
        for row in _rows(test, figures):
            judged[row.name] = _worse(judged[row.name], row) if row.name in judged else row
        if machine.distrust:
            slower |= slower_without(machine.distrust.controls, test, figures, baseline, machine, options)
    timed = list(judged.values())
    if machine.distrust:
        held = despite_controls(timed, slower, machine.distrust)
        timed = [replace(row, hidden=row is not before) for row, before in zip(held, timed, strict=True)]
    rows = sorted([*rows, *timed], key=lambda row: row.name)
    work = work_changes((row.name for row in rows), figures, baseline, options)
    return Look(machine, tests, [with_work(row, work.get(row.name)) for row in rows], lacking)


def _band_tests(
    figures: Summaries, baseline: Baseline, machine: Machine, options: Options
) -> tuple[list[BandTest], list[GateRow], dict[str, str]]:
    """The tests of the benchmarks that can be compared, second metrics last, and rows for the rest."""
    run, rows = figures.run, list[GateRow]()
    first: dict[Metric, list[str]] = {}
    tails, lacking = [], {}
    for name in sorted({*baseline.entries, *run.names}):
        if run.left_out(name) or (is_control(name) and not (run.processes and baseline.is_timed)):
            continue
        if row := _unjudged(name, figures, baseline, machine):
            rows.append(row)
            continue
        chosen = options.policy.settings(name).chosen_metric
        if chosen and not any(_has(chosen, name, figures, baseline)):
            lacking[name] = chosen.name
            chosen = None
        metric = chosen or usual_metric(name, run, reference=baseline.entries[name].judged_metric)
        if cause := _why_no_figure(metric, name, figures, baseline):
            rows.append(GateRow(name=name, verdict=Verdict.ERROR, note=cause))
            continue
        first.setdefault(metric, []).append(name)
        wants_tail = baseline.entries[name].gate_p99 or run.worst(name).gate_p99
        if wants_tail and metric != TAIL and all(_has(TAIL, name, figures, baseline)):
            tails.append(name)
    planned = [*first.items(), *([(TAIL, tails)] if tails else [])]
    tests = [band_test(figures, baseline, *plan, machine.adjusting, options) for plan in planned]
    return tests, rows, lacking


def _unjudged(name: str, figures: Summaries, baseline: Baseline, machine: Machine) -> GateRow | None:
    """The row of a benchmark whose time cannot be set against a band."""
    run, entry = figures.run, baseline.entries.get(name)
    timed = bool(run.processes and entry and entry.is_timed and baseline.current(name))
    expected = timed or bool(run.work and counted_runs(baseline, name))
    if obstacle := why_not_comparable(run, name, entry.revision if entry and expected else None):
        verdict, note = obstacle
        if verdict in (Verdict.NEW, Verdict.MISSING) and entry and not (expected or run.processes):
            reason = figures.why_not_counted(name) or remarks.NO_BASELINE
            verdict, note = Verdict.SKIPPED, remarks.NOT_COUNTED.format(reason=reason)
        return GateRow(name=name, verdict=verdict, note=note, expected=expected)
    if not timed:
        return GateRow(name=name, verdict=Verdict.NEW, note=remarks.NO_TIME, expected=False)
    if machine.is_judged(name):
        return None
    if reading := machine.readings.get(name):
        return _control_row(reading, baseline.entries[name].judged_metric)
    return GateRow(name=name, verdict=Verdict.OK, control=True)


def _control_row(reading: ControlReading, metric: str) -> GateRow:
    return GateRow(
        name=reading.name,
        verdict=Verdict.OK,
        change=reading.change,
        note=remarks.UNSEEN_CONTROL if reading.unseen else "",
        metric=metric,
        reference=median(reading.seen),
        value=reading.value,
        raw_change=reading.change,
        control=True,
    )


def _has(metric: Metric, name: str, figures: Summaries, baseline: Baseline) -> tuple[bool, bool]:
    """Whether the run has a usable figure, and whether the baseline has."""
    return bool(figures.of(name, metric)), bool(baseline.current(name, metric.name))


def _why_no_figure(metric: Metric, name: str, figures: Summaries, baseline: Baseline) -> str:
    in_run, in_baseline = _has(metric, name, figures, baseline)
    if not in_run:
        return remarks.RUN_LACKS.format(metric=metric.name)
    return "" if in_baseline else remarks.BASELINE_LACKS.format(metric=metric.name)


def _rows(test: BandTest, figures: Summaries) -> Iterator[GateRow]:
    own, widths, gross = test.own_widths, test.widths(), math.log1p(GROSS_SLOWDOWN)
    slower, faster = test.beyond(widths), test.beyond(widths, -1)
    for i, name in enumerate(test.names):
        adjusted, gain = float(test.evidence.adjusted[i]), float(test.evidence.unseen_gain[i])
        moved = slower[i] or faster[i]
        width = float(widths[i] if moved else own[i])
        # A row cannot have gained more from a faster host than the controls did.
        blind = not moved and max(width, adjusted + gain if gain else 0) > max(gross, test.floors[i])
        figure = figures.of(name, test.metric)
        excesses = test.excesses(i, figure) if figure else []
        verdict, note, doubt = Verdict.INCONCLUSIVE, "", ""
        if moved:
            verdict = Verdict.REGRESSED if slower[i] else Verdict.IMPROVED
        elif adjusted > width:  # the controls alone make nothing red, but a fast host must not hide it
            note, doubt = remarks.LEFT_BEHIND, remarks.ONLY_ADJUSTED
        elif fmean(clip_lone_outliers(excesses)) > 0 and sum(excess > 0 for excess in excesses) > 1:
            note = remarks.TOO_ERRATIC
        elif not blind:
            verdict = Verdict.OK
        row = GateRow(
            name=name,
            verdict=verdict,
            change=as_change(adjusted),
            note=note,
            blind=bool(blind),
            doubt=doubt,
            metric=test.metric.name,
            reference=float(test.references[i]),
            value=float(test.values[i]),
            raw_change=as_change(test.evidence.raw[i]),
            band=as_change(width),
            reach=as_change(width + gain),
            tolerance=as_change(test.floors[i]),
            pooled=bool(width < own[i] and abs(adjusted) <= own[i]),
        )
        yield despite_scatter(row, excesses)


def _worse(first: GateRow, tail: GateRow) -> GateRow:
    """A tail speaks for its row only when it is worse news. It is too noisy to make a row blind."""
    return tail if tail.verdict is Verdict.REGRESSED is not first.verdict else first
