"""What `ab` adds to the report on a comparison: what each set-up ran, and how far the turns got."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hipgauge import units
from hipgauge.compare.turns import NOT_ASKED, Turns
from hipgauge.measure.libraries import library_identities, loaded_libraries
from hipgauge.measure.locate import SEARCH_PATH
from hipgauge.measure.setups import Side
from hipgauge.render.report import Cell, Command, Details, Paragraph, Report, Table
from hipgauge.variables import shown


def with_setups(report: Report, sides: Sequence[Side], again: Sequence[str]) -> Report:
    place = next(i for i, block in enumerate(report.blocks) if isinstance(block, Details)) + 1
    return replace(
        report,
        blocks=[
            *report.blocks[:place],
            _setups_table(sides),
            *report.blocks[place:],
            Command("To report on these runs again", again),
        ],
        warnings=[*_search_path_warnings(sides), *report.warnings],
        data={**report.data, "setups": _setups_data(sides)},
    )


def with_turns(report: Report, turns: Turns, precision: float) -> Report:
    """After `with_setups`, whose command stays last."""
    goal = f"the precision of ±{precision:.1%}"
    if turns.undecided:
        ending = f"{units.count(len(turns.undecided), 'benchmark')} had not reached {goal}"
    else:
        ending = f"every benchmark that could be compared had reached {goal}"
    *blocks, command = report.blocks
    return replace(
        report,
        blocks=[
            *blocks,
            Paragraph(f"{_method(turns)} After {units.count(turns.count, 'turn')}, {ending}."),
            command,
        ],
        warnings=[*_fallbacks(turns), *report.warnings],
        data={
            **report.data,
            "turns": turns.count,
            "lockstep": turns.in_lockstep,
            "fresh_benchmarks": turns.alone,
            "undecided": turns.undecided,
        },
    )


def _method(turns: Turns) -> str:
    fresh = "In each turn, each set-up had a fresh process to itself"
    if not turns.in_lockstep:
        return f"{fresh}: these benchmarks need that." if turns.alone else f"{fresh}."
    alive = "In each turn, a new process of each set-up measured in lockstep with the others"
    if not turns.alone:
        return f"{alive}."
    return f"{alive}, apart from {units.count(len(turns.alone), 'benchmark')} that must have a fresh process."


def _fallbacks(turns: Turns) -> Iterator[str]:
    if turns.why_no_lockstep not in ("", NOT_ASKED):
        yield f"no lockstep, so intervals are wider: {turns.why_no_lockstep}"
    if turns.why_no_work not in ("", NOT_ASKED) and any(side.bench.is_ours for side in turns.sides()):
        yield f"work was not counted: {turns.why_no_work}"


def _search_path_warnings(sides: Sequence[Side]) -> Iterator[str]:
    first, *others = sides
    for side in others:
        if side.variables.get(SEARCH_PATH) == first.variables.get(SEARCH_PATH):
            continue
        if not library_identities(side.context):
            yield f"{side.name} does not name its libraries, so {SEARCH_PATH} may have done nothing"
        elif library_identities(side.context) == library_identities(first.context):
            yield f"{side.name} loaded the same GPU libraries as {first.name}, despite its {SEARCH_PATH}"


def _setups_data(sides: Sequence[Side]) -> list[dict[str, object]]:
    return [
        {
            "name": side.name,
            "executable": str(side.bench.path),
            "environment": _shown_variables(side),
            "libraries": list(map(str, loaded_libraries(side.context))),
        }
        for side in sides
    ]


def _setups_table(sides: Sequence[Side]) -> Table:
    rows = []
    for side in sides:
        facts = [("ran", str(side.bench.path))]
        facts += (("set", f"{name}={value}") for name, value in _shown_variables(side).items())
        facts += (("loaded", str(library)) for library in loaded_libraries(side.context))
        rows += [[Cell(side.name), Cell(verb), Cell(what)] for verb, what in facts]
    return Table("Set-ups", ("set-up", "fact", "value"), rows)


def _shown_variables(side: Side) -> dict[str, str]:
    return {name: shown(name, value) for name, value in side.bench.environment.items()}
