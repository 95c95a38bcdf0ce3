"""A verdict for each benchmark, before budgets and waivers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from hipgauge.baseline.figures import is_measured
from hipgauge.baseline.fitting import fraction
from hipgauge.baseline.learn import Warn
from hipgauge.baseline.model import Baseline
from hipgauge.gate.machine import Machine, Reading
from hipgauge.gate.options import Options
from hipgauge.gate.trial import Metric, Trial, hidden_by_controls, hold_trial
from hipgauge.model import Run
from hipgauge.verdict import GROSS_SLOWDOWN, Row, Verdict, why_not_comparable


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
    trials, rows = hold_trials(run, baseline, machine, options, warn)
    judged: dict[str, GateRow] = {}
    for trial in trials:
        guarded = machine.new_kernel and machine.adjusting
        hidden = (
            hidden_by_controls(run, baseline, trial, machine.adjusting, options).tolist() if guarded else None
        )
        for row in _rows(trial, hidden or [False] * len(trial.names)):
            judged[row.name] = _worse(judged[row.name], row) if row.name in judged else row
    return sorted([*rows, *judged.values()], key=lambda row: row.name)


def hold_trials(
    run: Run, baseline: Baseline, machine: Machine, options: Options, warn: Warn
) -> tuple[list[Trial], list[GateRow]]:
    """The trials of the benchmarks that can be compared, second metrics last, and rows for the rest."""
    rows: list[GateRow] = []
    first: dict[Metric, list[str]] = {}
    tails, lacking = [], []
    for name in sorted(baseline.entries.keys() | run.benchmarks.keys()):
        if run.left_out(name):
            continue
        if row := _unjudged(name, run, baseline, machine):
            rows.append(row)
            continue
        settings = options.policy.settings(name)
        metric = Metric(settings.metric or _usual_metric(name, run, baseline), settings.higher_is_better)
        if settings.metric and not any(_has(metric.name, name, run, baseline)):
            lacking.append(f"{name} has no {metric.name}")
            metric = Metric(_usual_metric(name, run, baseline))
        if cause := _why_no_figure(metric.name, name, run, baseline):
            rows.append(GateRow(name=name, verdict=Verdict.ERROR, note=cause))
            continue
        first.setdefault(metric, []).append(name)
        wants_tail = baseline.entries[name].gate_p99 or run.worst(name).gate_p99
        if wants_tail and metric.name != "p99" and all(_has("p99", name, run, baseline)):
            tails.append(name)
    if lacking:
        warn(f"{len(lacking)} benchmarks lack the policy's metric, and are judged as usual: {lacking[0]}")
    planned = [*first.items(), *([(Metric("p99"), tails)] if tails else [])]
    return [
        hold_trial(run, baseline, metric, names, machine.adjusting, options) for metric, names in planned
    ], rows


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


def _usual_metric(name: str, run: Run, baseline: Baseline) -> str:
    return "p50" if run.judged_metric(name) == baseline.entries[name].judged_metric == "p50" else "real_time"


def _has(metric: str, name: str, run: Run, baseline: Baseline) -> tuple[bool, bool]:
    """Whether the run has a usable figure, and whether the baseline has."""
    values = (value for process in run.repetitions(name, metric) for value in process)
    in_run = is_measured(run, name) and any(0 <= value < math.inf for value in values)
    return in_run, bool(baseline.current(name, metric))


def _why_no_figure(metric: str, name: str, run: Run, baseline: Baseline) -> str:
    in_run, in_baseline = _has(metric, name, run, baseline)
    if not in_run:
        return f"the run has no {metric} for it"
    return "" if in_baseline else f"the baseline has no {metric} for it: learn it again"


def _rows(trial: Trial, hidden: Sequence[bool]) -> Iterator[GateRow]:
    own, widths = trial.own_widths, trial.widths()
    slower, faster = trial.beyond(widths), trial.beyond(widths, -1)
    for i, name in enumerate(trial.names):
        adjusted, moved = float(trial.evidence.adjusted[i]), slower[i] or faster[i]
        width = float(widths[i] if moved else own[i])
        blind = not moved and width > max(math.log1p(GROSS_SLOWDOWN), trial.floors[i])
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
            change=fraction(adjusted),
            note=note,
            blind=bool(blind),
            metric=trial.metric.name,
            reference=float(trial.references[i]),
            value=float(trial.values[i]),
            raw_change=fraction(trial.evidence.raw[i]),
            band=fraction(width),
            tolerance=fraction(trial.floors[i]),
            pooled=bool(width < own[i] and abs(adjusted) <= own[i]),
            hidden=hidden[i] and not moved,
        )


def _worse(first: GateRow, tail: GateRow) -> GateRow:
    """A tail speaks for its row only when it is worse news. It is too noisy to make a row blind."""
    bad_news = tail.verdict is Verdict.REGRESSED or tail.hidden
    return tail if bad_news and first.verdict is not Verdict.REGRESSED else first
