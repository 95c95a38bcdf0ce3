"""A fleet's outliers as a report."""

import re
from collections.abc import Iterator, Sequence

from hipgauge import fingerprint, units
from hipgauge.fleet.nodes import Problem
from hipgauge.fleet.survey import Outlier, SlowFigure, Survey
from hipgauge.metric import as_change
from hipgauge.model import is_host_control
from hipgauge.render.report import Block, Case, Cell, Outcome, Paragraph, Report, Table, Tone
from hipgauge.reports import fleet

_LINK = re.compile(r"control/gpu/link_(read|write)|memcpy/(h2d|d2h)/pinned/.*bytes:\d{8,}")
_BRIEF = 6
_MOST_DETAILED = 10
"""Only so many outliers get a table of their own outside HTML."""


def survey_report(surveys: Sequence[Survey], problems: Sequence[Problem], warnings: Sequence[str]) -> Report:
    nodes = [node for survey in surveys for node in survey.nodes]
    outliers = [outlier for survey in surveys for outlier in survey.outliers]
    problems = [*problems, *(problem for survey in surveys for problem in survey.problems)]
    alone = [f"{one.device} has no two GPUs to compare" for one in surveys if not one.compared]
    conclusion = fleet.conclude_fleet(bool(outliers), problems, alone if len(alone) == len(surveys) else [])
    found = units.count(len(outliers), "outlier") if outliers else "No outlier"
    documents = [_outlier_document(outlier) for outlier in outliers]
    failures = {outlier.node.path: _evidence(outlier) for outlier in outliers}
    return Report(
        "hipgauge fleet",
        fleet.headline(f"{found} among {units.count(len(nodes), 'GPU')}", conclusion),
        [*(block for survey in surveys for block in _survey_blocks(survey)), *fleet.problem_table(problems)],
        [*warnings, *alone, *(warning for survey in surveys for warning in _warnings(survey))],
        data={
            "verdict": conclusion.word,
            "products": [{"device": survey.device, "gpus": len(survey.nodes)} for survey in surveys],
            "outliers": documents,
            "problems": [fleet.spelled(problem) for problem in problems],
        },
        records=[fleet.identity(node) | {"evidence": failures.get(node.path, "")} for node in nodes]
        + [
            {"path": one.path, "problem": "{kind}: {detail}".format(**fleet.spelled(one))} for one in problems
        ],
        cases=[Case(str(path), Outcome.FAILED, evidence) for path, evidence in failures.items()]
        + [Case(str(node.path), Outcome.PASSED) for node in nodes if node.path not in failures]
        + fleet.problem_cases(conclusion, problems),
        exit_code=conclusion.exit_code,
        notices=fleet.notices(nodes),
    )


def _warnings(survey: Survey) -> Iterator[str]:
    for key, tally in survey.split.items():
        values = ", ".join(f"{value} on {count}" for value, count in tally.most_common(4))
        yield f"{survey.device}: its GPUs are split over {key}: {values}"
    if survey.mostly_throttled:
        yield f"{survey.device}: most of its GPUs were throttled"


def _survey_blocks(survey: Survey) -> Iterator[Block]:
    yield Paragraph(
        f"{fingerprint.device_of(survey.nodes[0].context)}: {units.count(len(survey.nodes), 'GPU')}, "
        f"compared on {units.count(survey.compared, 'benchmark')}."
    )
    if survey.outliers:
        rows = [
            [Cell(str(one.node.path)), Cell(one.node.context.get("host_name", "")), Cell(_evidence(one))]
            for one in survey.outliers
        ]
        yield Table("Outliers", ("Run", "Host", "Evidence"), rows, brief=50)
    for rank, outlier in enumerate(one for one in survey.outliers if one.slow):
        columns = ("Benchmark", "Here", "Usual", "Change", "Deviations")
        brief = _BRIEF if rank < _MOST_DETAILED else 0
        yield Table(f"Slow on {outlier.node.path}", columns, list(map(_slow_row, outlier.slow)), brief)


def _slow_row(slow: SlowFigure) -> list[Cell]:
    metric, change = slow.key.metric, as_change(slow.excess)
    here, usual = metric.value(slow.usual + slow.excess), metric.value(slow.usual)
    return [
        Cell(str(slow.key)),
        *(Cell(metric.spell(value), value) for value in (here, usual)),
        Cell(metric.spell_change(change, usual, here), change, Tone.BAD),
        Cell(f"{slow.score:.1f}", slow.score),
    ]


def _signs(outlier: Outlier) -> list[str]:
    """What the evidence points to. Large copies between pinned and device memory time only the link."""
    signs = {
        "slow link": any(_LINK.fullmatch(slow.key.name) for slow in outlier.slow),
        "slow host": any(is_host_control(slow.key.name) for slow in outlier.slow),
        "throttled": outlier.throttled,
        "other software": outlier.other_software,
    }
    return [sign for sign, seen in signs.items() if seen] or ["slow"]


def _evidence(outlier: Outlier) -> str:
    facts = [fleet.slow_text(outlier.slow)] if outlier.slow else []
    facts += [f"{key} is {own}, not {usual}" for key, (usual, own) in outlier.differences.items()]
    return f"{', '.join(_signs(outlier))}: {'; '.join([*facts, *outlier.node.symptoms])}"


def _outlier_document(outlier: Outlier) -> dict[str, object]:
    return fleet.identity(outlier.node) | {
        "signs": _signs(outlier),
        "benchmarks": [
            {"name": one.key.name, "metric": one.key.metric.name, "change": as_change(one.excess)}
            | {"usual_ns": one.key.metric.value(one.usual), "deviations": one.score}
            for one in outlier.slow
        ],
        "context_differences": outlier.differences,
        "health": outlier.node.symptoms,
    }
