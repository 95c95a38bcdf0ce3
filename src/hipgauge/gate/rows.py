"""A verdict for each benchmark, before budgets and waivers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from hipgauge.baseline.learn import Warn
from hipgauge.baseline.model import Baseline
from hipgauge.figures.controls import NEW_KERNEL
from hipgauge.figures.figure import Figures
from hipgauge.gate.bands import BandTest, band_test, hidden_by_controls
from hipgauge.gate.machine import Machine, Reading
from hipgauge.gate.options import Options
from hipgauge.metric import Metric, as_change
from hipgauge.model import Run
from hipgauge.verdict import GROSS_SLOWDOWN, Row, Verdict, why_not_comparable

_TAIL = Metric.named("p99")


@dataclass(frozen=True, slots=True, kw_only=True)
class GateRow(Row):
    """`change` is adjusted for the machine's state, and is what `band` limits."""

    metric: str | None = None
    reference: float | None = None
    value: float | None = None
    raw_change: float | None = None
    band: float | None = None
    tolerance: float | None = None
    pooled: bool = False
    """Its band is narrower than its own, because related rows moved with it."""
    hidden: bool = False
    """Only controls that a new kernel may have moved keep it from being a regression."""
    control: bool = False
    """It describes the machine, and is not judged."""

    @property
    def bands_out(self) -> float:
        """The change, in bands."""
        if self.change is None or not self.band:
            return 0.0
        return math.log(max(1 + self.change, 1e-300)) / math.log1p(self.band)


def judge_rows(run: Run, baseline: Baseline, machine: Machine, options: Options, warn: Warn) -> list[GateRow]:
    figures, judged = Figures(run), dict[str, GateRow]()
    tests, rows = band_tests(figures, baseline, machine, options, warn)
    for test in tests:
        for row in _rows(test, hidden_by_controls(figures, baseline, test, machine, options).tolist()):
            judged[row.name] = _worse(judged[row.name], row) if row.name in judged else row
    return sorted([*rows, *judged.values()], key=lambda row: row.name)


def band_tests(
    figures: Figures, baseline: Baseline, machine: Machine, options: Options, warn: Warn
) -> tuple[list[BandTest], list[GateRow]]:
    """The tests of the benchmarks that can be compared, second metrics last, and rows for the rest."""
    run, rows = figures.run, list[GateRow]()
    first: dict[Metric, list[str]] = {}
    tails, lacking = [], []
    for name in sorted(baseline.entries.keys() | run.benchmarks.keys()):
        if run.left_out(name):
            continue
        if row := _unjudged(name, run, baseline, machine):
            rows.append(row)
            continue
        chosen = options.policy.settings(name).chosen_metric
        if chosen and not any(_has(chosen, name, figures, baseline)):
            lacking.append(f"{name} has no {chosen.name}")
            chosen = None
        metric = chosen or _usual_metric(name, run, baseline)
        if cause := _why_no_figure(metric, name, figures, baseline):
            rows.append(GateRow(name=name, verdict=Verdict.ERROR, note=cause))
            continue
        first.setdefault(metric, []).append(name)
        wants_tail = baseline.entries[name].gate_p99 or run.worst(name).gate_p99
        if wants_tail and metric != _TAIL and all(_has(_TAIL, name, figures, baseline)):
            tails.append(name)
    if lacking:
        warn(f"{len(lacking)} benchmarks lack the policy's metric, and are judged as usual: {lacking[0]}")
    planned = [*first.items(), *([(_TAIL, tails)] if tails else [])]
    return [band_test(figures, baseline, *plan, machine.adjusting, options) for plan in planned], rows


def _unjudged(name: str, run: Run, baseline: Baseline, machine: Machine) -> GateRow | None:
    expected = name in baseline.entries and bool(baseline.current(name))
    if obstacle := why_not_comparable(run, name, baseline.entries[name].revision if expected else None):
        return GateRow(name=name, verdict=obstacle[0], note=obstacle[1], expected=expected)
    if machine.is_judged(name):
        return None
    if reading := machine.readings.get(name):
        return _control_row(reading, baseline.entries[name].judged_metric)
    return GateRow(name=name, verdict=Verdict.OK, control=True)


def _control_row(reading: Reading, metric: str) -> GateRow:
    return GateRow(
        name=reading.name,
        verdict=Verdict.OK,
        change=reading.change,
        note="outside what the baseline has seen" if reading.unseen else "",
        metric=metric,
        reference=median(reading.seen),
        value=reading.value,
        raw_change=reading.change,
        control=True,
    )


def _usual_metric(name: str, run: Run, baseline: Baseline) -> Metric:
    both = run.judged_metric(name) == baseline.entries[name].judged_metric == "p50"
    return Metric.named("p50" if both else "real_time")


def _has(metric: Metric, name: str, figures: Figures, baseline: Baseline) -> tuple[bool, bool]:
    """Whether the run has a usable figure, and whether the baseline has."""
    return bool(figures.of(name, metric)), bool(baseline.current(name, metric.name))


def _why_no_figure(metric: Metric, name: str, figures: Figures, baseline: Baseline) -> str:
    in_run, in_baseline = _has(metric, name, figures, baseline)
    if not in_run:
        return f"the run has no {metric.name} for it"
    return "" if in_baseline else f"the baseline has no {metric.name} for it: learn it again"


def _rows(test: BandTest, hidden: Sequence[bool]) -> Iterator[GateRow]:
    own, widths = test.own_widths, test.widths()
    slower, faster = test.beyond(widths), test.beyond(widths, -1)
    for i, name in enumerate(test.names):
        adjusted, moved = float(test.evidence.adjusted[i]), slower[i] or faster[i]
        width = float(widths[i] if moved else own[i])
        blind = not moved and width > max(math.log1p(GROSS_SLOWDOWN), test.floors[i])
        verdict, note = Verdict.INCONCLUSIVE, ""
        if moved:
            verdict = Verdict.REGRESSED if slower[i] else Verdict.IMPROVED
        elif hidden[i]:
            note = "slower, unless the controls can be trusted under the new kernel"
        elif adjusted > width:
            note = "the controls got faster, and it did not"
        elif not blind:
            verdict = Verdict.OK
        yield GateRow(
            name=name,
            verdict=verdict,
            change=as_change(adjusted),
            note=note,
            blind=bool(blind),
            metric=test.metric.name,
            reference=float(test.references[i]),
            value=float(test.values[i]),
            raw_change=as_change(test.evidence.raw[i]),
            band=as_change(width),
            tolerance=as_change(test.floors[i]),
            pooled=bool(width < own[i] and abs(adjusted) <= own[i]),
            hidden=hidden[i] and not moved,
            doubt=NEW_KERNEL * hidden[i],
        )


def _worse(first: GateRow, tail: GateRow) -> GateRow:
    """A tail speaks for its row only when it is worse news. It is too noisy to make a row blind."""
    bad_news = tail.verdict is Verdict.REGRESSED or tail.hidden
    return tail if bad_news and first.verdict is not Verdict.REGRESSED else first
