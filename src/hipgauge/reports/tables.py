"""The tables and charts of judged benchmarks. Every command shares these."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from hipgauge import units
from hipgauge.metric import Metric, as_change
from hipgauge.render.report import CHANGE_TONES, Cell, Interval, IntervalChart, Table, Tone
from hipgauge.reports import why
from hipgauge.reports.sentences import note
from hipgauge.stats.constants import CONFIDENCE
from hipgauge.verdict import Change, Result, Verdict

BRIEF = 15
INTERVAL = f"{CONFIDENCE:.0%} interval"
_TONES = CHANGE_TONES | {Verdict.ERROR: Tone.BAD, Verdict.MISSING: Tone.BAD}


def shown_change(result: Result) -> Change | None:
    """Its time. A tail speaks for it only where that alone regressed."""
    tail = next(
        (one for one in result.changes if one.is_red and not one.main and not one.metric.is_steady), None
    )
    return tail if tail and not (result.main and result.main.is_red) else result.main


def noise(change: Change) -> str:
    """Its interval, or else its limit."""
    if change.interval is None:
        return "" if change.limit is None else f"limit {_limit(change).text}"
    return _interval(change).text


def result_tables(results: Sequence[Result], labels: Sequence[str] = ("was", "now")) -> Iterator[Table]:
    """`results` come sorted, the worst first. Text and Markdown show only what is news."""
    by_verdict = defaultdict(list)
    for result in (result for result in results if not result.control):
        is_compared = result.verdict is Verdict.REGRESSED or (
            result.changes and result.verdict is not Verdict.ERROR
        )
        by_verdict[result.verdict if is_compared else None].append(result)
    uncompared = by_verdict[None]
    doubtful = sorted(
        by_verdict[Verdict.INCONCLUSIVE], key=lambda one: (not one.obstacle, any(one.covered_by))
    )
    pressing = sum(bool(one.obstacle) or not any(one.covered_by) for one in doubtful)
    yield result_table("Regressed", by_verdict[Verdict.REGRESSED], labels, BRIEF)
    yield _statuses("Without a measurement", [one for one in uncompared if one.obstacle], BRIEF)
    yield result_table("Inconclusive", doubtful, labels, min(pressing, BRIEF // 3))
    yield result_table("Improved", by_verdict[Verdict.IMPROVED], labels, BRIEF // 3)
    yield result_table("Waived", by_verdict[Verdict.WAIVED], labels, None)
    yield _statuses(
        "Not judged", [one for one in uncompared if not one.obstacle and not one.never_measured], 3
    )
    yield result_table("Unchanged, the closest to a regression first", by_verdict[Verdict.OK], labels, 0)
    yield _statuses("Never measured here", [one for one in uncompared if one.never_measured], 0)


def _statuses(title: str, results: Sequence[Result], brief: int) -> Table:
    rows = [[Cell(result.name), verdict_cell(result), Cell(note(result))] for result in results]
    return Table(title, ("benchmark", "verdict", "why"), rows, brief)


def result_table(title: str, results: Sequence[Result], labels: Sequence[str], brief: int | None) -> Table:
    columns = ("benchmark", *labels, "raw", "change", "limit", INTERVAL, "work", "also", "note")
    return Table(title, columns, list(map(_cells, results)), brief)


def _cells(result: Result) -> list[Cell]:
    change, work = shown_change(result), result.work
    also = (one for one in result.changes if one.moved and one is not change and one is not work)
    name, time = result.name, [Cell("")] * 6
    if change:
        name += "" if change.metric.is_typical_time else f" ({change.metric.name})"
        is_adjusted = change.raw is not None and abs(change.raw - change.size) > 5e-4
        time = [
            *(Cell.of(value, change.metric.spell) for value in (change.old, change.new)),
            Cell.of(as_change(change.raw or 0) if is_adjusted else None, units.percent),
            change_cell(change),
            _limit(change),
            _interval(change),
        ]
    others = Cell(", ".join(f"{one.metric.name} {why.amount(one)}" for one in also))
    return [Cell(name), *time, change_cell(work), others, Cell(note(result))]


def change_cell(change: Change | None) -> Cell:
    if change is None:
        return Cell("")
    return Cell(why.amount(change), change.fraction, CHANGE_TONES.get(change.verdict, Tone.PLAIN))


def verdict_cell(result: Result) -> Cell:
    return Cell(result.verdict.value, result.verdict.rank, _TONES.get(result.verdict, Tone.PLAIN))


def _limit(change: Change) -> Cell:
    if change.limit is None:
        return Cell("")
    return Cell(units.percent(limit := as_change(change.limit)) + ("*" if change.pooled else ""), limit)


def _interval(change: Change) -> Cell:
    if change.interval is None or (min(change.old, change.new) <= 0 and change.old != change.new):
        return Cell("")
    low, high = map(as_change, change.interval)
    return Cell("unknown" if math.isinf(high) else f"{units.percent(low)} to {units.percent(high)}", low)


def reach_table(results: Iterable[Result], title: str = "What could have been seen") -> Table:
    """For each metric, the smallest worsening that would have shown."""
    by_metric = defaultdict(list)
    for result in (one for one in results if not one.control and one.verdict is not Verdict.WAIVED):
        for change in (one for one in result.changes if not (one.moved and one.interval)):
            by_metric["time" if change.metric.is_typical_time else change.metric.name].append(change)
    rows = []
    for name, changes in by_metric.items():
        metric = changes[0].metric
        reaches = sorted(_smallest_visible(change) for change in changes)
        sizes = (reaches[len(reaches) * tenths // 10] for tenths in (5, 9))
        rows.append(
            [
                Cell(name),
                Cell(str(len(changes)), len(changes)),
                *(_reach_cell(metric, size) for size in sizes),
            ]
        )
    return Table(title, ("in", "benchmarks", "on half of them", "on nine in ten"), rows)


def _smallest_visible(change: Change) -> float:
    if not change.metric.offset:
        return as_change(change.reach)
    more = (change.old + change.metric.offset) * as_change(change.reach)
    return math.floor(more) + 1 if change.metric.counted and math.isfinite(more) else more


def _reach_cell(metric: Metric, size: float) -> Cell:
    if not math.isfinite(size):
        return Cell("nothing", size)
    return Cell(
        f"+{metric.spell(size)}" if metric.offset and not metric.relative else units.percent(size), size
    )


def change_charts(results: Sequence[Result], side: str = "") -> Iterator[IntervalChart]:
    limits = "Each change, and the limits within which it is noise."
    for title, changes in (
        ("Time", map(shown_change, results)),
        ("Work", (result.work for result in results)),
    ):
        found = [
            (r.name, change) for r, change in zip(results, changes, strict=True) if change and not r.control
        ]
        bars = sorted(filter(None, (_bar(*pair) for pair in found)), key=lambda bar: -bar.change)
        if any(change.interval for _, change in found):
            yield IntervalChart(f"{title}{side}, with {INTERVAL}s", bars)
        else:
            yield IntervalChart(f"{title}{side}", bars, limits)


def _bar(name: str, change: Change) -> Interval | None:
    if change.interval:
        low, high = map(as_change, change.interval)
        return Interval(name, change.fraction, low, high, CHANGE_TONES.get(change.verdict, Tone.PLAIN))
    if change.limit is None:
        return None
    return Interval.in_band(name, change.fraction, as_change(change.limit), change.verdict)
