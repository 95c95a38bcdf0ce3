"""A fleet's outliers as a report."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hipgauge import fingerprint, units
from hipgauge.fleet.nodes import Node, Problem
from hipgauge.fleet.survey import Outlier, Survey
from hipgauge.model import is_host_control
from hipgauge.render.report import Block, Case, Cell, Outcome, Paragraph, Report, Table
from hipgauge.reports import benchmarks, fleet, tables
from hipgauge.reports.differences import describe, in_words
from hipgauge.reports.hosts import by_host
from hipgauge.reports.node import place_of
from hipgauge.reports.samples import labels_of, result_samples
from hipgauge.reports.sentences import sentences
from hipgauge.summary.grid import Key
from hipgauge.verdict import Change, Conclusion, Result

_LINK = re.compile(r"control/gpu/link_(read|write)|memcpy/(h2d|d2h)/pinned/.*bytes:\d{8,}")
_BRIEF, _MOST_IN_A_GROUP = 6, 32
_MOST_DETAILED = 10
"""Only so many outliers get a table of their own outside HTML."""


def survey_report(
    roots: Sequence[Path],
    surveys: Sequence[Survey],
    problems: Sequence[Problem],
    conclusion: Conclusion,
    warnings: Sequence[str],
) -> Report:
    nodes = [node for survey in surveys for node in survey.nodes]
    outliers = [outlier for survey in surveys for outlier in survey.outliers]
    found = units.count(len(outliers), "outlier") if outliers else "No outlier"
    found += f" among {units.count(len(nodes), 'GPU')}"
    if halves := [survey.groups for survey in surveys if survey.groups]:
        slow, fast = (sum(len(groups[side]) for groups in halves) for side in (1, 0))
        found += f": the fleet falls into two groups, with {slow} slower than the other {fast}"
    documents = [_outlier_document(outlier) for outlier in outliers]
    failures = {outlier.node.path: _evidence(outlier) for outlier in outliers}
    listed = {*failures, *(problem.path for problem in problems)}
    report = Report(
        "hipgauge fleet",
        fleet.headline(found, conclusion, problems),
        [*(block for survey in surveys for block in _survey_blocks(survey)), *fleet.problem_table(problems)],
        [
            *warnings,
            *sentences(conclusion.remarks),
            *(warning for survey in surveys for warning in _warnings(survey)),
        ],
        data={
            "verdict": conclusion.word,
            "doubts": fleet.doubts_of(conclusion, problems),
            "benchmarks": [
                benchmarks.document(result) | {"device": survey.device}
                for survey in surveys
                for result in benchmarks.worst_first(survey.results)
            ],
            "products": [{"device": survey.device, "gpus": len(survey.nodes)} for survey in surveys],
            "outliers": documents,
            "groups": [
                {"device": survey.device, "context_differences": survey.groups.differences}
                | {"fast": _paths(survey.groups.fast), "slow": _paths(survey.groups.slow)}
                for survey in surveys
                if survey.groups
            ],
            "problems": [fleet.spelled(problem) for problem in problems],
        },
        records=[
            fleet.identity(node) | {"evidence": failures.get(node.path, "")} | place_of(node.context)
            for node in nodes
        ]
        + [
            {"path": one.path, "problem": "{kind}: {detail}".format(**fleet.spelled(one))} for one in problems
        ],
        cases=[Case(str(path), Outcome.FAILED, evidence) for path, evidence in failures.items()]
        + [Case(str(node.path), Outcome.PASSED) for node in nodes if node.path not in listed]
        + fleet.problem_cases(conclusion, problems),
        exit_code=conclusion.exit_code,
        notices=fleet.notices(nodes),
        origins=[fleet.origin(units.listed(list(map(str, roots))), nodes)],
        samples=[
            sample for one in outliers for sample in result_samples(one.slow, **labels_of(one.node.context))
        ],
    )
    return by_host(report, nodes, {one.node.path: ", ".join(_signs(one)) for one in outliers}, problems)


def _warnings(survey: Survey) -> Iterator[str]:
    for key, tally in survey.split.items():
        yield f"{survey.device}: its GPUs are split over {key}: {fleet.tallied(tally)}"
    yield from fleet.comparison_warnings(survey.device, survey.nodes, survey.results)


def _paths(nodes: Sequence[Node]) -> list[str]:
    return [str(node.path) for node in nodes]


def _survey_blocks(survey: Survey) -> Iterator[Block]:
    kinds = {"time": any(one.main for one in survey.results), "work": any(one.work for one in survey.results)}
    evidence = " and ".join(kind for kind, seen in kinds.items() if seen) or "nothing"
    yield Paragraph(
        f"{fingerprint.device_of(survey.nodes[0].context)}: {units.count(len(survey.nodes), 'GPU')}, "
        f"compared on {units.count(len(survey.results), 'benchmark')}, by {evidence}."
    )
    if groups := survey.groups:
        yield Paragraph(f"The slow group: {units.listed(_paths(groups.slow), _MOST_IN_A_GROUP)}.")
        yield Paragraph(f"The fast group: {units.listed(_paths(groups.fast), _MOST_IN_A_GROUP)}.")
        said = describe(in_words(groups.differences, groups.fast[0].context, groups.slow[0].context))
        yield Paragraph(f"From fast to slow: {said}." if said else "Their recorded set-ups do not differ.")
    if survey.outliers:
        rows = [
            [Cell(str(one.node.path)), Cell(one.node.context.get("host_name", "")), Cell(_evidence(one))]
            for one in survey.outliers
        ]
        yield Table("Outliers", ("Run", "Host", "Evidence"), rows, brief=50)
    for rank, outlier in enumerate(one for one in survey.outliers if one.slow):
        columns = ("Benchmark", "Here", "Usual", "Change", "Standard deviations")
        is_repeat = rank > 0 and survey.groups and any(outlier.node is node for node in survey.groups.slow)
        brief = 0 if is_repeat or rank >= _MOST_DETAILED else _BRIEF
        yield Table(
            f"Slow on {outlier.node.path}",
            columns,
            [_slow_row(*pair) for pair in fleet.red_changes(outlier.slow)],
            brief,
        )


def _slow_row(result: Result, change: Change) -> list[Cell]:
    return [
        Cell(str(Key(result.name, change.metric))),
        *(Cell(change.metric.spell(value), value) for value in (change.new, change.old)),
        tables.change_cell(change),
        Cell.of(change.deviations, "{:.1f}".format),
    ]


def _signs(outlier: Outlier) -> list[str]:
    """What the evidence points to. Large copies between pinned and device memory time only the link."""
    red = fleet.red_changes(outlier.slow)
    signs = {
        "slow link": any(_LINK.fullmatch(result.name) and change.main for result, change in red),
        "slow host": any(is_host_control(result.name) for result in outlier.slow),
        "more work": any(change.metric.counted for _, change in red),
        "leak": any(change.metric.name.startswith("retained_") for _, change in red),
    }
    return [*(sign for sign, seen in signs.items() if seen), *sentences(outlier.reasons)] or ["slow"]


def _evidence(outlier: Outlier) -> str:
    facts = [fleet.slow_text(outlier.slow)] if outlier.slow else []
    usual = {**outlier.node.context, **{key: values[0] for key, values in outlier.differences.items()}}
    said = in_words(outlier.differences, usual, outlier.node.context)
    facts += [f"{what} is {own}, not {most}" for what, (most, own) in said.items()]
    return f"{', '.join(_signs(outlier))}: {'; '.join([*facts, *outlier.node.symptoms])}".removesuffix(": ")


def _outlier_document(outlier: Outlier) -> dict[str, object]:
    return fleet.identity(outlier.node) | {
        "signs": _signs(outlier),
        "benchmarks": fleet.slow_documents(outlier.slow),
        "context_differences": outlier.differences,
        "health": outlier.node.symptoms,
    }
