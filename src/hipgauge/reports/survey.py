"""A fleet's outliers as a report."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hipgauge import fingerprint, units
from hipgauge.fleet.nodes import Node, Problem
from hipgauge.fleet.stragglers import SlowFigure
from hipgauge.fleet.survey import Outlier, Survey
from hipgauge.metric import as_change
from hipgauge.model import is_host_control
from hipgauge.render.report import Block, Case, Cell, Outcome, Paragraph, Report, Table, Tone
from hipgauge.reports import fleet
from hipgauge.reports.differences import describe, in_words
from hipgauge.reports.hosts import by_host
from hipgauge.reports.node import place_of
from hipgauge.reports.samples import labels_of, row_samples
from hipgauge.verdict import Row, Verdict

_LINK = re.compile(r"control/gpu/link_(read|write)|memcpy/(h2d|d2h)/pinned/.*bytes:\d{8,}")
_BRIEF, _MOST_IN_A_GROUP = 6, 32
_MOST_DETAILED = 10
"""Only so many outliers get a table of their own outside HTML."""


def survey_report(
    roots: Sequence[Path], surveys: Sequence[Survey], problems: Sequence[Problem], warnings: Sequence[str]
) -> Report:
    nodes = [node for survey in surveys for node in survey.nodes]
    outliers = [outlier for survey in surveys for outlier in survey.outliers]
    problems = [*problems, *(problem for survey in surveys for problem in survey.problems)]
    conclusion = fleet.conclude_fleet(bool(outliers), problems, ())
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
        fleet.headline(found, conclusion),
        [*(block for survey in surveys for block in _survey_blocks(survey)), *fleet.problem_table(problems)],
        [*warnings, *(warning for survey in surveys for warning in _warnings(survey))],
        data={
            "verdict": conclusion.word,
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
            sample for one in outliers for sample in row_samples(_rows(one), **labels_of(one.node.context))
        ],
    )
    return by_host(report, nodes, {one.node.path: ", ".join(_signs(one)) for one in outliers}, problems)


def _rows(outlier: Outlier) -> list[Row]:
    """One for each benchmark: its worst time, if it has one."""
    changes: dict[str, float | None] = dict.fromkeys(slow.key.name for slow in outlier.slow)
    changes |= {s.key.name: as_change(s.excess) for s in reversed(outlier.slow) if not s.key.metric.is_work}
    return [Row(name=name, verdict=Verdict.REGRESSED, change=change) for name, change in changes.items()]


def _warnings(survey: Survey) -> Iterator[str]:
    for key, tally in survey.split.items():
        yield f"{survey.device}: its GPUs are split over {key}: {fleet.tallied(tally)}"
    if survey.mostly_throttled:
        yield f"{survey.device}: most of its GPUs were throttled"
    yield from fleet.comparison_warnings(survey.device, survey.nodes, survey.counts)


def _paths(nodes: Sequence[Node]) -> list[str]:
    return [str(node.path) for node in nodes]


def _survey_blocks(survey: Survey) -> Iterator[Block]:
    kinds = {"time": any(node.has(work=False) for node in survey.nodes), "work": survey.counts}
    evidence = " and ".join(kind for kind, seen in kinds.items() if seen) or "nothing"
    yield Paragraph(
        f"{fingerprint.device_of(survey.nodes[0].context)}: {units.count(len(survey.nodes), 'GPU')}, "
        f"compared on {units.count(survey.compared, 'benchmark')}, by {evidence}."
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
        is_repeat = rank > 0 and survey.groups and outlier.slow[0].in_slow_group
        brief = 0 if is_repeat or rank >= _MOST_DETAILED else _BRIEF
        yield Table(f"Slow on {outlier.node.path}", columns, list(map(_slow_row, outlier.slow)), brief)


def _slow_row(slow: SlowFigure) -> list[Cell]:
    metric, change = slow.key.metric, as_change(slow.excess)
    here, usual = metric.value(slow.usual + slow.excess), metric.value(slow.usual)
    return [
        Cell(str(slow.key)),
        *(Cell(metric.spell(value), value) for value in (here, usual)),
        Cell(fleet.excess(slow), change, Tone.BAD),
        Cell(f"{slow.score:.1f}", slow.score),
    ]


def _signs(outlier: Outlier) -> list[str]:
    """What the evidence points to. Large copies between pinned and device memory time only the link."""
    signs = {
        "slow link": any(_LINK.fullmatch(slow.key.name) for slow in outlier.slow),
        "slow host": any(is_host_control(slow.key.name) for slow in outlier.slow),
        "more work": any(slow.key.metric.is_work for slow in outlier.slow),
        "throttled": outlier.throttled,
        "other software": outlier.other_software,
    }
    return [sign for sign, seen in signs.items() if seen] or ["slow"]


def _evidence(outlier: Outlier) -> str:
    facts = [fleet.slow_text(outlier.slow)] if outlier.slow else []
    usual = {**outlier.node.context, **{key: values[0] for key, values in outlier.differences.items()}}
    said = in_words(outlier.differences, usual, outlier.node.context)
    facts += [f"{what} is {own}, not {most}" for what, (most, own) in said.items()]
    return f"{', '.join(_signs(outlier))}: {'; '.join([*facts, *outlier.node.symptoms])}"


def _outlier_document(outlier: Outlier) -> dict[str, object]:
    return fleet.identity(outlier.node) | {
        "signs": _signs(outlier),
        "benchmarks": [
            {"name": one.key.name, "metric": one.key.metric.name, "change": as_change(one.excess)}
            | {"usual": (usual := one.key.metric.value(one.usual)), "deviations": one.score}
            | {"usual_ns": usual if one.key.metric.unit == "ns" else None, "why": fleet.reason(one)}
            for one in outlier.slow
        ],
        "context_differences": outlier.differences,
        "health": outlier.node.symptoms,
    }
