"""What `check` says: the verdict, the worst rows with their bands, and how to reproduce them."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median_high

from hipgauge import fingerprint, units
from hipgauge.baseline.find import FOLDER, conventional_path
from hipgauge.errors import ExitCode
from hipgauge.figures.whole import shortfalls
from hipgauge.gate.judgement import Judgement
from hipgauge.gate.rows import GateRow
from hipgauge.metric import Metric
from hipgauge.model import Run
from hipgauge.render.report import (
    CHANGE_TONES,
    Block,
    Cell,
    Command,
    Interval,
    IntervalChart,
    Paragraph,
    Report,
    Table,
    Tone,
)
from hipgauge.reports.cases import doubt_cases, further_doubts, row_case
from hipgauge.reports.charts import size_charts
from hipgauge.reports.reproduce import Invocation, reproduce
from hipgauge.verdict import Verdict

TITLE = "hipgauge check"

_FIELDS = ("metric", "reference", "value", "raw_change", "band", "pooled", "control", "note")


def check_report(
    judgement: Judgement, invocation: Invocation, flags: Mapping[str, object], *, strict: bool
) -> Report:
    rows = sorted(judgement.rows, key=lambda row: (list(Verdict).index(row.verdict), -row.bands_out))
    records = [_record(row) for row in rows]
    judged = [row for row in rows if not row.control]
    baseline, conclusion = judgement.baseline, judgement.conclusion
    bands = sorted(row.band for row in judged if row.band is not None)
    sensitivity = {"median": median_high(bands), "p90": bands[len(bands) * 9 // 10]} if bands else None
    blocks: list[Block] = [
        *further_doubts(conclusion),
        *_tables(judged, passed=conclusion.exit_code is ExitCode.PASS),
        *reproduce(judgement.run, judged, invocation, flags),
        *_machine(judgement),
        Paragraph(_summary(judgement, judged, sensitivity)),
    ]
    if bands:
        first_table = next(index for index, block in enumerate(blocks) if isinstance(block, Table))
        blocks.insert(first_table + 1, _chart(judged))
        blocks += size_charts({"this run": judgement.run})
    return Report(
        title=TITLE,
        headline=_headline(judgement, judged),
        blocks=blocks,
        warnings=judgement.warnings,
        notices=fingerprint.notices(judgement.run.context),
        data={
            "verdict": conclusion.word,
            "doubts": list(conclusion.doubts),
            "baseline": {
                "path": str(baseline.path),
                "runs": baseline.runs,
                "provisional": bool(baseline.provisional),
            },
            "context_changes": {key: list(pair) for key, pair in judgement.machine.differences.items()},
            "sensitivity": sensitivity,
            "benchmarks": records,
        },
        records=records,
        cases=[
            *(row_case(row, _evidence(row), strict=strict) for row in judged),
            *doubt_cases(conclusion.doubts),
        ],
        exit_code=conclusion.exit_code,
    )


def no_baseline_report(run: Run, cause: str, searched: Path | None) -> Report:
    """A report all the same, so that a job that reads JSON or JUnit finds one."""
    device, doubts = fingerprint.device_of(run.context), [*shortfalls(run), cause]
    place = conventional_path(device, searched if searched and searched.is_dir() else FOLDER)
    command = ["hipgauge", "baseline", str(run.path), "-o", str(place) if device.known else "baseline.json"]
    block: Block = Command("Learn a baseline, best from five or more runs", command)
    advice = f"learn one with `{shlex.join(command)}`"
    if shortfalls(run):  # `baseline` would refuse this run
        block, advice = Paragraph(f"Also, {cause}."), "learn one from whole runs with `hipgauge baseline`"
    return Report(
        title=TITLE,
        headline=f"INCOMPLETE: {doubts[0]}.",
        blocks=[block],
        warnings=[*run.warnings, *shortfalls(run), f"{cause}: {advice}"],
        notices=fingerprint.notices(run.context),
        data={"verdict": "incomplete", "doubts": doubts, "benchmarks": []},
        cases=doubt_cases(doubts),
        exit_code=ExitCode.CANNOT_VOUCH,
    )


def _headline(judgement: Judgement, rows: Sequence[GateRow]) -> str:
    unknown = sum(not row.expected and row.verdict in (Verdict.NEW, Verdict.SKIPPED) for row in rows)
    judged = units.count(len(rows) - unknown, "benchmark")
    aside = f" Not in the baseline, and so not judged: {unknown} more." if unknown else ""
    if regressed := sum(row.verdict is Verdict.REGRESSED for row in rows):
        return f"REGRESSION: {regressed} of {judged} regressed.{aside}"
    if judgement.conclusion.doubts:
        return f"INCOMPLETE: {judgement.conclusion.doubts[0]}."
    return f"PASS: none of {judged} regressed.{aside}"


def _summary(judgement: Judgement, rows: Sequence[GateRow], sensitivity: dict[str, float] | None) -> str:
    counts = ", ".join(
        f"{count} {verdict}" for verdict, count in Counter(row.verdict for row in rows).items()
    )
    baseline = judgement.baseline
    basis = "provisional, " * bool(baseline.provisional) + units.count(baseline.runs, "run")
    text = f"{counts or 'Nothing'} against {baseline.path} ({basis})."
    if sensitivity:
        text += (
            f" The gate could have caught {units.percent(sensitivity['median'])} on half of the benchmarks, "
            f"and {units.percent(sensitivity['p90'])} on nine in ten."
        )
    if any(row.pooled for row in rows):
        text += " A band with * is pooled: related benchmarks moved together."
    return text


def _tables(rows: Sequence[GateRow], *, passed: bool) -> Iterator[Table]:
    def having(verdict: Verdict) -> list[GateRow]:
        return [row for row in rows if row.verdict is verdict]

    figureless = [row for row in rows if row.change is None and row.verdict is not Verdict.REGRESSED]
    lost = [row for row in figureless if row.expected or row.verdict is Verdict.ERROR]
    tables = (
        _figures("Regressed", having(Verdict.REGRESSED), 20),
        _statuses("Without a figure", lost, 15),
        _figures("Inconclusive", sorted(having(Verdict.INCONCLUSIVE), key=lambda row: not row.hidden), 5),
        _figures("Improved", having(Verdict.IMPROVED)[::-1], 5),
        _figures("Waived", [row for row in having(Verdict.WAIVED) if row.change is not None], None),
        _statuses("Not in the baseline", [row for row in figureless if row not in lost], 3),
        _figures("Within their bands, closest first", having(Verdict.OK), 5 if passed else 0),
    )
    return (table for table in tables if table.rows)


def _statuses(title: str, rows: Sequence[GateRow], brief: int) -> Table:
    cells = [[Cell(row.name), Cell(row.verdict, tone=Tone.UNSURE), Cell(row.note)] for row in rows]
    return Table(title, ("benchmark", "verdict", "why"), cells, brief)


def _figures(title: str, rows: Sequence[GateRow], brief: int | None) -> Table:
    noted = any(row.note for row in rows)
    columns = ("benchmark", "now", "raw", "adjusted", "band", *["note"] * noted)
    return Table(title, columns, [[*_cells(row), *[Cell(row.note)] * noted] for row in rows], brief)


def _cells(row: GateRow) -> list[Cell]:
    def percent(value: float | None, tone: Tone = Tone.PLAIN) -> Cell:
        return Cell("") if value is None else Cell(_change(row, value), value, tone)

    usual = row.metric in (None, "p50", "real_time")
    return [
        Cell(row.name if usual else f"{row.name} ({row.metric})"),
        Cell("") if row.value is None else Cell(Metric.named(row.metric or "").spell(row.value), row.value),
        percent(row.raw_change),
        percent(row.change, CHANGE_TONES.get(row.verdict, Tone.PLAIN)),
        Cell("") if row.band is None else Cell(units.percent(row.band) + "*" * row.pooled, row.band),
    ]


def _change(row: GateRow, change: float) -> str:
    return Metric.named(row.metric or "").spell_change(change, row.reference, row.value)


def _machine(judgement: Judgement) -> Iterator[Block]:
    machine = judgement.machine
    if machine.differences:
        rows = [[Cell(key), Cell(old), Cell(new)] for key, (old, new) in machine.differences.items()]
        yield Table("The set-up differs", ("field", "baseline", "this run"), rows)
    if machine.readings:
        rows = [
            [
                Cell(reading.name),
                Cell(units.duration(reading.value), reading.value),
                Cell(
                    units.percent(reading.change),
                    reading.change,
                    Tone.UNSURE if reading.unseen else Tone.PLAIN,
                ),
                Cell(f"{units.duration(min(reading.seen))} to {units.duration(max(reading.seen))}"),
            ]
            for reading in machine.readings.values()
        ]
        brief = None if any(reading.unseen for reading in machine.readings.values()) else 0
        yield Table("The machine's state", ("control", "now", "change", "baseline has seen"), rows, brief)


def _chart(rows: Sequence[GateRow]) -> IntervalChart:
    intervals = [
        Interval(
            row.name, row.change, 1 / (1 + row.band) - 1, row.band, CHANGE_TONES.get(row.verdict, Tone.PLAIN)
        )
        for row in rows
        if row.change is not None and row.band is not None
    ]
    return IntervalChart("Adjusted changes and their bands", intervals)


def _record(row: GateRow) -> dict[str, object]:
    fields = {"name": row.name, "verdict": row.verdict.value, "change": row.change}
    fields |= {field: getattr(row, field) for field in _FIELDS}
    return {key: round(value, 6) if isinstance(value, float) else value for key, value in fields.items()}


def _evidence(row: GateRow) -> str:
    if row.change is None or row.band is None:
        return ""
    return f"{row.metric} {_change(row, row.change)} against a band of {units.percent(row.band)}"
