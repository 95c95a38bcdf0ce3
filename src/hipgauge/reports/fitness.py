"""The health check's report. Its headline says it all, because a prolog's log keeps one line."""

from collections.abc import Iterator

from hipgauge import fingerprint
from hipgauge.gate.fitness import Fitness
from hipgauge.render.report import Case, Cell, Origin, Outcome, Report, Sample, Table
from hipgauge.reports import benchmarks, tables, why
from hipgauge.reports.samples import labels_of, result_samples, run_samples
from hipgauge.reports.sentences import note, sentences
from hipgauge.summary import health
from hipgauge.summary.vitals import VITALS
from hipgauge.verdict import Result, Verdict


def fitness_report(found: Fitness) -> Report:
    run, conclusion, signs = found.summaries.run, found.conclusion, dict(_signs(found))
    doubts = sentences(conclusion.doubts)
    columns = ("benchmark", "speaks for", "here", "usual", "change", "noise", "verdict", "note")
    throttled = Outcome.FAILED if found.throttles else Outcome.PASSED
    return Report(
        title="hipgauge health",
        headline=_headline(found, signs),
        blocks=[Table("Against the median machine of its kind", columns, list(map(_cells, found.results)))],
        warnings=[
            *run.warnings,
            *health.warnings(run),
            *filter(None, [found.baseline.provisional]),
            *sentences(conclusion.remarks),
        ],
        notices=fingerprint.notices(run.context),
        data={
            "verdict": conclusion.word,
            "doubts": doubts,
            "signs": list(signs),
            "baseline": {"path": str(found.baseline.path)},
            "benchmarks": list(map(benchmarks.document, found.results)),
        },
        records=list(map(benchmarks.record, found.results)),
        cases=[
            *map(benchmarks.case, found.results),
            Case("run/not_throttled", throttled, ", ".join(found.throttles)),
            *benchmarks.doubt_cases(doubts),
        ],
        exit_code=conclusion.exit_code,
        origins=[Origin.of(run.path, run.context)],
        samples=[
            *run_samples(found.summaries),
            *result_samples(found.results),
            Sample("throttled", "Whether the GPU was throttled.", {}, bool(found.throttles)),
        ],
        labels=labels_of(run.context),
    )


def _signs(found: Fitness) -> Iterator[tuple[str, str]]:
    """Each sick part, with its worst benchmark."""
    if found.throttles:
        yield "throttled", ", ".join(found.throttles)
    slow = [result for result in benchmarks.worst_first(found.results) if result.verdict is Verdict.REGRESSED]
    for part in dict.fromkeys(VITALS[result.name].name for result in slow):
        worst = next(result for result in slow if VITALS[result.name].name == part)
        against = f"{why.amount(worst.main)}, {tables.noise(worst.main)}" if worst.main else ""
        yield f"slow {part}", f"{worst.name} {note(worst) or against}"


def _headline(found: Fitness, signs: dict[str, str]) -> str:
    device = fingerprint.device_of(found.summaries.run.context)
    if signs:
        return f"UNHEALTHY: {'; '.join(f'{sign} ({evidence})' for sign, evidence in signs.items())}."
    if found.conclusion.doubts:
        return f"INCOMPLETE: {sentences(found.conclusion.doubts)[0]}."
    return f"HEALTHY: link, GPU and host are as good as usual for {device}."


def _cells(result: Result) -> list[Cell]:
    times = [Cell("")] * 4
    if change := result.main:
        values = (Cell.of(value, change.metric.spell) for value in (change.new, change.old))
        times = [*values, tables.change_cell(change), Cell(tables.noise(change))]
    return [
        Cell(result.name),
        Cell(VITALS[result.name].name),
        *times,
        tables.verdict_cell(result),
        Cell(note(result)),
    ]
