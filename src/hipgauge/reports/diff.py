"""The report on one comparison, or on several against one run."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from statistics import median

from hipgauge import fingerprint, units
from hipgauge.compare.comparison import Comparison, DiffRow
from hipgauge.compare.evidence import Paired
from hipgauge.errors import ExitCode
from hipgauge.model import Run
from hipgauge.render.report import Block, Cell, Paragraph, Report, Table
from hipgauge.reports import diff_tables as tables
from hipgauge.reports.cases import doubt_cases, further_doubts, row_case
from hipgauge.reports.charts import size_charts
from hipgauge.stats.constants import CONFIDENCE
from hipgauge.verdict import Conclusion, Verdict

_LONGEST_LABEL = 12


def diff_report(labels: Sequence[str], comparisons: Sequence[Comparison]) -> Report:
    """`labels` names the first run, and then the new side of each comparison."""
    reference, *others = labels
    sides = dict(zip(others, comparisons, strict=True))
    runs = {reference: comparisons[0].old, **{label: side.new for label, side in sides.items()}}
    conclusion = Conclusion.of(
        any(side.conclusion.exit_code is ExitCode.REGRESSION for side in comparisons),
        [doubt for side in comparisons for doubt in side.conclusion.doubts],
    )
    records = [record for label, side in sides.items() for record in _records(label, side)]
    blocks = [
        tables.fingerprint_table(runs),
        *further_doubts(conclusion),
        *(tables.interval_chart(side, f"{label} against {reference}") for label, side in sides.items()),
        *_body(reference, sides),
        Table("Runs", ("name", "path"), [[Cell(label), Cell(str(run.path))] for label, run in runs.items()]),
        *size_charts(runs),
        *(
            tables.full_table(side, (reference, label), _titled("All benchmarks", label, sides))
            for label, side in sides.items()
        ),
    ]
    return Report(
        title=f"hipgauge: {', '.join(others)} against {reference}",
        headline=_headline(reference, sides, conclusion),
        blocks=blocks,
        warnings=[warning for side in comparisons for warning in side.warnings],
        notices=[notice for run in runs.values() for notice in fingerprint.notices(run.context)],
        data={
            "verdict": conclusion.word,
            "doubts": conclusion.doubts,
            "reference": reference,
            "confidence": CONFIDENCE,
            "comparisons": [_summary(label, side) for label, side in sides.items()],
            "benchmarks": records,
        },
        records=records,
        cases=[
            row_case(row, _evidence(row), name=_titled(row.name, label, sides), strict=side.options.strict)
            for label, side in sides.items()
            for row in side.rows
        ]
        + doubt_cases(conclusion.doubts),
        exit_code=conclusion.exit_code,
    )


def _headline(reference: str, sides: Mapping[str, Comparison], conclusion: Conclusion) -> str:
    sentences = [f"{label} against {reference}: {_tally(side)}." for label, side in sides.items()]
    if conclusion.exit_code is ExitCode.CANNOT_VOUCH:
        sentences.insert(0, f"{conclusion.doubts[0]}.")
    return " ".join([f"{conclusion.word.upper()}:", *sentences])


def _tally(comparison: Comparison) -> str:
    counts = Counter(row.verdict for row in comparison.rows)
    parts = [f"{counts.pop(Verdict.REGRESSED, 0)} slower", f"{counts.pop(Verdict.IMPROVED, 0)} faster"]
    return ", ".join([*parts, *(f"{count} {verdict}" for verdict, count in counts.items())])


def _titled(title: str, label: str, sides: Mapping[str, Comparison]) -> str:
    return title if len(sides) == 1 else f"{title} ({label})"


def _body(reference: str, sides: Mapping[str, Comparison]) -> Iterator[Block]:
    if len(sides) > 1:
        yield tables.matrix(reference, sides)
    for label, side in sides.items():
        if len(sides) == 1:
            yield from tables.findings(side, (reference, label))
        yield tables.unjudged_table(side, _titled("Not judged", label, sides))
        yield tables.family_table(side, _titled("By family", label, sides))
    yield tables.controls_table(sides)
    for label, side in sides.items():
        margin = _median_margin(side)
        reach = f" The median interval is ±{margin:.1%}." if math.isfinite(margin) else ""
        yield Paragraph(("" if len(sides) == 1 else f"{label}: ") + _method(side) + reach)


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
        "context_changes": fingerprint.differences(
            comparison.old.context, comparison.new.context, placement=True
        ),
        "families": tables.families(comparison),
    }


def _records(label: str, comparison: Comparison) -> Iterator[dict[str, object]]:
    controls = [
        DiffRow(name=name, verdict=Verdict.OK, change=change, raw_change=change)
        for name, change in comparison.controls.items()
    ]
    for row in (*comparison.rows, *controls):
        fields = {
            key: value for key, value in asdict(row).items() if key not in ("expected", "blind", "doubt")
        }
        yield {**fields, "control": row.name in comparison.controls, "side": label}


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
