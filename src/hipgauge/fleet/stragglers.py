"""Which nodes are slow beyond doubt, in a table of their figures or of what an upgrade did to those."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hipgauge.fleet.nodes import Node, Problem, reload_counted
from hipgauge.model import Run
from hipgauge.policy.limits import Limits
from hipgauge.stats.arrays import Floats
from hipgauge.stats.constants import COUNT_SCATTERS, COUNT_SPREAD, EVIDENCE_SIGMAS
from hipgauge.stats.outliers import Deviations, deviations
from hipgauge.summary.grid import Grid, Key
from hipgauge.summary.weighing import despite_scatter
from hipgauge.verdict import Row, Verdict, WorkChange

ProcessCosts = Callable[[int, Key], Sequence[float]]
"""For a node's place and a figure on which its processes disagree: each one's, on the table's scale."""
MOST_EXPLAINED = 10
"""Nodes, since each means reading its run again."""


class SlowFigure(NamedTuple):
    key: Key
    usual: float  # a cost
    excess: float
    score: float
    in_slow_group: bool = False
    """Whether the fleet falls into two groups on it."""
    note: str = ""
    work: WorkChange | None = None


@dataclass(frozen=True, slots=True)
class Stragglers:
    slow: list[list[SlowFigure]]
    """For each node, worst first."""
    erratic: list[Problem] = field(default_factory=list)

    @property
    def slow_group(self) -> tuple[int, ...]:
        """Where the fleet falls into two groups: the places of the nodes most often slow together."""
        places: dict[Key, list[int]] = defaultdict(list)
        for place, figures in enumerate(self.slow):
            for figure in figures:
                places[figure.key] += [place] * figure.in_slow_group
        groups = Counter(tuple(group) for group in places.values() if len(group) > 1)
        return max(groups, key=lambda group: (groups[group], len(group)), default=())


def find_stragglers(
    nodes: Sequence[Node], grid: Grid, tolerances: Floats, processes: ProcessCosts, limits: Limits
) -> Stragglers:
    """Counts are ranked apart from times, being far steadier."""
    found, tolerance = Stragglers([[] for _ in nodes]), dict(zip(grid.keys, tolerances, strict=True))
    shared = grid.shared_by(2)
    timed, counted = shared.only(~shared.is_work), shared.only(shared.is_work)
    rate, faster = limits.policy.false_alarm_rate, set()

    def unwaived(row: int, figures: Sequence[SlowFigure]) -> list[SlowFigure]:
        return [one for one in figures if not limits.waiver(one.key.name, nodes[row].context)]

    if timed.keys:
        ranks = deviations(timed.costs, timed.errors, rate)
        least = np.array([tolerance[key] for key in timed.keys])
        for row, node in enumerate(nodes):
            signs = unwaived(row, _signs(timed, ranks, row, least))
            proven = {one.key: one for one in signs if ranks.beyond_doubt([s.score for s in signs])}
            erratic = _erratic(timed, ranks, row, least, processes)
            proven |= {one.key: one for one in unwaived(row, erratic[Verdict.REGRESSED])}
            found.slow[row] += proven.values()
            if doubts := [] if proven else unwaived(row, erratic[Verdict.INCONCLUSIVE]):
                found.erratic.append(Problem(node.path, "erratic", [doubts[0].key, doubts[0].note]))
        gains = (ranks.usual - timed.costs > least) & (ranks.scores < -EVIDENCE_SIGMAS)
        faster = {(row, timed.keys[column].name) for row, column in np.argwhere(gains).tolist()}
    if counted.keys:
        ranks = deviations(counted.costs, 0 * counted.errors, rate, COUNT_SPREAD)
        unsteady = COUNT_SCATTERS * np.nanmedian(counted.errors, axis=0)
        least = np.maximum([tolerance[key] for key in counted.keys], unsteady)
        for row, slow in enumerate(found.slow):
            signs = [
                s
                for s in unwaived(row, _signs(counted, ranks, row, least))
                if (row, s.key.name) not in faster
            ]
            slow += signs if ranks.beyond_doubt([one.score for one in signs]) else []
    for slow in found.slow:
        slow.sort(key=lambda one: -one.excess)
    return found


def _signs(grid: Grid, ranks: Deviations, row: int, least: Floats) -> list[SlowFigure]:
    signs = (grid.costs[row] - ranks.usual > least) & (ranks.scores[row] > EVIDENCE_SIGMAS)
    return [_figure(grid, ranks, row, column) for column in np.flatnonzero(signs).tolist()]


def _erratic(
    grid: Grid, ranks: Deviations, row: int, least: Floats, processes: ProcessCosts
) -> dict[Verdict, list[SlowFigure]]:
    """Figures by the verdict of their single processes, which the node's own scatter cannot soften."""
    found: dict[Verdict, list[SlowFigure]] = defaultdict(list)
    bounds = (ranks.usual + np.maximum(least, ranks.bars[-1] * ranks.spreads)).tolist()
    for column, (key, bound) in enumerate(zip(grid.keys, bounds, strict=True)):
        if (costs := processes(row, key)) and max(costs) > bound and np.isfinite(grid.costs[row, column]):
            judged = despite_scatter(Row(name=key.name, verdict=Verdict.OK), [c - bound for c in costs])
            if judged.verdict is not Verdict.OK:
                found[judged.verdict].append(_figure(grid, ranks, row, column)._replace(note=judged.note))
    return found


def _figure(grid: Grid, ranks: Deviations, row: int, column: int) -> SlowFigure:
    usual, score = float(ranks.usual[column]), float(ranks.scores[row, column])
    excess = float(grid.costs[row, column]) - usual
    return SlowFigure(grid.keys[column], usual, excess, score, bool(ranks.is_split[column]))


def with_reasons(slow: Sequence[SlowFigure], old: Run | None, node: Node, limits: Limits) -> list[SlowFigure]:
    """With the node's counts against those of `old`, if both have any."""
    if not (slow and old and (new := reload_counted(node))):
        return list(slow)
    work = limits.work_changes(old, new, {one.key.name for one in slow})
    return [one._replace(work=work.get(one.key.name)) for one in slow]
