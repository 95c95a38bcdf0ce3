"""What an upgrade did to the GPUs of one product. Each GPU is set against itself, and nothing is adjusted."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from hipgauge.figures.summary import TAIL, Grid, Key, grid_of
from hipgauge.fleet.nodes import Node, Problem
from hipgauge.fleet.pairing import RunPair
from hipgauge.fleet.survey import SlowFigure, gap, stragglers
from hipgauge.metric import as_change
from hipgauge.model import is_host_control
from hipgauge.policy.enforce import waived
from hipgauge.policy.limits import Limits
from hipgauge.stats.arrays import Floats
from hipgauge.stats.constants import UPGRADE_SIGN
from hipgauge.stats.discoveries import discoveries
from hipgauge.stats.estimate import Estimate
from hipgauge.stats.outliers import common_changes
from hipgauge.verdict import GROSS_SLOWDOWN, Row, Verdict

_UNPROVEN = "show signs of a large slowdown, but no proof"


@dataclass(frozen=True, slots=True, kw_only=True)
class FleetRow(Row):
    key: Key
    change: float
    low: float
    high: float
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
    changes: dict[tuple[str, str, str], int]
    """On how many GPUs a field went from one value to another."""
    rows: Sequence[FleetRow]
    nodes: Sequence[NodeChange]
    """Worst first."""
    problems: Sequence[Problem]


def judge_upgrade(device: str, pairs: Sequence[RunPair], limits: Limits) -> Upgrade:
    changes = Counter((key, *values) for pair in pairs for key, values in pair.differences.items())
    grid = grid_of([node.figures for pair in pairs for node in pair])
    comparable = grid.revisions[0::2] == grid.revisions[1::2]
    columns = np.flatnonzero(comparable.any(axis=0)).tolist()
    keys = [grid.keys[column] for column in columns]
    differences = np.where(comparable, grid.costs[1::2] - grid.costs[0::2], np.nan)[:, columns]
    errors = np.hypot(grid.errors[0::2], grid.errors[1::2])[:, columns]
    tolerances = limits.tolerances(keys, grid.costs[0::2, columns])

    estimates = common_changes(differences, errors) if keys else []
    believed = discoveries([one.p_value() for one in estimates], limits.policy.false_alarm_rate)
    counts = np.isfinite(differences).sum(axis=0).tolist()
    rows = [
        row if is_host_control(row.name) else waived(row, limits.waiver(row.name, pairs[0].after.context))
        for row in map(_row, keys, estimates, counts, tolerances, believed)
    ]
    rows.sort(key=lambda row: (is_host_control(row.name), list(Verdict).index(row.verdict), -abs(row.change)))
    judged = np.where([is_host_control(key.name) for key in keys], np.nan, differences)
    nodes = _node_changes(
        [pair.after for pair in pairs], Grid(keys, judged, errors, errors), tolerances, limits
    )
    ranked = sorted(nodes, key=lambda one: (not one.slow, -one.overall))
    return Upgrade(device, dict(changes.most_common()), rows, ranked, list(_gaps(pairs)))


def _row(key: Key, size: Estimate, pairs: int, tolerance: float, believed: bool) -> FleetRow:
    low, high = as_change(size.value - size.margin), as_change(size.value + size.margin)
    verdict, some_sign = Verdict.OK, size.p_value() < UPGRADE_SIGN
    if believed and abs(size.value) > tolerance:
        verdict = Verdict.REGRESSED if size.value > 0 else Verdict.IMPROVED
    elif high > GROSS_SLOWDOWN or (size.value > tolerance and some_sign):
        verdict = Verdict.INCONCLUSIVE
    verdict = Verdict.OK if is_host_control(key.name) else verdict
    blind = verdict is Verdict.INCONCLUSIVE and high > GROSS_SLOWDOWN
    doubt = _UNPROVEN if some_sign and size.value > 2 * tolerance else ""
    row = partial(FleetRow, name=key.name, key=key, pairs=pairs, verdict=verdict, blind=blind, doubt=doubt)
    return row(change=as_change(size.value), low=low, high=high)


def _node_changes(nodes: Sequence[Node], grid: Grid, least: Floats, limits: Limits) -> Iterator[NodeChange]:
    keys, tolerance = grid.keys, dict(zip(grid.keys, least, strict=True))
    for node, own, slow in zip(nodes, grid.costs, stragglers(nodes, grid, least, limits), strict=True):
        if np.isfinite(own).any():
            worst = keys[int(np.nanargmax(own))], as_change(np.nanmax(own))
            # A GPU that only missed the others' speed-up has not slowed down.
            slower = [one for one in slow if one.usual + one.excess > tolerance[one.key]]
            yield NodeChange(node, as_change(np.nanmean(own)), worst, slower)


def _gaps(pairs: Sequence[RunPair]) -> Iterator[Problem]:
    for pair in pairs:
        lacking = [key for key in pair.before.figures if _lost(pair, key)]
        if lacking and not pair.after.faults:
            yield gap(pair.after, lacking)


def _lost(pair: RunPair, key: Key) -> bool:
    before, after = pair
    if key in after.figures:
        return after.figures[key].revision != before.figures[key].revision
    return key.name in after.skipped or (key.metric != TAIL and before.selection == after.selection)
