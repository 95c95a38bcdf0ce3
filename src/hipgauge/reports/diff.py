"""The report on one comparison, or on several against one run."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from statistics import median

from hipgauge import fingerprint, units
from hipgauge.compare.comparison import Comparison, DiffRow
from hipgauge.compare.evidence import Paired
from hipgauge.errors import ExitCode
from hipgauge.metric import TYPICAL_TIMES
from hipgauge.model import Run
from hipgauge.render.report import Block, Cell, Origin, Paragraph, Report, Table, Tone
from hipgauge.reports import diff_tables as tables
from hipgauge.reports.cases import doubt_cases, further_doubts, row_case
from hipgauge.reports.charts import size_charts, work_chart
from hipgauge.reports.diff_caveats import caveats
from hipgauge.reports.diff_headline import headline, is_vague
from hipgauge.reports.differences import differences_table, in_words
from hipgauge.reports.findings import (
    Group,
    evidence_block,
    finding_blocks,
    finding_documents,
    groups,
    other_machine_blocks,
    vouched,
)
from hipgauge.reports.samples import labels_of, row_samples, run_samples
from hipgauge.reports.why import flat_work, with_work_document
from hipgauge.stats.constants import CONFIDENCE
from hipgauge.verdict import Conclusion, Verdict

_LONGEST_LABEL = 12
_INTERNAL = ("expected", "blind", "doubt", "work")


def diff_report(labels: Sequence[str], comparisons: Sequence[Comparison]) -> Report:
    """`labels` names the first run, and then the new side of each comparison."""
    reference, *others = labels
    sides = dict(zip(others, comparisons, strict=True))
    figures = {reference: comparisons[0].figures[0]} | {
        label: side.figures[1] for label, side in sides.items()
    }
    first, runs = comparisons[0].old, {label: one.run for label, one in figures.items()}
    conclusion = Conclusion.of(
        any(side.conclusion.exit_code is ExitCode.REGRESSION for side in comparisons),
        [doubt for side in comparisons for doubt in side.conclusion.doubts],
    )
    found = {label: groups(row for row in side.rows if tables.is_news(row)) for label, side in sides.items()}
    changes = {
        label: in_words(_differences(side), first.context, side.new.context) for label, side in sides.items()
    }
    rows = [(row, _record(label, side, row)) for label, side in sides.items() for row in _all_rows(side)]
    blocks = [
        *further_doubts(conclusion),
        *(block for label in sides for block in _findings(label, found[label], sides)),
        differences_table(changes),
        *_body(reference, sides),
        Table("Runs", ("name", "path"), [[Cell(label), Cell(str(run.path))] for label, run in runs.items()]),
        *(tables.interval_chart(side, f"Time, {label} against {reference}") for label, side in sides.items()),
        *(work_chart(side.rows, f", {label} against {reference}") for label, side in sides.items()),
        *size_charts(figures),
        *(
            tables.full_table(side, (reference, label), _titled("All benchmarks", label, sides))
            for label, side in sides.items()
        ),
    ]
    vague = conclusion.exit_code is ExitCode.PASS and any(map(is_vague, comparisons))
    return Report(
        title=f"hipgauge: {', '.join(others)} against {reference}",
        headline=headline(reference, sides, conclusion),
        blocks=blocks,
        warnings=[warning for side in comparisons for warning in caveats(side)],
        notices=[notice for run in runs.values() for notice in fingerprint.notices(run.context)],
        data={
            "verdict": conclusion.word,
            "doubts": conclusion.doubts,
            "reference": reference,
            "confidence": CONFIDENCE,
            "comparisons": [_summary(label, side) for label, side in sides.items()],
            "findings": [one | {"side": label} for label in sides for one in finding_documents(found[label])],
            "benchmarks": [with_work_document(record, row) for row, record in rows],
        },
        records=[record | flat_work(row) for row, record in rows],
        cases=[
            row_case(row, _evidence(row), name=_titled(row.name, label, sides), strict=side.options.strict)
            for label, side in sides.items()
            for row in side.rows
        ]
        + doubt_cases(conclusion.doubts),
        exit_code=conclusion.exit_code,
        headline_tone=Tone.UNSURE if vague else None,
        origins=[Origin.of(run.path, run.context) for run in runs.values()],
        samples=[
            sample
            for label, side in sides.items()
            for sample in (*run_samples(figures[label], side=label), *row_samples(side.rows, side=label))
        ],
        labels=labels_of(comparisons[-1].new.context),
    )


def _findings(label: str, found: Sequence[Group], sides: Mapping[str, Comparison]) -> Iterator[Paragraph]:
    side = sides[label]
    unusual = (row for row in side.rows if row.metric not in ("", *TYPICAL_TIMES))
    blocks = finding_blocks(found, {row.name: f"{row.metric} {tables.change(row)}" for row in unusual})
    for block in (*blocks, *other_machine_blocks(side.rows, [side.old.context], side.new.context)):
        yield block if len(sides) == 1 else Paragraph(f"{label}: {block.text}")


def _differences(comparison: Comparison) -> dict[str, tuple[str, str]]:
    return fingerprint.differences(comparison.old.context, comparison.new.context, placement=True)


def _titled(title: str, label: str, sides: Mapping[str, Comparison]) -> str:
    return title if len(sides) == 1 else f"{title} ({label})"


def _body(reference: str, sides: Mapping[str, Comparison]) -> Iterator[Block]:
    if len(sides) > 1:
        yield tables.matrix(reference, sides)
    for label, side in sides.items():
        if len(sides) == 1:
            yield from tables.changed_tables(side, (reference, label))
        yield tables.unjudged_table(side, _titled("Not judged", label, sides))
        yield tables.family_table(side, _titled("By family", label, sides))
    yield tables.controls_table(sides)
    for label, side in sides.items():
        margin = _median_margin(side)
        reach = f" The median interval is ±{margin:.1%}." if math.isfinite(margin) else ""
        method = _method(side) + reach if side.old.processes and side.new.processes else ""
        yield Paragraph(f"{label}: " * (len(sides) > 1) + f"{method} {evidence_block(side.rows).text}")


def _median_margin(comparison: Comparison) -> float:
    margins = [row.margin for row in comparison.rows if row.margin is not None]
    return median(margins) if margins else math.inf


def _summary(label: str, comparison: Comparison) -> dict[str, object]:
    return {
        "side": label,
        "old": str(comparison.old.path),
        "new": str(comparison.new.path),
        "verdict": comparison.conclusion.word,
        "method": _method(comparison),
        "median_margin": _median_margin(comparison),
        "context_changes": _differences(comparison),
        "vouched": vouched(comparison.rows),
        "families": tables.families(comparison),
    }


def _all_rows(comparison: Comparison) -> list[DiffRow]:
    controls = comparison.controls.items()
    return [
        *comparison.rows,
        *(DiffRow(name=n, verdict=Verdict.OK, change=c, raw_change=c) for n, c in controls),
    ]


def _record(label: str, comparison: Comparison, row: DiffRow) -> dict[str, object]:
    own = {field.name: getattr(row, field.name) for field in fields(row) if field.name not in _INTERNAL}
    return own | {"control": row.name in comparison.controls, "side": label}


def _evidence(row: DiffRow) -> str:
    return "" if row.change is None else f"{tables.change(row)} ({tables.interval(row)})"


def _method(comparison: Comparison) -> str:
    evidence, before, after = (
        comparison.evidence,
        len(comparison.old.processes),
        len(comparison.new.processes),
    )
    if isinstance(evidence, Paired):
        return f"Processes are paired in order ({units.count(min(before, after), 'pair')})."
    noise = f"{evidence.run_noise:.1%} for each run (see --run-noise)"
    if evidence.learned:
        noise = f"the baseline's for {len(evidence.learned)} benchmarks, else {evidence.run_noise:.1%}"
    controls = "No controls adjust for the host's state."
    if evidence.controls:
        controls = "Changes are adjusted by the host controls, and count only beyond the one that moved most."
    return (
        f"The runs are not paired ({units.count(after, 'process')} against {before}). "
        f"Intervals allow for the noise between machines and times: {noise}. {controls}"
    )


def labels_for(runs: Sequence[Run]) -> list[str]:
    """Column heads: the runs' own names where those are short and tell them apart."""
    names = [run.path.name for run in runs]
    if len(set(names)) == len(runs) and all(0 < len(name) <= _LONGEST_LABEL for name in names):
        return names
    return ["old", "new"] if len(runs) == 2 else [f"run {n}" for n in range(1, len(runs) + 1)]
