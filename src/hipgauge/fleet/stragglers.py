"""The estimator against peers: which nodes stand apart, by their values or by an upgrade's changes."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hipgauge.fleet.nodes import Node
from hipgauge.judge import enforce
from hipgauge.judge.decide import decide, despite_scatter
from hipgauge.judge.options import Options
from hipgauge.metric import INSTRUCTIONS, RUNTIME_INSTRUCTIONS
from hipgauge.stats import constants as k
from hipgauge.stats.arrays import Floats
from hipgauge.stats.outliers import deviations
from hipgauge.summary.grid import Grid, Key
from hipgauge.verdict import Change, Details, Result

ProcessCosts = Callable[[int, Key], Sequence[float]]
"""For a node's place and a value on which its processes disagree: each one's, on the table's scale."""
MOST_EXPLAINED = 10
"""Nodes, since each means reading its run again."""


class Ranking:
    """Each kind of metric is ranked apart, since a count is far steadier than a time."""

    def __init__(self, grid: Grid, tolerances: Floats, rate: float) -> None:
        self.grid, self.tolerances = grid, tolerances
        self.usual, self.bounds = np.full((2, len(grid.keys)), np.nan)
        self.scores = np.full(grid.costs.shape, np.nan)
        self.proven = np.zeros(grid.costs.shape, bool)
        self.is_split = np.zeros(len(grid.keys), bool)
        kinds = defaultdict(list)
        for column in np.flatnonzero(np.isfinite(grid.costs).sum(axis=0) > 1).tolist():
            metric = grid.keys[column].metric
            kinds[metric.name if metric.is_steady else ""].append(column)
        for kind, columns in kinds.items():
            self._rank(columns, rate, steady=bool(kind))

    def _rank(self, columns: Sequence[int], rate: float, *, steady: bool) -> None:
        costs, errors, least = (
            self.grid.costs[:, columns],
            self.grid.errors[:, columns],
            self.tolerances[columns],
        )
        if steady:
            floor = math.log1p(self.grid.keys[columns[0]].metric.tolerance or 0) / k.FLEET_STEADINESS
            ranks, least = (
                deviations(costs, 0 * errors, rate, floor),
                np.maximum(least, k.COUNT_SCATTERS * np.nanmedian(errors, axis=0)),
            )
        else:
            ranks = deviations(costs, errors, rate)
        signs = (costs - ranks.usual > least) & (ranks.scores > k.EVIDENCE_SIGMAS)
        for row, (own, scores) in enumerate(zip(signs, ranks.scores, strict=True)):
            self.proven[row, columns] = own & ranks.beyond_doubt(scores[own].tolist())
        self.usual[columns], self.scores[:, columns], self.is_split[columns] = (
            ranks.usual,
            ranks.scores,
            ranks.is_split,
        )
        self.bounds[columns] = ranks.usual + np.maximum(least, ranks.bars[-1] * ranks.spreads)

    def change(self, row: int, column: int, options: Options, processes: Sequence[float] = ()) -> Change:
        key, usual, cost = (
            self.grid.keys[column],
            float(self.usual[column]),
            float(self.grid.costs[row, column]),
        )
        score, tolerance = float(self.scores[row, column]), float(self.tolerances[column])
        return Change(
            metric=key.metric,
            main=options.is_main(*key),
            old=key.metric.value(usual),
            new=key.metric.value(cost),
            size=cost - usual,
            tolerance=tolerance,
            significant=bool(self.proven[row, column]) or score < -k.EVIDENCE_SIGMAS,
            reach=tolerance,
            deviations=score,
            excesses=[one - float(self.bounds[column]) for one in processes],
        )

    @property
    def slow_group(self) -> tuple[int, ...]:
        """Where the fleet falls into two groups: the places of the nodes most often slow together."""
        groups = Counter(
            tuple(np.flatnonzero(slow).tolist()) for slow in self.proven.T[self.is_split] if slow.sum() > 1
        )
        return max(groups, key=lambda group: (groups[group], len(group)), default=())


@dataclass(frozen=True)
class Stragglers:
    ranking: Ranking
    nodes: Sequence[Node]
    processes: ProcessCosts
    details: Callable[[int, str], Details]
    options: Options
    restate: Callable[[int, Key, Change], Change] = lambda _row, _key, change: change

    def results(self) -> Iterator[list[Result]]:
        """For each node, its benchmarks that stand apart or are in doubt, worst first."""
        ranking, columns = self.ranking, self.ranking.grid.columns_by_name()
        keys, ranked = ranking.grid.keys, np.isfinite(ranking.scores)
        is_work = np.array([key.metric in (INSTRUCTIONS, RUNTIME_INSTRUCTIONS) for key in keys], bool)
        collapsed = (ranking.grid.costs - ranking.usual < -k.COLLAPSE) & is_work
        places = {key: column for column, key in enumerate(keys)}
        for row, node in enumerate(self.nodes):
            odd = np.flatnonzero(ranking.proven[row] | collapsed[row]).tolist()
            erratic = (places[key] for key in node.erratic if key in places and ranked[row, places[key]])
            odd += (column for column in erratic if despite_scatter(self._change(row, column)))
            results = []
            for name in dict.fromkeys(keys[column].name for column in odd):
                changes = [self._change(row, column) for column in columns[name] if ranked[row, column]]
                results.append(
                    enforce.waived(
                        decide(name, changes, (), self.details(row, name)), node.context, self.options
                    )
                )
            yield sorted(results, key=lambda result: -max(change.size for change in result.changes))

    def _change(self, row: int, column: int) -> Change:
        key = self.ranking.grid.keys[column]
        change = self.ranking.change(row, column, self.options, self.processes(row, key))
        return self.restate(row, key, change)
