"""The report on a bisection: the build, what it slowed, and the way there."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import cast

from hipgauge import units
from hipgauge.compare.bisection import Aim, Answer, Bisection, Impasse, Step
from hipgauge.compare.builds import Caveats
from hipgauge.compare.comparison import Comparison
from hipgauge.render.report import Block, Case, Cell, Outcome, Paragraph, Report, Table, Tone
from hipgauge.reports import tables, why
from hipgauge.reports.diff import diff_report
from hipgauge.reports.findings import finding_blocks, flame_graphs, groups
from hipgauge.reports.sentences import sentences
from hipgauge.verdict import VERDICT_WORDS, Change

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
            "benchmarks": _benchmarks(found, cast("Records", report.data.get("benchmarks", ()))),
            "steps": list(map(_step_data, found.steps)),
        },
        records=_benchmarks(found, report.records),
        cases=[Case("bisect", outcome, headline)],
        samples=report.samples if found.first_bad else (),
        exit_code=found.exit_code,
    )


def _benchmarks(found: Bisection, at_last_step: Records) -> Records:
    """Each benchmark that is slower from end to end, with what the first bad build did to it."""
    known = {one["name"]: one for one in at_last_step if found.first_bad}
    return [
        {"name": name, **known.get(name, {}), "total_change": total.fraction}
        for name, total in found.slowdowns.items()
    ]


def step_line(step: Step) -> str:
    question, left = step.question, units.count(step.builds_left, "build")
    return f"{question.new} against {question.old}, of {left} in question: {step.answer}: {_note(step)}"


def _doubt(impasse: Impasse, last: Step) -> str:
    doubts = last.trial.comparison.conclusion.doubts if last.trial.comparison else ()
    return _IMPASSES[impasse].format(
        old=last.question.old,
        new=last.question.new,
        doubt=next(iter(sentences(doubts)), "a slowdown is not proven"),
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
    more = " The slowdown came in several steps." if found.unexplained else ""
    return f"{blamed}. Against {found.last_good}, {_note(last)}.{more}"


def _note(step: Step) -> str:
    if step.answer is Answer.BROKEN:
        return "; ".join(f"stepped over {build} ({fault})" for build, fault in step.trial.faults.items())
    if step.slower:
        name, worst = max(step.slower.items(), key=lambda item: item[1].size)
        others = f", and {len(step.slower) - 1} more" if len(step.slower) > 1 else ""
        if worst.metric.is_typical_time:
            return f"{name} is slower by {why.amount(worst).removeprefix('+')}{others}"
        return f"{name} is worse ({worst.metric.name} {why.amount(worst)}){others}"
    return "nothing is slower" if step.answer is Answer.GOOD else "the measurement cannot tell"


def _findings(found: Bisection, comparison: Comparison | None) -> Iterator[Block]:
    results = (
        [one for one in comparison.results if one.name in found.slowdowns]
        if comparison and found.first_bad
        else []
    )
    at_step = {r.name: c for r in results for c in r.changes if c.metric == found.slowdowns[r.name].metric}
    names = sorted(found.slowdowns, key=lambda name: -at_step.get(name, found.slowdowns[name]).size)
    rows = [_cells(name, at_step.get(name), found.slowdowns[name]) for name in names]
    yield from finding_blocks(moved := groups(results))
    yield Table(
        "Slower",
        ("benchmark", "metric", f"at {found.first_bad}", "noise", "from end to end"),
        rows,
        tables.BRIEF,
    )
    yield from flame_graphs(moved)
    if found.unexplained:
        yield Paragraph(
            f"{found.first_bad} does not explain all of the slowdown in {units.listed(found.unexplained)}. "
            f"For the next step, bisect again with {found.first_bad} as the oldest build."
        )


def _cells(name: str, at_step: Change | None, total: Change) -> list[Cell]:
    metric = Cell("" if total.metric.is_typical_time else total.metric.name)
    noise = Cell(tables.noise(at_step) if at_step else "")
    return [Cell(name), metric, tables.change_cell(at_step), noise, tables.change_cell(total)]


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
        "slower": list(step.slower),
        "runs": [str(comparison.old.path), str(comparison.new.path)] if comparison else [],
    }
