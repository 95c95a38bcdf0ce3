"""What an upgrade did to the GPUs of one product. Each GPU is set against itself, and nothing is adjusted."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from hipgauge import remarks
from hipgauge.fleet.nodes import Node, Problem, reload_counted
from hipgauge.fleet.pairing import RunPair
from hipgauge.fleet.stragglers import MOST_EXPLAINED, SlowFigure, find_stragglers, with_reasons
from hipgauge.fleet.survey import gap
from hipgauge.metric import Metric, as_change
from hipgauge.model import is_host_control
from hipgauge.policy.enforce import waived
from hipgauge.policy.limits import Limits
from hipgauge.stats.arrays import Floats
from hipgauge.stats.constants import (
    CLEARLY_BEYOND,
    COUNT_SCATTERS,
    EVIDENCE_SIGMAS,
    PAIRED_NOISE,
    UPGRADE_SIGN,
)
from hipgauge.stats.discoveries import discoveries
from hipgauge.stats.estimate import Estimate
from hipgauge.stats.outliers import common_changes
from hipgauge.summary.grid import Grid, Key, grid_of
from hipgauge.summary.summaries import Summaries
from hipgauge.summary.weighing import despite_scatter, with_work
from hipgauge.summary.work import count_change
from hipgauge.verdict import GROSS_SLOWDOWN, Row, Verdict, WorkChange


@dataclass(frozen=True, slots=True, kw_only=True)
class FleetRow(Row):
    key: Key
    low: float | None = None
    high: float | None = None
    old: float | None = None
    new: float | None = None
    pairs: int


@dataclass(frozen=True, slots=True)
class NodeChange:
    node: Node
    overall: float
    """The geometric mean of its changes, as a fraction."""
    worst: tuple[Key, float]
    slow: Sequence[SlowFigure]
    """Where it slowed down, and by far more than the fleet."""


@dataclass(frozen=True, slots=True)
class Upgrade:
    device: str
    pairs: Sequence[RunPair]
    changes: dict[tuple[str, str, str], int]
    """On how many GPUs a field went from one value to another."""
    rows: Sequence[FleetRow]
    nodes: Sequence[NodeChange]
    """Worst first."""
    problems: Sequence[Problem]
    set_aside: Collection[Path] = ()
    """The later runs of sick nodes, on which `rows` do not rest."""


def judge_upgrade(device: str, pairs: Sequence[RunPair], limits: Limits) -> Upgrade:
    changes = Counter((key, *values) for pair in pairs for key, values in pair.differences.items())
    runs = [node for pair in pairs for node in pair]
    grid = grid_of([node.figures for node in runs]).with_one_count([node.context for node in runs])
    grid = grid.only((grid.revisions[0::2] == grid.revisions[1::2]).any(axis=0))
    before, after = (Grid(grid.keys, *(table[side::2] for table in grid[1:])) for side in (0, 1))
    moved = after._replace(
        costs=np.where(before.revisions == after.revisions, after.costs - before.costs, np.nan),
        errors=np.hypot(before.errors, after.errors),
    )
    tolerances = limits.tolerances(grid.keys, before.costs)

    levels = {
        key: [
            key.metric.value(np.nanquantile(side.costs[:, c], 0.5, method="lower"))
            for side in (before, after)
        ]
        for c, key in enumerate(grid.keys)
    }
    timed = [
        replace(row, old=levels[row.key][0], new=levels[row.key][1])
        for row in _timed_rows(pairs, moved, tolerances, limits.policy.false_alarm_rate)
    ]
    rows = list(_with_work(timed, _work_changes(pairs, before, moved, tolerances), moved, limits))
    context = pairs[0].after.context
    rows = [
        row if is_host_control(row.name) else waived(row, limits.waiver(row.name, context)) for row in rows
    ]
    rows.sort(key=lambda r: (is_host_control(r.name), list(Verdict).index(r.verdict), -abs(r.change or 0)))
    nodes, erratic = _node_changes(pairs, moved, tolerances, limits)
    problems = [*_gaps(pairs, {key.metric for key in grid.keys}, limits), *erratic]
    return Upgrade(device, pairs, dict(changes.most_common()), rows, nodes, problems)


def _timed_rows(
    pairs: Sequence[RunPair], moved: Grid, tolerances: Floats, false_share: float
) -> Iterator[FleetRow]:
    timed, tolerances = moved.only(~moved.is_work), tolerances[~moved.is_work]
    estimates = common_changes(timed.costs, timed.errors) if timed.keys else []
    believed = discoveries([one.p_value() for one in estimates], false_share)
    counts = np.isfinite(timed.costs).sum(axis=0).tolist()
    rows = map(_row, timed.keys, estimates, counts, tolerances, believed)
    for row, costs, tolerance in zip(rows, timed.costs.T, tolerances, strict=True):
        bound = tolerance + EVIDENCE_SIGMAS * PAIRED_NOISE
        own = [
            despite_scatter(replace(row, verdict=Verdict.OK), [cost - bound for cost in found])
            for pair in compress(pairs, np.isfinite(costs))
            if (found := _process_changes(pair, row.key))
        ]
        slower = [one for one in own if one.verdict is Verdict.REGRESSED]
        yield slower[0] if 2 * len(slower) > row.pairs and not is_host_control(row.name) else row


def _process_changes(pair: RunPair, key: Key) -> list[float]:
    """Where the later run's processes disagree: each against the earlier figure, at its slowest."""
    if not ((costs := pair.after.erratic.get(key)) and (old := pair.before.figures.get(key))):
        return []
    return [cost - key.metric.cost(old.value) - EVIDENCE_SIGMAS * old.error for cost in costs]


def _work_changes(
    pairs: Sequence[RunPair], before: Grid, moved: Grid, tolerances: Floats
) -> dict[str, WorkChange]:
    """The median GPU's change in each count, with the shares of a typical GPU to say why."""
    if not (columns := np.flatnonzero(moved.is_work).tolist()):
        return {}
    changes = moved.costs[:, columns]
    medians = np.nanquantile(changes, 0.5, axis=0, method="lower")
    typical = pairs[int(np.nan_to_num(np.abs(changes - medians), nan=1.0).sum(axis=1).argmin())]
    sides = [Summaries(run) if (run := reload_counted(node)) else None for node in typical]
    found = {}
    for column, change in zip(columns, medians, strict=True):
        (name, count), level = moved.keys[column], np.nanmedian(before.costs[:, column])
        old, new = (
            (side.counts(name) if side else {}) | {count.name: count.value(cost)}
            for side, cost in zip(sides, (level, level + change), strict=True)
        )
        unsteady = min(COUNT_SCATTERS * float(np.nanmedian(moved.errors[:, column])), CLEARLY_BEYOND)
        found[name] = count_change(count, old, new, as_change(tolerances[column]), unsteady)
    return found


def _with_work(
    timed: Iterable[FleetRow], work: Mapping[str, WorkChange], moved: Grid, limits: Limits
) -> Iterator[FleetRow]:
    waiting = dict(work)
    for row in timed:
        yield row if limits.is_extra_tail(row.key) else with_work(row, waiting.pop(row.name, None))
    for key, costs in zip(moved.keys, moved.costs.T, strict=True):
        if key.metric.is_work and key.name in waiting:
            row = FleetRow(name=key.name, key=key, verdict=Verdict.NEW, pairs=int(np.isfinite(costs).sum()))
            yield with_work(row, waiting[key.name])


def _row(key: Key, size: Estimate, pairs: int, tolerance: float, believed: bool) -> FleetRow:
    low, high = as_change(size.value - size.margin), as_change(size.value + size.margin)
    verdict, some_sign = Verdict.OK, size.p_value() < UPGRADE_SIGN
    if believed and abs(size.value) > tolerance:
        verdict = Verdict.REGRESSED if size.value > 0 else Verdict.IMPROVED
    elif high > GROSS_SLOWDOWN or (size.value > tolerance and some_sign):
        verdict = Verdict.INCONCLUSIVE
    verdict = Verdict.OK if is_host_control(key.name) else verdict
    blind = verdict is Verdict.INCONCLUSIVE and high > GROSS_SLOWDOWN
    doubt = remarks.UNPROVEN if some_sign and size.value > 2 * tolerance else ""
    row = partial(FleetRow, name=key.name, key=key, pairs=pairs, verdict=verdict, blind=blind, doubt=doubt)
    return row(change=as_change(size.value), low=low, high=high)


def _node_changes(
    pairs: Sequence[RunPair], moved: Grid, tolerances: Floats, limits: Limits
) -> tuple[list[NodeChange], list[Problem]]:
    """Worst first, and the GPUs whose processes disagree too much to vouch for them."""
    columns = [not is_host_control(key.name) for key in moved.keys]
    grid, tolerance = moved.only(columns), dict(zip(moved.keys, tolerances, strict=True))
    nodes = [pair.after for pair in pairs]
    found = find_stragglers(
        nodes, grid, tolerances[columns], lambda i, key: _process_changes(pairs[i], key), limits
    )
    is_timed, changes, explained = ~grid.is_work, [], 0
    for pair, own, slow in zip(pairs, grid.costs, found.slow, strict=True):
        if np.isfinite(own).any():
            worst = grid.keys[int(np.nanargmax(own))], as_change(np.nanmax(own))
            overall = np.nanmean(own[is_timed] if np.isfinite(own[is_timed]).any() else own)
            # A GPU that only missed the others' speed-up has not slowed down.
            slower = [one for one in slow if one.usual + one.excess > tolerance[one.key]]
            if slower and (explained := explained + 1) <= MOST_EXPLAINED:
                slower = with_reasons(slower, reload_counted(pair.before), pair.after, limits)
            changes.append(NodeChange(pair.after, as_change(overall), worst, slower))
        elif not pair.after.faults:
            found.erratic.append(Problem(pair.after.path, "nothing shared"))
    return sorted(changes, key=lambda one: (not one.slow, -one.overall)), found.erratic


def _gaps(pairs: Sequence[RunPair], judged: Collection[Metric], limits: Limits) -> Iterator[Problem]:
    """A run with only time, or only work, is not asked for the other."""
    for pair in pairs:
        asked = {is_work: pair.after.has(work=is_work) for is_work in (False, True)}
        keys = (key for key in pair.before.figures if key.metric in judged or not key.metric.is_work)
        lacking = [key for key in keys if asked[key.metric.is_work] and _lost(pair, key, limits)]
        if lacking and not pair.after.faults:
            yield gap(pair.after, lacking)


def _lost(pair: RunPair, key: Key, limits: Limits) -> bool:
    before, after = pair
    if key in after.figures:
        return after.figures[key].revision != before.figures[key].revision
    is_expected = not limits.is_extra_tail(key) and before.selection == after.selection
    return key.name in after.skipped or (is_expected and key.name not in after.waived_failures)
