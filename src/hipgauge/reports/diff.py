"""The report on one comparison, or on several against one run."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median

from hipgauge import fingerprint, units
from hipgauge.compare.comparison import Comparison
from hipgauge.compare.estimators import Paired
from hipgauge.errors import ExitCode
from hipgauge.judge.decide import worst_of
from hipgauge.metric import as_change
from hipgauge.model import Run
from hipgauge.render.report import Block, Cell, Details, Origin, Paragraph, Report, Table, Tone
from hipgauge.reports import benchmarks, diff_tables, findings, tables, verdicts
from hipgauge.reports.charts import size_charts
from hipgauge.reports.differences import differences_table, in_words
from hipgauge.reports.samples import labels_of, result_samples, run_samples
from hipgauge.reports.sentences import sentences
from hipgauge.stats.constants import CONFIDENCE, PROCESS_NOISE
from hipgauge.summary import health
from hipgauge.summary.complete import changed_settings, settings_of
from hipgauge.verdict import Verdict

_LONGEST_LABEL = 12


def diff_report(labels: Sequence[str], comparisons: Sequence[Comparison]) -> Report:
    """`labels` names the first run, and then the new side of each comparison."""
    reference, *others = labels
    sides = {
        label: replace(side, results=benchmarks.worst_first(side.results))
        for label, side in zip(others, comparisons, strict=True)
    }
    runs = {reference: comparisons[0].sides.old} | {label: side.sides.new for label, side in sides.items()}
    conclusion = worst_of([side.conclusion for side in comparisons])
    doubts, found = (
        sentences(conclusion.doubts),
        {label: findings.groups(side.results) for label, side in sides.items()},
    )
    results = [(label, result) for label, side in sides.items() for result in side.results]
    judged = [(label, result) for label, result in results if not result.control]
    changes = {
        label: in_words(_differences(side), side.old.context, side.new.context)
        for label, side in sides.items()
    }
    blocks = [
        *verdicts.further_doubts(conclusion),
        *(block for label in sides for block in _findings(label, found[label], sides)),
        differences_table(changes),
        Details(),
        *(graph for own in found.values() for graph in findings.flame_graphs(own)),
        *_body(reference, sides),
        Table(
            "Runs", ("name", "path"), [[Cell(label), Cell(str(one.run.path))] for label, one in runs.items()]
        ),
        *(
            c
            for label, side in sides.items()
            for c in tables.change_charts(side.results, f", {label} against {reference}")
        ),
        *size_charts(runs),
    ]
    red = [label for label, side in sides.items() if side.conclusion.exit_code is ExitCode.REGRESSION]
    where = f", {', '.join(red or others)} against {reference}"
    return Report(
        title=f"hipgauge: {', '.join(others)} against {reference}",
        headline=verdicts.headline(conclusion, (result for _, result in results), where),
        blocks=blocks,
        warnings=[warning for side in comparisons for warning in _warnings(side)],
        notices=[notice for one in runs.values() for notice in fingerprint.notices(one.run.context)],
        data={
            "verdict": conclusion.word,
            "doubts": doubts,
            "reference": reference,
            "confidence": CONFIDENCE,
            "comparisons": [_summary(label, side) for label, side in sides.items()],
            "findings": [
                one | {"side": label} for label in sides for one in findings.finding_documents(found[label])
            ],
            "benchmarks": [benchmarks.document(result) | {"side": label} for label, result in results],
        },
        records=[benchmarks.record(result) | {"side": label} for label, result in results],
        cases=[
            benchmarks.case(one, sides[label].options, _titled(one.name, label, sides))
            for label, one in judged
        ]
        + benchmarks.doubt_cases(doubts),
        exit_code=conclusion.exit_code,
        headline_tone=Tone.UNSURE
        if conclusion.exit_code is ExitCode.PASS and any(map(_is_vague, comparisons))
        else None,
        origins=[Origin.of(one.run.path, one.run.context) for one in runs.values()],
        samples=[
            sample
            for label, side in sides.items()
            for sample in (*run_samples(runs[label], side=label), *result_samples(side.results, side=label))
        ],
        labels=labels_of(comparisons[-1].new.context),
        call_trees=[one.trees for one in runs.values()],
    )


def _findings(
    label: str, found: Sequence[findings.Group], sides: Mapping[str, Comparison]
) -> Iterator[Block]:
    side = sides[label]
    elsewhere = findings.other_machine_blocks(side.results, [side.old.context], side.new.context)
    prefix = f"{label}: " if len(sides) > 1 else ""
    yield from (replace(finding, text=prefix + finding.text) for finding in findings.finding_blocks(found))
    yield from (Paragraph(prefix + paragraph.text) for paragraph in elsewhere)


def _differences(comparison: Comparison) -> dict[str, tuple[str, str]]:
    return fingerprint.differences(comparison.old.context, comparison.new.context, placement=True)


def _titled(title: str, label: str, sides: Mapping[str, Comparison]) -> str:
    return title if len(sides) == 1 else f"{title} ({label})"


def _body(reference: str, sides: Mapping[str, Comparison]) -> Iterator[Block]:
    if len(sides) > 1:
        yield diff_tables.matrix(reference, sides)
    for label, side in sides.items():
        for table in tables.result_tables(side.results, (reference, label)):
            in_the_matrix = len(sides) > 1 and tables.INTERVAL in table.columns
            yield replace(
                table, title=_titled(table.title, label, sides), brief=0 if in_the_matrix else table.brief
            )
        yield diff_tables.family_table(side, _titled("By family", label, sides))
    yield diff_tables.controls_table(sides)
    for label, side in sides.items():
        yield tables.reach_table(side.results, _titled("What could have been seen", label, sides))
        if side.old.processes and side.new.processes:
            yield Paragraph(
                " ".join([f"{label}:" if len(sides) > 1 else "", _method(side), *_precision(side)]).strip()
            )


def _precision(comparison: Comparison) -> Iterator[str]:
    if math.isfinite(margin := _median_margin(comparison)):
        yield f"The median interval is ±{margin:.1%}."
    if _is_vague(comparison):
        yield "More pairs would see more." if comparison.options.paired else "`ab` would see more."


def _is_vague(comparison: Comparison) -> bool:
    counts = Counter(result.verdict for result in comparison.results if not result.control)
    return counts[Verdict.INCONCLUSIVE] > counts[Verdict.OK]


def _median_margin(comparison: Comparison) -> float:
    changes = filter(None, (result.main for result in comparison.results))
    margins = [as_change(change.interval[1] - change.size) for change in changes if change.interval]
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
        "vouched": verdicts.covered(comparison.results),
        "families": diff_tables.families(comparison),
    }


def _method(comparison: Comparison) -> str:
    estimator, before, after = (
        comparison.estimator,
        len(comparison.old.processes),
        len(comparison.new.processes),
    )
    if isinstance(estimator, Paired):
        return f"Processes are paired in order ({units.count(min(before, after), 'pair')})."
    noise = f"{estimator.run_noise:.1%} for each run (see --run-noise)"
    if estimator.learned:
        noise = f"the baseline's for {len(estimator.learned)} benchmarks, else {estimator.run_noise:.1%}"
    controls = "No controls adjust for the host's state."
    if estimator.controls:
        controls = "Changes are adjusted by the host controls, and count only beyond the one that moved most."
    return (
        f"The runs are not paired ({units.count(after, 'process')} against {before}). "
        f"Intervals allow for the noise between machines and times: {noise}. {controls}"
    )


def _warnings(comparison: Comparison) -> Iterator[str]:
    """What may have distorted it, and what it left out."""
    old, new, paired = comparison.old, comparison.new, comparison.options.paired
    for run in (old, new):
        yield from run.warnings
        yield from (f"{run.path}: {warning}" for warning in health.warnings(run))
    yield from fingerprint.library_warnings(old.context, new.context, new.names)
    if left_out := sum(map(new.left_out, old.names)):
        yield f"not compared: {new.path} left out {units.count(left_out, 'benchmark')} by its suite or filter"
    yield from changed_settings(dict.fromkeys(old.benchmarks, "") | settings_of(old), new)
    if paired and _differences(comparison).keys() & {"host_name", "gpu_uuid"}:
        yield "the runs come from different machines or GPUs, and pairing allows for no noise between those"
    if not paired and 1 in (len(old.processes), len(new.processes)):
        yield (
            "weak evidence: a single process cannot show the noise between processes, so the spread of its "
            f"repetitions stands in, or {PROCESS_NOISE:.0%} where it has none. See hipgauge run --bench"
        )
    yield from sentences(comparison.conclusion.remarks)


def labels_for(runs: Sequence[Run]) -> list[str]:
    """Column heads: the runs' own names where those are short and tell them apart."""
    names = [run.path.name for run in runs]
    if len(set(names)) == len(runs) and all(0 < len(name) <= _LONGEST_LABEL for name in names):
        return names
    return ["old", "new"] if len(runs) == 2 else [f"run {n}" for n in range(1, len(runs) + 1)]
