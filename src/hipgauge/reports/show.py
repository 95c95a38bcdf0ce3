"""The report on one run by itself."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import stdev

from hipgauge import fingerprint, units
from hipgauge.errors import ExitCode
from hipgauge.metric import INSTRUCTIONS, MEAN, Metric
from hipgauge.model import Run, Status
from hipgauge.read.run import natural_order
from hipgauge.render.report import Block, Cell, Origin, Paragraph, Report, Table, Tone
from hipgauge.reports.charts import size_charts
from hipgauge.reports.samples import labels_of, run_samples
from hipgauge.reports.symptoms import symptom_findings, symptoms
from hipgauge.summary import health
from hipgauge.summary.cliffs import Cliff, find_cliffs
from hipgauge.summary.complete import faults, shortfalls
from hipgauge.summary.summaries import Summaries

_BRIEF_CLIFFS = 10
_SUMMARY_FIELDS = ("date", "host_name", "driver_version", "runtime_version", "kernel_driver_version")


@dataclass(frozen=True, slots=True)
class Shown:
    """One benchmark."""

    name: str
    status: Status
    message: str = ""
    metric: str | None = None
    time_ns: float | None = None
    mean_ns: float | None = None
    p99_ns: float | None = None
    bytes_per_second: float | None = None
    spread: float | None = None
    processes: int = 0


def overview(run: Run) -> Report:
    summaries = Summaries(run)
    rows = [_shown(summaries, name) for name in sorted(run.names, key=natural_order)]
    cliffs = find_cliffs(summaries)
    records = [asdict(row) for row in rows]
    complete, found = not faults(run), symptoms(summaries)
    blocks: list[Block] = [
        Paragraph("; ".join(f"{key} {run.context[key]}" for key in _SUMMARY_FIELDS if key in run.context)),
        *symptom_findings(found),
        _unmeasured_table(rows),
        _cliff_table(cliffs),
        *_time_blocks(run, rows),
        _work_table(summaries, rows),
        *size_charts({run.path.name or str(run.path): summaries}),
        Table("Context", ("field", "value"), [(Cell(k), Cell(v)) for k, v in run.context.items()], brief=0),
    ]
    return Report(
        title=f"hipgauge show {run.path}",
        headline=_headline(run, rows),
        notices=fingerprint.notices(run.context),
        blocks=blocks,
        warnings=[*shortfalls(run), *run.warnings, *health.warnings(run)],
        data={
            "run": str(run.path),
            "complete": complete,
            "processes": len(run.processes),
            "context": run.context,
            "benchmarks": [record | _work(summaries, row) for record, row in zip(records, rows, strict=True)],
            "symptoms": [{"name": one.name, "metric": one.metric.name, "text": one.text} for one in found],
            "cliffs": [_cliff_record(cliff) for cliff in cliffs],
        },
        records=[record | _totals(summaries, row) for record, row in zip(records, rows, strict=True)],
        origins=[Origin.of(run.path, run.context)],
        samples=list(run_samples(summaries)),
        labels=labels_of(run.context),
        call_trees=[summaries.trees],
        exit_code=ExitCode.PASS if complete else ExitCode.CANNOT_VOUCH,
    )


def _shown(summaries: Summaries, name: str) -> Shown:
    run, worst = summaries.run, summaries.run.worst(name)
    if (time := summaries.time(name)) is None:
        return Shown(name, worst.status, "" if worst.status is Status.OK else worst.message)

    def value(metric: str) -> float | None:
        return summary.value if (summary := summaries.of(name, Metric.named(metric))) else None

    metric = summaries.time_metric(name).name
    logs = list(
        time.costs.values() if len(run.processes) > 1 else map(math.log, *run.repetitions(name, metric))
    )
    return Shown(
        name,
        Status.OK,
        metric=metric,
        time_ns=time.value,
        mean_ns=summaries.absolute(name, MEAN)
        if summaries.coverage.is_ours and summaries.of(name, MEAN)
        else value("real_time"),
        p99_ns=value("p99"),
        bytes_per_second=value("bytes_per_second"),
        spread=stdev(logs) if len(logs) > 1 else None,
        processes=len(time.costs),
    )


def _headline(run: Run, rows: Sequence[Shown]) -> str:
    device, counts = fingerprint.device_of(run.context), Counter(row.status for row in rows)
    processes = [
        units.count(len(p.processes), "process" if p is run else "counting process") for p in run.parts
    ]
    text = f"{units.count(len(rows), 'benchmark')} in {' and '.join(processes) or 'no process'}"
    text += f" on {device}" if device.known else ""
    problems = [
        f"{counts[status]} {word}"
        for status, word in ((Status.ERROR, "failed"), (Status.SKIPPED, "skipped"))
        if counts[status]
    ]
    problems += ["the run is cut short"] if shortfalls(run) else []
    return f"{text}: {', '.join(problems)}." if problems else f"{text}."


def _unmeasured_table(rows: Sequence[Shown]) -> Table:
    tones = {Status.ERROR: Tone.BAD, Status.SKIPPED: Tone.UNSURE}
    cells = [
        (Cell(row.name), Cell(status, tone=tone), Cell(row.message))
        for status, tone in tones.items()
        for row in rows
        if row.status is status
    ]
    return Table("Not measured", ("benchmark", "status", "reason"), cells)


def _time_blocks(run: Run, rows: Sequence[Shown]) -> list[Block]:
    """Two tables, because one with both p99 and bandwidth leaves names too little of 80 columns."""
    measured = [row for row in rows if row.time_ns is not None]
    calls = [
        (*_lead(row), *(Cell.of(time, units.duration) for time in (row.mean_ns, row.p99_ns)))
        for row in measured
        if not row.bytes_per_second
    ]
    transfers = [
        (*_lead(row), Cell.of(row.bytes_per_second, units.bandwidth))
        for row in measured
        if row.bytes_per_second
    ]
    level = "processes" if len(run.processes) > 1 else "repetitions of the one process"
    legend = (
        "Time is that of the typical call, and the mean includes any stalls. "
        f"Spread is the relative standard deviation between {level}."
    )
    return [
        Table("Calls", ("benchmark", "time", "spread", "mean", "p99"), calls),
        Table("Transfers", ("benchmark", "time", "spread", "bandwidth"), transfers),
        Paragraph(legend if measured else ""),
    ]


def _totals(summaries: Summaries, row: Shown) -> dict[str, float]:
    """Its steady metrics, each in its own unit."""
    metrics = (metric for metric in summaries.all_of(row.name) if metric.is_steady and not metric.is_part)
    return {m.name: value for m in metrics if (value := summaries.absolute(row.name, m)) is not None}


def _work(summaries: Summaries, row: Shown) -> dict[str, object]:
    found: dict[str, object] = {"metrics": _totals(summaries, row)}
    if summaries.of(row.name, INSTRUCTIONS):
        return found | {
            "work": {m.name: one.value for m, one in summaries.all_of(row.name).items() if m.counted}
        }
    return found | ({"not_counted": reason} if (reason := _why_not_counted(summaries, row)) else {})


def _why_not_counted(summaries: Summaries, row: Shown) -> str:
    return summaries.coverage.benchmarks[row.name].message if row.status is Status.OK else ""


def _work_table(summaries: Summaries, rows: Sequence[Shown]) -> Table:
    keys, cells = (
        ("instructions", "runtime_instructions", "syscalls", "atomics", "allocations", "packets"),
        [],
    )
    for row in (row for row in rows if row.status is Status.OK):
        totals, reason = _totals(summaries, row), _why_not_counted(summaries, row)
        if INSTRUCTIONS.name in totals or reason:
            cells.append(
                [Cell(row.name), *(Cell.of(totals.get(key), units.number) for key in keys), Cell(reason)]
            )
    columns = (
        "benchmark",
        "instructions",
        "in runtime",
        "syscalls",
        "atomics",
        "allocations",
        "packets",
        "not counted",
    )
    return Table("Work of one operation, on the calling thread", columns, cells)


def _lead(row: Shown) -> tuple[Cell, Cell, Cell]:
    return Cell(row.name), Cell.of(row.time_ns, units.duration), Cell.of(row.spread, "{:.1%}".format)


def _cliff_table(cliffs: Sequence[Cliff]) -> Table:
    cells = [
        (
            Cell(cliff.sweep),
            Cell(f"{units.size(cliff.before.size)} → {units.size(cliff.after.size)}", cliff.after.size),
            Cell(
                f"{units.duration(cliff.before.time)} → {units.duration(cliff.after.time)}", cliff.after.time
            ),
            Cell(units.percent(cliff.excess - 1), cliff.excess - 1, Tone.UNSURE),
        )
        for cliff in cliffs
    ]
    title = "Cliffs: where time changes by more than size explains"
    return Table(title, ("benchmark", "size", "time", "excess"), cells, brief=_BRIEF_CLIFFS)


def _cliff_record(cliff: Cliff) -> dict[str, object]:
    return {
        "name": cliff.after.name,
        "previous": cliff.before.name,
        "time_ns": cliff.after.time,
        "previous_time_ns": cliff.before.time,
        "excess": cliff.excess - 1,
    }
