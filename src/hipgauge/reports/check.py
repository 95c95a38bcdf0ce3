"""What `check` says: the verdict, the findings, how to reproduce the worst, and the benchmarks."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from hipgauge import fingerprint, units
from hipgauge.baseline.find import FOLDER, conventional_path
from hipgauge.errors import ExitCode
from hipgauge.gate.judgement import Judgement
from hipgauge.gate.machine import Machine
from hipgauge.judge.options import Options
from hipgauge.metric import as_change
from hipgauge.model import Run
from hipgauge.render.report import Block, Cell, Command, Details, Origin, Paragraph, Report, Table, Tone
from hipgauge.reports import benchmarks, findings, tables, verdicts
from hipgauge.reports.charts import size_charts
from hipgauge.reports.differences import differences_table, in_words
from hipgauge.reports.reproduce import Invocation, reproduce
from hipgauge.reports.samples import labels_of, result_samples, run_samples
from hipgauge.reports.sentences import sentences
from hipgauge.reports.show import overview
from hipgauge.summary import health
from hipgauge.summary.complete import changed_settings, shortfalls

TITLE = "hipgauge check"


def check_report(
    judgement: Judgement, options: Options, invocation: Invocation, flags: Mapping[str, object]
) -> Report:
    run, baseline, conclusion = judgement.run, judgement.baseline, judgement.conclusion
    results, doubts = benchmarks.worst_first(judgement.results), sentences(conclusion.doubts)
    judged, found = [result for result in results if not result.control], findings.groups(results)
    differences, reaches = judgement.machine.differences, sorted(map(as_change, judgement.reaches))
    blocks: list[Block] = [
        *verdicts.further_doubts(conclusion),
        *findings.finding_blocks(found),
        *findings.other_machine_blocks(judged, baseline.reference.main_contexts, run.context),
        differences_table({"": in_words(differences, baseline.main_sources[-1].context, run.context)}),
        *reproduce(run, judged, differences, invocation, flags),
        Details(),
        *findings.flame_graphs(found),
        *tables.result_tables(results),
        _controls_table(judgement.machine),
        tables.reach_table(results),
        Paragraph(" ".join(_basis(judgement))),
        *tables.change_charts(results),
        *size_charts({"this run": judgement.summaries}),
    ]
    listed = "; ".join(f"{key} is {new}, was {old}" for key, (old, new) in differences.items())
    return Report(
        title=TITLE,
        headline=verdicts.headline(conclusion, results),
        blocks=blocks,
        warnings=list(_warnings(judgement)),
        notices=fingerprint.notices(run.context),
        data={
            "verdict": conclusion.word,
            "doubts": doubts,
            "baseline": {
                "path": str(baseline.path),
                "runs": baseline.runs,
                "provisional": bool(baseline.provisional),
            },
            "context_changes": {key: list(pair) for key, pair in differences.items()},
            "sensitivity": {"median": reaches[len(reaches) // 2], "p90": reaches[len(reaches) * 9 // 10]}
            if reaches
            else None,
            "vouched": verdicts.covered(results),
            "findings": findings.finding_documents(found),
            "benchmarks": list(map(benchmarks.document, results)),
            "warnings": [f"the set-up differs from the baseline's: {listed}"] if listed else [],
        },
        records=list(map(benchmarks.record, results)),
        cases=[*(benchmarks.case(result, options) for result in judged), *benchmarks.doubt_cases(doubts)],
        exit_code=conclusion.exit_code,
        origins=[Origin.of(run.path, run.context)],
        samples=[*run_samples(judgement.summaries), *result_samples(judged)],
        labels=labels_of(run.context),
    )


def no_baseline_report(run: Run, cause: str, searched: Path | None) -> Report:
    """It shows what was measured, and a job that reads JSON or JUnit finds a report."""
    device, short, shown = fingerprint.device_of(run.context), shortfalls(run), overview(run)
    place = conventional_path(device, searched if searched and searched.is_dir() else FOLDER)
    command = ["hipgauge", "baseline", str(run.path), "-o", str(place) if device.known else "baseline.json"]
    block: Block = Command("Learn a baseline, best from five or more runs", command)
    advice, doubts = f"learn one with `{shlex.join(command)}`", [*short, cause]
    if short:  # `baseline` would refuse this run
        block, advice = Paragraph(f"Also, {cause}."), "learn one from complete runs with `hipgauge baseline`"
    return replace(
        shown,
        title=TITLE,
        headline=f"INCOMPLETE: {doubts[0]}.",
        blocks=[block, Paragraph(f"Measured, but not judged: {shown.headline}"), Details(), *shown.blocks],
        warnings=[*shown.warnings, f"{cause}: {advice}"],
        data={
            "verdict": "incomplete",
            "doubts": doubts,
            "benchmarks": [],
            "measured": shown.data["benchmarks"],
        },
        records=(),
        cases=benchmarks.doubt_cases(doubts),
        exit_code=ExitCode.CANNOT_VOUCH,
    )


def _warnings(judgement: Judgement) -> Iterator[str]:
    run, baseline, machine = judgement.run, judgement.baseline, judgement.machine
    yield from (*run.warnings, *health.warnings(run), *filter(None, [baseline.provisional]))
    if unseen := [
        f"{name} {units.percent(one.change)}" for name, one in machine.readings.items() if one.unseen
    ]:
        effect = ", so small changes in time can hide" if machine.adjusting else ""
        yield f"the machine differs from those that the baseline has seen ({', '.join(unseen)}){effect}"
    yield from changed_settings(baseline.settings, run)
    yield from fingerprint.library_warnings(baseline.sources[-1].context, run.context, run.names)
    yield from sentences(judgement.conclusion.remarks)


def _basis(judgement: Judgement) -> Iterator[str]:
    baseline = judgement.baseline
    runs = ("provisional, " if baseline.provisional else "") + units.count(baseline.runs, "run")
    yield f"The baseline is {baseline.path} ({runs})."
    if judgement.reaches:
        yield "A limit is how far noise may move a time, once adjusted for the machine's state."
    if any(change.pooled for result in judgement.results for change in result.changes):
        yield "One with * is tighter, because related benchmarks moved together."


def _controls_table(machine: Machine) -> Table:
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
