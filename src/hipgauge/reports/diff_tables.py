"""The tables and charts of a comparison."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import median

from hipgauge import units
from hipgauge.compare.comparison import Comparison, DiffRow
from hipgauge.metric import Metric
from hipgauge.model import family
from hipgauge.render.report import CHANGE_TONES, Cell, Interval, IntervalChart, Table, Tone
from hipgauge.reports.why import work_cell
from hipgauge.stats.constants import CONFIDENCE
from hipgauge.verdict import Verdict

BRIEF = 15
CHANGED = (Verdict.REGRESSED, Verdict.IMPROVED)
_JUDGED = (*CHANGED, Verdict.OK, Verdict.INCONCLUSIVE)
_INTERVAL = f"{CONFIDENCE:.0%} interval"
_COLUMNS = ("change", _INTERVAL, "raw", "work")
_TONES = CHANGE_TONES | {Verdict.ERROR: Tone.BAD, Verdict.MISSING: Tone.BAD}


def is_news(row: DiffRow) -> bool:
    """A large change that is not proven must not look like no change."""
    if row.verdict is not Verdict.INCONCLUSIVE or row.doubt:
        return row.verdict in CHANGED or bool(row.doubt and row.compared)
    excludes_zero = row.low is not None and row.high is not None and (row.low > 0 or row.high < 0)
    return excludes_zero and abs(row.change or 0) > (row.threshold or 0)


def changed_tables(comparison: Comparison, labels: Sequence[str]) -> Iterator[Table]:
    """Rows come sorted, the largest change first."""
    for title, verdict, brief in (
        ("Regressed", Verdict.REGRESSED, BRIEF),
        ("Improved", Verdict.IMPROVED, BRIEF),
        ("Perhaps changed, but not proven", Verdict.INCONCLUSIVE, BRIEF // 3),
    ):
        rows = [[Cell(r.name), *_figures(r)] for r in comparison.rows if r.verdict is verdict and is_news(r)]
        yield Table(title, ("benchmark", *_COLUMNS, *labels, "note"), rows, brief)


def unjudged_table(comparison: Comparison, title: str) -> Table:
    rows = [
        [Cell(row.name), _verdict(row), Cell(row.note)]
        for row in comparison.rows
        if (row.verdict not in _JUDGED and not row.never_measured) or (row.doubt and not row.compared)
    ]
    return Table(title, ("benchmark", "verdict", "note"), rows, BRIEF)


def families(comparison: Comparison) -> list[dict[str, object]]:
    by_family = defaultdict(list)
    for row in (row for row in comparison.rows if row.change is not None):
        by_family[family(row.name)].append(row)
    return [
        {"family": name, "median_change": median(row.change or 0.0 for row in rows)}
        | {kind.value: sum(row.verdict is kind for row in rows) for kind in _JUDGED}
        for name, rows in by_family.items()
    ]


def family_table(comparison: Comparison, title: str) -> Table:
    def cell(value: object) -> Cell:
        if isinstance(value, float):
            return _percent(value)
        return Cell(str(value), value if isinstance(value, int) else None)

    rows = [[cell(value) for value in summary.values()] for summary in families(comparison)]
    return Table(title, ("family", "median change", "slower", "faster", "ok", "inconclusive"), rows, BRIEF)


def controls_table(comparisons: Mapping[str, Comparison]) -> Table:
    names = sorted({name for comparison in comparisons.values() for name in comparison.controls})
    rows = [[Cell(name), *(_percent(c.controls.get(name)) for c in comparisons.values())] for name in names]
    return Table("The machine's state, which is not judged", ("control", *comparisons), rows)


def full_table(comparison: Comparison, labels: Sequence[str], title: str) -> Table:
    rows = [[Cell(row.name), _verdict(row), *_figures(row)] for row in comparison.rows]
    return Table(title, ("benchmark", "verdict", *_COLUMNS, *labels, "note"), rows, 0)


def matrix(reference: str, comparisons: Mapping[str, Comparison]) -> Table:
    """Each run against the first. Benchmarks that changed anywhere come first."""
    columns = [{row.name: row for row in comparison.rows} for comparison in comparisons.values()]
    changed = {name for column in columns for name, row in column.items() if row.verdict in CHANGED}
    names = sorted({name for column in columns for name in column}, key=lambda n: (n not in changed, n))
    rows = [[Cell(name), *(_matrix_cell(column.get(name)) for column in columns)] for name in names]
    title = f"Against {reference}, with {_INTERVAL}s (* marks a change)"
    return Table(title, ("benchmark", *comparisons), rows, max(len(changed), BRIEF))


def _matrix_cell(row: DiffRow | None) -> Cell:
    if row is None:
        return Cell("-")
    if row.change is None:
        return work_cell(row) if row.compared and not row.obstacle() else _verdict(row)
    mark = "*" if row.verdict in CHANGED else ""
    return Cell(f"{change(row)}{mark} ({interval(row)})", row.change, _tone(row))


def interval_chart(comparison: Comparison, title: str) -> IntervalChart:
    intervals = [
        Interval(row.name, row.change, row.low, row.high, _tone(row))
        for row in comparison.rows
        if row.change is not None and row.low is not None and row.high is not None
    ]
    return IntervalChart(f"{title}, with {_INTERVAL}s", sorted(intervals, key=lambda found: -found.change))


def change(row: DiffRow) -> str:
    return "" if row.change is None else Metric.named(row.metric).spell_change(row.change, row.old, row.new)


def interval(row: DiffRow) -> str:
    if row.low is None or row.high is None:
        return ""
    if 0 in (row.old, row.new) and row.old != row.new:
        return ""
    return "unknown" if math.isinf(row.high) else f"{units.percent(row.low)} to {units.percent(row.high)}"


def _figures(row: DiffRow) -> list[Cell]:
    return [
        Cell(change(row), row.change, _tone(row)),
        Cell(interval(row), row.low),
        _percent(None if row.raw_change == row.change else row.raw_change),
        work_cell(row),
        *(Cell.of(value, Metric.named(row.metric).spell) for value in (row.old, row.new)),
        Cell(row.note),
    ]


def _percent(change: float | None) -> Cell:
    return Cell.of(change, units.percent)


def _verdict(row: DiffRow) -> Cell:
    return Cell(row.verdict.value, list(Verdict).index(row.verdict), _tone(row))


def _tone(row: DiffRow) -> Tone:
    return _TONES.get(row.verdict, Tone.PLAIN)
