"""What `check` says: the verdict, the findings, the rows behind them, and how to reproduce the worst."""

import math
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median_high

from hipgauge import fingerprint, units
from hipgauge.baseline.find import FOLDER, conventional_path
from hipgauge.errors import ExitCode
from hipgauge.gate import GateRow, Judgement
from hipgauge.model import Run
from hipgauge.render.report import Block, Command, Origin, Paragraph, Report
from hipgauge.reports import check_tables as tables
from hipgauge.reports.cases import doubt_cases, further_doubts, row_case
from hipgauge.reports.charts import size_charts, work_chart
from hipgauge.reports.differences import differences_table, in_words
from hipgauge.reports.findings import (
    evidence_block,
    finding_blocks,
    finding_documents,
    groups,
    other_machine_blocks,
    vouched,
)
from hipgauge.reports.reproduce import Invocation, reproduce
from hipgauge.reports.samples import labels_of, row_samples, run_samples
from hipgauge.reports.why import flat_work, with_work_document
from hipgauge.summary.complete import shortfalls
from hipgauge.summary.summaries import Summaries
from hipgauge.verdict import Verdict

TITLE = "hipgauge check"

_FIELDS = ("change", "metric", "reference", "value", "raw_change", "band", "pooled", "control", "note")


def check_report(
    judgement: Judgement, invocation: Invocation, flags: Mapping[str, object], *, strict: bool
) -> Report:
    run, baseline, conclusion = judgement.run, judgement.baseline, judgement.conclusion
    rows = sorted(judgement.rows, key=_worst_first)
    judged = [row for row in rows if not row.control]
    found = groups(row for row in judged if row.verdict in (Verdict.REGRESSED, Verdict.IMPROVED))
    reach = sorted(row.reach for row in judged if row.reach is not None)
    sensitivity = {"median": median_high(reach), "p90": reach[len(reach) * 9 // 10]} if reach else None
    differences, figures = judgement.machine.differences, judgement.figures or Summaries(run)
    blocks: list[Block] = [
        *further_doubts(conclusion),
        *finding_blocks(found, tables.unusual_changes(judged)),
        *other_machine_blocks(judged, [source.context for source in baseline.main_sources], run.context),
        differences_table({"": in_words(differences, baseline.main_sources[-1].context, run.context)}),
        *tables.row_tables(judged, passed=conclusion.exit_code is ExitCode.PASS),
        *reproduce(run, judged, differences, invocation, flags),
        tables.controls_table(judgement.machine),
        Paragraph(" ".join(_summary(judgement, judged, sensitivity))),
        evidence_block(judged),
        tables.band_chart(judged),
        work_chart(judged),
        *size_charts({"this run": figures}),
    ]
    listed = "; ".join(f"{key} is {new}, was {old}" for key, (old, new) in differences.items())
    return Report(
        title=TITLE,
        headline=_headline(judgement, judged),
        blocks=blocks,
        warnings=judgement.warnings,
        notices=fingerprint.notices(run.context),
        data={
            "verdict": conclusion.word,
            "doubts": list(conclusion.doubts),
            "baseline": {
                "path": str(baseline.path),
                "runs": baseline.runs,
                "provisional": bool(baseline.provisional),
            },
            "context_changes": {key: list(pair) for key, pair in differences.items()},
            "sensitivity": sensitivity,
            "vouched": vouched(judged),
            "findings": finding_documents(found),
            "benchmarks": [with_work_document(_record(row), row) for row in rows],
            "warnings": [f"the set-up differs from the baseline's: {listed}"] * bool(listed),
        },
        records=[_record(row) | flat_work(row) for row in rows],
        cases=[
            *(row_case(row, _evidence(row), strict=strict) for row in judged),
            *doubt_cases(conclusion.doubts),
        ],
        exit_code=conclusion.exit_code,
        origins=[Origin.of(run.path, run.context)],
        samples=[*run_samples(figures), *row_samples(judged)],
        labels=labels_of(run.context),
    )


def no_baseline_report(run: Run, cause: str, searched: Path | None) -> Report:
    """A report all the same, so that a job that reads JSON or JUnit finds one."""
    device, short = fingerprint.device_of(run.context), shortfalls(run)
    place = conventional_path(device, searched if searched and searched.is_dir() else FOLDER)
    command = ["hipgauge", "baseline", str(run.path), "-o", str(place) if device.known else "baseline.json"]
    block: Block = Command("Learn a baseline, best from five or more runs", command)
    advice, doubts = f"learn one with `{shlex.join(command)}`", [*short, cause]
    if short:  # `baseline` would refuse this run
        block, advice = Paragraph(f"Also, {cause}."), "learn one from whole runs with `hipgauge baseline`"
    return Report(
        title=TITLE,
        headline=f"INCOMPLETE: {doubts[0]}.",
        blocks=[block],
        warnings=[*run.warnings, *short, f"{cause}: {advice}"],
        notices=fingerprint.notices(run.context),
        data={"verdict": "incomplete", "doubts": doubts, "benchmarks": []},
        cases=doubt_cases(doubts),
        exit_code=ExitCode.CANNOT_VOUCH,
        origins=[Origin.of(run.path, run.context)],
        samples=list(run_samples(Summaries(run))),
        labels=labels_of(run.context),
    )


def _worst_first(row: GateRow) -> tuple[int, float]:
    """A regression by the further of its time and its work, in bands."""
    work = row.work if row.verdict is Verdict.REGRESSED else None
    by_work = (work.change or 0) / work.band if work and work.band else -math.inf
    return list(Verdict).index(row.verdict), -max(row.bands_out, by_work)


def _headline(judgement: Judgement, rows: Sequence[GateRow]) -> str:
    new = sum(row.verdict is Verdict.NEW for row in rows)
    judged = units.count(sum(not row.never_measured for row in rows) - new, "benchmark")
    aside = f" Not in the baseline, and so not judged: {new} more." if new else ""
    if regressed := sum(row.verdict is Verdict.REGRESSED for row in rows):
        return f"REGRESSION: {regressed} of {judged} regressed.{aside}"
    if judgement.conclusion.doubts:
        return f"INCOMPLETE: {judgement.conclusion.doubts[0]}."
    return f"PASS: none of {judged} regressed.{aside}"


def _summary(
    judgement: Judgement, rows: Sequence[GateRow], sensitivity: dict[str, float] | None
) -> Iterator[str]:
    counts = ", ".join(f"{count} {kind}" for kind, count in Counter(row.verdict for row in rows).items())
    baseline = judgement.baseline
    basis = "provisional, " * bool(baseline.provisional) + units.count(baseline.runs, "run")
    yield f"{counts or 'Nothing'} against {baseline.path} ({basis})."
    if sensitivity:
        half, most = map(units.percent, sensitivity.values())
        yield f"Time could have caught {half} on half of the benchmarks, and {most} on nine in ten."
        yield "A limit is how far noise may move a time, once adjusted for the machine's state."
    if any(row.pooled for row in rows):
        yield "One with * is tighter, because related benchmarks moved together."


def _record(row: GateRow) -> dict[str, object]:
    fields = {"name": row.name, "verdict": row.verdict.value} | {
        field: getattr(row, field) for field in _FIELDS
    }
    return {key: round(value, 6) if isinstance(value, float) else value for key, value in fields.items()}


def _evidence(row: GateRow) -> str:
    if row.change is None or row.band is None:
        return ""
    return f"{row.metric} {tables.change(row, row.change)} against a limit of {units.percent(row.band)}"
