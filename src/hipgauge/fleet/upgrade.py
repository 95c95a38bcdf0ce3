"""What an upgrade did to the GPUs of one product. Each GPU is set against itself, and nothing is adjusted."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hipgauge.figures.summary import Key, grid_of
from hipgauge.fleet.nodes import Node, Problem
from hipgauge.fleet.pairing import Pair
from hipgauge.fleet.survey import Slow, gap, stragglers
from hipgauge.policy.limits import Limits
from hipgauge.stats.arrays import Floats
from hipgauge.stats.discoveries import discoveries
from hipgauge.stats.estimate import Estimate
from hipgauge.stats.outliers import common_changes
from hipgauge.verdict import GROSS_SLOWDOWN, Row, Verdict

_SOME_SIGN = 0.15


@dataclass(frozen=True, slots=True, kw_only=True)
class FleetRow(Row):
    key: Key
    change: float
    low: float
    high: float
    pairs: int
    suspect: bool
    """It looks much slower, but the GPUs are too few, or disagree too much, to prove it."""


@dataclass(frozen=True, slots=True)
class NodeChange:
    node: Node
    overall: float
    """The geometric mean of its changes, as a fraction."""
    worst: tuple[Key, float]
    slow: Sequence[Slow]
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


def judge_upgrade(device: str, pairs: Sequence[Pair], limits: Limits) -> Upgrade:
    changes = Counter((key, *values) for pair in pairs for key, values in pair.differences.items())
    grid = grid_of([node.figures for pair in pairs for node in pair])
    comparable = grid.revisions[0::2] == grid.revisions[1::2]
    columns = np.flatnonzero(comparable.any(axis=0)).tolist()
    keys = [grid.keys[column] for column in columns]
    differences = np.where(comparable, grid.logs[1::2] - grid.logs[0::2], np.nan)[:, columns]
    errors = np.hypot(grid.errors[0::2], grid.errors[1::2])[:, columns]
    levels = [np.nanmedian(grid.logs[0::2, column]) for column in columns]
    tolerances = np.array(
        [limits.tolerance(key.name, level) for key, level in zip(keys, levels, strict=True)]
    )

    estimates = common_changes(differences, errors)
    believed = discoveries([one.p_value() for one in estimates], limits.policy.false_alarm_rate)
    counts = np.isfinite(differences).sum(axis=0).tolist()
    rows = [
        _row(key, estimates[i], counts[i], tolerances[i], pairs[0].after, limits, believed=believed[i])
        for i, key in enumerate(keys)
    ]
    rows.sort(key=lambda row: (row.key.describes_host, list(Verdict).index(row.verdict), -abs(row.change)))
    nodes = _node_changes([pair.after for pair in pairs], keys, differences, errors, tolerances, limits)
    ranked = sorted(nodes, key=lambda one: (not one.slow, -one.overall))
    return Upgrade(device, dict(changes.most_common()), rows, ranked, list(_gaps(pairs)))


def _row(
    key: Key, size: Estimate, pairs: int, tolerance: float, node: Node, limits: Limits, *, believed: bool
) -> FleetRow:
    low, high = math.expm1(size.value - size.margin), math.expm1(size.value + size.margin)
    verdict, note = Verdict.OK, ""
    if believed and abs(size.value) > tolerance:
        verdict = Verdict.REGRESSED if size.value > 0 else Verdict.IMPROVED
    elif high > GROSS_SLOWDOWN or (size.value > tolerance and size.p_value() < _SOME_SIGN):
        verdict = Verdict.INCONCLUSIVE
    if key.describes_host:
        verdict, note = Verdict.OK, "describes the host, and is not judged"
    elif waiver := limits.waiver(key.name, node.context):
        verdict, note = Verdict.WAIVED, f"{verdict}, waived until {waiver.expires}: {waiver.reason}"
    return FleetRow(
        name=key.name,
        key=key,
        verdict=verdict,
        note=note,
        change=math.expm1(size.value),
        low=low,
        high=high,
        pairs=pairs,
        blind=verdict is Verdict.INCONCLUSIVE and high > GROSS_SLOWDOWN,
        suspect=verdict is Verdict.INCONCLUSIVE
        and size.value > 2 * tolerance
        and size.p_value() < _SOME_SIGN,
    )


def _node_changes(
    nodes: Sequence[Node],
    keys: Sequence[Key],
    table: Floats,
    errors: Floats,
    tolerances: Floats,
    limits: Limits,
) -> Iterator[NodeChange]:
    table = np.where([key.describes_host for key in keys], np.nan, table)
    outlying = stragglers(nodes, keys, table, errors, tolerances, limits)
    tolerance = dict(zip(keys, tolerances, strict=True))
    for node, own, slow in zip(nodes, table, outlying, strict=True):
        if np.isfinite(own).any():
            worst = keys[int(np.nanargmax(own))], math.expm1(np.nanmax(own))
            # A GPU that only missed the others' speed-up has not slowed down.
            slower = [one for one in slow if one.usual + one.excess > tolerance[one.key]]
            yield NodeChange(node, math.expm1(np.nanmean(own)), worst, slower)


def _gaps(pairs: Sequence[Pair]) -> Iterator[Problem]:
    for pair in pairs:
        lacking = [key for key in pair.before.figures if _lost(pair, key)]
        if lacking and not pair.after.faults:
            yield gap(pair.after, lacking)


def _lost(pair: Pair, key: Key) -> bool:
    before, after = pair
    if key in after.figures:
        return after.figures[key].revision != before.figures[key].revision
    return key.name in after.skipped or (key.metric != "p99" and before.selection == after.selection)
