"""The report on a bisection: the build, what it slowed, and the way there."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import cast

from hipgauge import units
from hipgauge.compare.bisection import Aim, Answer, Bisection, Impasse, Step
from hipgauge.compare.builds import Caveats
from hipgauge.compare.comparison import Comparison, DiffRow
from hipgauge.render.report import Block, Case, Cell, Outcome, Paragraph, Report, Table, Tone
from hipgauge.reports import diff_tables as tables
from hipgauge.reports.diff import diff_report
from hipgauge.reports.findings import finding_blocks, groups
from hipgauge.reports.why import work_cell
from hipgauge.verdict import VERDICT_WORDS

Records = Sequence[Mapping[str, object]]

_TONES = {Answer.GOOD: Tone.GOOD, Answer.BAD: Tone.BAD}
_IMPASSES = {
    Impasse.DOUBTFUL_ENDS: "{doubt}",
    Impasse.BROKEN_BEYOND_ENDS: "{old} and {new} agree, but a build beyond them is broken",
    Impasse.TOO_FEW_BUILDS: "fewer than two of the builds work",
    Impasse.BROKEN_REFERENCE: "{old}, with which every build is compared, has stopped working",
    Impasse.UNCONFIRMED: "the search led to {new}, but one more comparison did not show it slower than "
    "{old}. The slowdown may have come in several small steps, or --time is too short for this noise",
}


def bisect_report(found: Bisection, caveats: Caveats) -> Report:
    """It is the report on the last comparison, with what the search adds."""
    last = found.steps[-1]
    comparison, title = last.trial.comparison, "hipgauge: bisect"
    report = Report(title, "")
    if comparison:
        report = diff_report([last.question.old, last.question.new], [comparison])
    headline, doubts = _headline(found), [_doubt(found.impasse, last)] if found.impasse else []
    word = VERDICT_WORDS[found.exit_code]
    outcome = Outcome.ERROR if found.impasse else Outcome.FAILED if found.first_bad else Outcome.PASSED
    return replace(
        report,
        title=title,
        headline=f"{word.upper()}: {headline}",
        blocks=[*_findings(found, comparison), _steps_table(found.steps)],
        warnings=[*_caveats(caveats), *_fault_warnings(found), *report.warnings],
        data={
            "verdict": word,
            "doubts": doubts,
            "last_good": found.last_good,
            "first_bad": found.first_bad,
            "untried": found.untried,
            "several_steps": bool(found.unexplained),
            "unexplained": found.unexplained,
            "benchmarks": _rows(found, cast("Records", report.data.get("benchmarks", ()))),
            "steps": list(map(_step_data, found.steps)),
        },
        records=_rows(found, report.records),
        cases=[Case("bisect", outcome, headline)],
        samples=report.samples if found.first_bad else (),
        exit_code=found.exit_code,
    )


def _rows(found: Bisection, at_last_step: Records) -> Records:
    """Each benchmark that is slower from end to end, with what the first bad build did to it."""
    known = {row["name"]: row for row in at_last_step if found.first_bad}
    return [
        {"name": name, **known.get(name, {}), "total_change": total.change}
        for name, total in found.slowdowns.items()
    ]


def step_line(step: Step) -> str:
    question, left = step.question, units.count(step.builds_left, "build")
    return f"{question.new} against {question.old}, of {left} in question: {step.answer}: {_note(step)}"


def _doubt(impasse: Impasse, last: Step) -> str:
    doubts = last.trial.comparison.conclusion.doubts if last.trial.comparison else ()
    return _IMPASSES[impasse].format(
        old=last.question.old, new=last.question.new, doubt=next(iter(doubts), "")
    )


def _headline(found: Bisection) -> str:
    last = found.steps[-1]
    if found.impasse:
        return f"cannot tell: {_doubt(found.impasse, last)}."
    if not found.first_bad:
        return f"the ends agree: no benchmark is slower in {last.question.new} than in {last.question.old}."
    blamed = f"{found.first_bad} is the first bad build"
    if found.untried:
        blamed += f", unless one that was stepped over is ({units.listed(found.untried)})"
    more = " The slowdown came in several steps." * bool(found.unexplained)
    return f"{blamed}. Against {found.last_good}, {_note(last)}.{more}"


def _note(step: Step) -> str:
    if step.answer is Answer.BROKEN:
        return "; ".join(f"stepped over {build} ({fault})" for build, fault in step.trial.faults.items())
    if step.slower:
        worst = max(step.slower, key=lambda row: row.change or 0)
        others = f", and {len(step.slower) - 1} more" * (len(step.slower) > 1)
        return f"{worst.name} is slower by {tables.change(worst).removeprefix('+')}{others}"
    return "nothing is slower" if step.answer is Answer.GOOD else "the measurement cannot tell"


def _findings(found: Bisection, comparison: Comparison | None) -> Iterator[Block]:
    at_step = {row.name: row for row in comparison.rows} if comparison and found.first_bad else {}
    names = sorted(found.slowdowns, key=lambda name: -(at_step.get(name, found.slowdowns[name]).change or 0))
    rows = [[Cell(name), *_figures(at_step.get(name)), _change(found.slowdowns[name])] for name in names]
    columns = ("benchmark", f"at {found.first_bad}", "interval", "work", "from end to end")
    yield Table("Slower", columns, rows, tables.BRIEF)
    if found.first_bad:
        yield from finding_blocks(groups(row for row in at_step.values() if tables.is_news(row)), {})
    if found.unexplained:
        yield Paragraph(
            f"{found.first_bad} does not explain all of the slowdown in {units.listed(found.unexplained)}. "
            f"For the next step, bisect again with {found.first_bad} as the oldest build."
        )


def _figures(row: DiffRow | None) -> list[Cell]:
    return [_change(row), Cell(tables.interval(row), row.low), work_cell(row)] if row else [Cell("")] * 3


def _change(row: DiffRow) -> Cell:
    return Cell(tables.change(row), row.change)


def _steps_table(steps: Sequence[Step]) -> Table:
    rows = [
        [
            *map(Cell, (step.question.aim, step.question.new, step.question.old)),
            Cell(step.answer, tone=_TONES.get(step.answer, Tone.UNSURE)),
            Cell(_note(step)),
        ]
        for step in steps
    ]
    return Table("Steps", ("step", "build", "against", "answer", "why"), rows)


def _caveats(caveats: Caveats) -> Iterator[str]:
    for old, new in caveats.same_ends:
        yield f"{old} and {new} have one executable, libraries and variables"
    for path in caveats.without_libraries:
        yield f"{path} does not name its libraries, so it may not have loaded the builds"
    for cause in caveats.why_no_lockstep:
        yield f"each turn had a fresh process, since {cause}"


def _fault_warnings(found: Bisection) -> Iterator[str]:
    for step in found.steps:
        if step.question.aim is Aim.ENDS:
            yield from (f"{build}, at one end: {fault}" for build, fault in step.trial.faults.items())


def _step_data(step: Step) -> dict[str, object]:
    comparison = step.trial.comparison
    return {
        "aim": step.question.aim,
        "old": step.question.old,
        "new": step.question.new,
        "answer": step.answer,
        "note": _note(step),
        "slower": [row.name for row in step.slower],
        "runs": [str(comparison.old.path), str(comparison.new.path)] if comparison else [],
    }
