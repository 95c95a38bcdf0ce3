"""The tables and the chart of `check`."""

from collections.abc import Iterable, Sequence
from functools import partial

from hipgauge import units
from hipgauge.gate import GateRow
from hipgauge.gate.machine import Machine
from hipgauge.metric import TYPICAL_TIMES, Metric
from hipgauge.render.report import CHANGE_TONES, Cell, Interval, IntervalChart, Table, Tone
from hipgauge.reports.why import work_cell
from hipgauge.verdict import Verdict

_USUAL_METRICS = (None, *TYPICAL_TIMES)


def row_tables(rows: Sequence[GateRow], *, passed: bool) -> list[Table]:
    def having(verdict: Verdict) -> list[GateRow]:
        return [
            row for row in rows if row.verdict is verdict and (row.compared or verdict is Verdict.REGRESSED)
        ]

    figureless = [
        row
        for row in rows
        if row.verdict is Verdict.ERROR or not (row.compared or row.verdict is Verdict.REGRESSED)
    ]
    lost = [row for row in figureless if row.expected or row.verdict is Verdict.ERROR]
    doubtful = sorted(having(Verdict.INCONCLUSIVE), key=lambda row: not row.doubt)
    return [
        _figures("Regressed", having(Verdict.REGRESSED), 20),
        _statuses("Without a figure", lost, 15),
        _figures(
            "Inconclusive", doubtful, 5 if any(r.doubt or not any(r.vouched_by) for r in doubtful) else 0
        ),
        _figures("Improved", having(Verdict.IMPROVED)[::-1], 5),
        _figures("Waived", having(Verdict.WAIVED), None),
        _statuses(
            "Not in the baseline", [r for r in figureless if r not in lost and not r.never_measured], 3
        ),
        _figures("Within their limits, closest first", having(Verdict.OK), 5 if passed else 0),
        _statuses("Never measured here", [row for row in figureless if row.never_measured], 0),
    ]


def change(row: GateRow, size: float) -> str:
    return Metric.named(row.metric or "").spell_change(size, row.reference, row.value)


def unusual_changes(rows: Iterable[GateRow]) -> dict[str, str]:
    """The change of each row that was judged by another metric than its usual time."""
    unusual = (row for row in rows if row.metric not in _USUAL_METRICS)
    return {row.name: f"{row.metric} {change(row, row.change or 0)}" for row in unusual}


def controls_table(machine: Machine) -> Table:
    rows = [
        [
            Cell(one.name),
            Cell(units.duration(one.value), one.value),
            Cell(units.percent(one.change), one.change, Tone.UNSURE if one.unseen else Tone.PLAIN),
            Cell(f"{units.duration(min(one.seen))} to {units.duration(max(one.seen))}"),
        ]
        for one in machine.readings.values()
    ]
    brief = None if any(reading.unseen for reading in machine.readings.values()) else 0
    return Table("The machine's state", ("control", "now", "change", "baseline has seen"), rows, brief)


def band_chart(rows: Sequence[GateRow]) -> IntervalChart:
    intervals = [
        Interval.in_band(row.name, row.change, row.band, row.verdict)
        for row in rows
        if row.change is not None and row.band is not None
    ]
    return IntervalChart("Time", intervals, "Each adjusted change, and the limits within which it is noise.")


def _statuses(title: str, rows: Sequence[GateRow], brief: int) -> Table:
    cells = [[Cell(row.name), Cell(row.verdict, tone=Tone.UNSURE), Cell(row.note)] for row in rows]
    return Table(title, ("benchmark", "verdict", "why"), cells, brief)


def _figures(title: str, rows: Sequence[GateRow], brief: int | None) -> Table:
    columns = ("benchmark", "now", "raw", "adjusted", "limit", "work", "note")
    return Table(title, columns, list(map(_cells, rows)), brief)


def _cells(row: GateRow) -> list[Cell]:
    by_work_alone = row.work and row.work.verdict is row.verdict and abs(row.bands_out) <= 1
    tone = Tone.PLAIN if by_work_alone else CHANGE_TONES.get(row.verdict, Tone.PLAIN)
    return [
        Cell(row.name if row.metric in _USUAL_METRICS else f"{row.name} ({row.metric})"),
        Cell.of(row.value, Metric.named(row.metric or "").spell),
        Cell.of(row.raw_change, partial(change, row)),
        Cell.of(row.change, partial(change, row), tone),
        Cell.of(row.band, lambda band: units.percent(band) + "*" * row.pooled),
        work_cell(row),
        Cell(row.note),
    ]
