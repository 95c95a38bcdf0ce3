"""The health check's report. Its headline says it all, because a prolog's log keeps one line."""

from collections.abc import Iterator

from hipgauge import fingerprint, units
from hipgauge.gate import GateRow
from hipgauge.gate.fitness import Fitness
from hipgauge.render.report import CHANGE_TONES, Case, Cell, Origin, Outcome, Report, Sample, Table, Tone
from hipgauge.reports.cases import doubt_cases, row_case
from hipgauge.reports.samples import labels_of, row_samples, run_samples
from hipgauge.summary import health
from hipgauge.summary.vitals import VITALS
from hipgauge.verdict import Verdict

_FIELDS = ("name", "verdict", "change", "metric", "reference", "value", "band", "note")


def fitness_report(found: Fitness) -> Report:
    run, conclusion, signs = found.figures.run, found.conclusion, dict(_signs(found))
    records = [{field: getattr(row, field) for field in _FIELDS} for row in found.rows]
    columns = ("benchmark", "speaks for", "here", "usual", "change", "limit", "verdict")
    throttled = Outcome.FAILED if found.throttles else Outcome.PASSED
    return Report(
        title="hipgauge health",
        headline=_headline(found, signs),
        blocks=[Table("Against the median machine of its kind", columns, list(map(_cells, found.rows)))],
        warnings=[
            *run.warnings,
            *health.warnings(run),
            *filter(None, [found.baseline.provisional]),
            *found.policy_warnings,
        ],
        notices=fingerprint.notices(run.context),
        data={
            "verdict": conclusion.word,
            "doubts": list(conclusion.doubts),
            "signs": list(signs),
            "baseline": {"path": str(found.baseline.path)},
            "benchmarks": records,
        },
        records=records,
        cases=[
            *map(row_case, found.rows),
            Case("run/not_throttled", throttled, ", ".join(found.throttles)),
            *doubt_cases(conclusion.doubts),
        ],
        exit_code=conclusion.exit_code,
        origins=[Origin.of(run.path, run.context)],
        samples=[
            *run_samples(found.figures),
            *row_samples(found.rows),
            Sample("throttled", "Whether the GPU was throttled.", {}, bool(found.throttles)),
        ],
        labels=labels_of(run.context),
    )


def _signs(found: Fitness) -> Iterator[tuple[str, str]]:
    """Each sick part, with its worst benchmark."""
    if found.throttles:
        yield "throttled", ", ".join(found.throttles)
    slow = sorted((row for row in found.rows if row.verdict is Verdict.REGRESSED), key=lambda r: -r.bands_out)
    for part in dict.fromkeys(VITALS[row.name].name for row in slow):
        row = next(row for row in slow if VITALS[row.name].name == part)
        against = f"{units.percent(row.change or 0)}, limit {units.percent(row.band or 0)}"
        yield f"slow {part}", f"{row.name} {row.note or against}"


def _headline(found: Fitness, signs: dict[str, str]) -> str:
    device = fingerprint.device_of(found.figures.run.context)
    if signs:
        return f"UNHEALTHY: {'; '.join(f'{sign} ({evidence})' for sign, evidence in signs.items())}."
    if found.conclusion.doubts:
        return f"INCOMPLETE: {found.conclusion.doubts[0]}."
    return f"HEALTHY: link, GPU and host are as good as usual for {device}."


def _cells(row: GateRow) -> list[Cell]:
    times = [Cell.of(time, units.duration) for time in (row.value, row.reference)]
    shares = [Cell.of(share, units.percent) for share in (row.change, row.band)]
    verdict = Cell(
        ": ".join(filter(None, (row.verdict, row.note))), tone=CHANGE_TONES.get(row.verdict, Tone.PLAIN)
    )
    return [Cell(row.name), Cell(VITALS[row.name].name), *times, *shares, verdict]
