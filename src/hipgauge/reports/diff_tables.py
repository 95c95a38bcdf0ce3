"""The tables that only a comparison has."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import median

from hipgauge import units
from hipgauge.compare.comparison import Comparison
from hipgauge.model import family
from hipgauge.render.report import Cell, Table
from hipgauge.reports import tables, why
from hipgauge.reports.findings import leading_change
from hipgauge.verdict import Result, Verdict

_CHANGED = (Verdict.REGRESSED, Verdict.IMPROVED)
_JUDGED = (*_CHANGED, Verdict.OK, Verdict.INCONCLUSIVE)


def families(comparison: Comparison) -> list[dict[str, object]]:
    by_family = defaultdict(list)
    for result in comparison.results:
        if result.main and not result.control:
            by_family[family(result.name)].append((result.verdict, result.main.fraction))
    return [
        {"family": name, "median_change": median(change for _, change in members)}
        | {kind.value: sum(verdict is kind for verdict, _ in members) for kind in _JUDGED}
        for name, members in sorted(by_family.items())
    ]


def family_table(comparison: Comparison, title: str) -> Table:
    def cell(value: object) -> Cell:
        if isinstance(value, float):
            return Cell.of(value, units.percent)
        return Cell(str(value), value if isinstance(value, int) else None)

    rows = [[cell(value) for value in summary.values()] for summary in families(comparison)]
    return Table(title, ("family", "median change", *_JUDGED), rows, tables.BRIEF)


def controls_table(comparisons: Mapping[str, Comparison]) -> Table:
    columns = [
        {r.name: r.main for r in side.results if r.control and r.main} for side in comparisons.values()
    ]
    names = sorted(set[str]().union(*columns))
    rows = [[Cell(name), *(tables.change_cell(column.get(name)) for column in columns)] for name in names]
    return Table("The machine's state, which is not judged", ("control", *comparisons), rows)


def matrix(reference: str, comparisons: Mapping[str, Comparison]) -> Table:
    """Each run against the first. Benchmarks that changed anywhere come first."""
    columns = [{one.name: one for one in side.results if not one.control} for side in comparisons.values()]
    changed = {name for column in columns for name, result in column.items() if result.verdict in _CHANGED}
    names = sorted(
        {name for column in columns for name in column}, key=lambda name: (name not in changed, name)
    )
    rows = [[Cell(name), *(_matrix_cell(column.get(name)) for column in columns)] for name in names]
    title = f"Against {reference}, with {tables.INTERVAL}s (* marks a change)"
    return Table(title, ("benchmark", *comparisons), rows, max(len(changed), tables.BRIEF))


def _matrix_cell(result: Result | None) -> Cell:
    if result is None:
        return Cell("-")
    time = tables.shown_change(result)
    change = time if time and time.moved else leading_change(result) or time or result.work
    if change is None or result.verdict is Verdict.ERROR:
        return tables.verdict_cell(result)
    said = f"{why.amount(change)}{'*' if change.moved else ''}"
    text = f"{said} ({tables.noise(change)})" if change.interval else f"{change.metric.name} {said}"
    return Cell(text, change.fraction, tables.verdict_cell(result).tone)
