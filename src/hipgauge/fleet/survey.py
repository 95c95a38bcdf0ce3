"""The odd GPUs among many of one product. Figures are not adjusted: a slow machine is the finding."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hipgauge import fingerprint
from hipgauge.figures.summary import TAIL, Grid, Key, grid_of
from hipgauge.fleet.nodes import Node, Problem
from hipgauge.policy.limits import Limits
from hipgauge.stats.arrays import Floats
from hipgauge.stats.constants import EVIDENCE_SIGMAS
from hipgauge.stats.outliers import deviations


class SlowFigure(NamedTuple):
    key: Key
    usual: float  # a cost
    excess: float
    score: float


@dataclass(frozen=True, slots=True)
class Outlier:
    node: Node
    slow: Sequence[SlowFigure]
    """Worst first."""
    differences: dict[str, tuple[str, str]]
    """The value that most have, and this one's."""
    other_software: bool
    throttled: bool


@dataclass(frozen=True, slots=True)
class Survey:
    device: str
    nodes: Sequence[Node]
    outliers: Sequence[Outlier]
    problems: Sequence[Problem]
    split: dict[str, Counter[str]]
    """The fields on which the GPUs have no majority."""
    mostly_throttled: bool
    compared: int
    """How many benchmarks two or more GPUs have."""


def survey(device: str, nodes: Sequence[Node], limits: Limits) -> Survey:
    grid = grid_of([node.figures for node in nodes])
    revision = [Counter(column[np.isfinite(column)]).most_common(1)[0][0] for column in grid.revisions.T]
    logs = np.where(grid.revisions == revision, grid.costs, np.nan)
    slow = stragglers(nodes, grid._replace(costs=logs), limits.tolerances(grid.keys, logs), limits)
    usual, split = _usual_context(nodes)
    mostly_throttled = 2 * sum(bool(node.throttles) for node in nodes) > len(nodes)
    outliers = [
        Outlier(
            node,
            found,
            fingerprint.differences(usual, {k: v for k, v in node.context.items() if k not in split}),
            fingerprint.gpu_software_differs(usual, node.context),
            bool(node.throttles) and not mostly_throttled,
        )
        for node, found in zip(nodes, slow, strict=True)
    ]
    odd = [one for one in outliers if one.slow or one.other_software or one.throttled]
    odd.sort(key=lambda one: -sum(figure.excess for figure in one.slow))
    compared = int((np.isfinite(logs).sum(axis=0) > 1).sum())
    return Survey(device, nodes, odd, list(_gaps(nodes, grid.keys, logs)), split, mostly_throttled, compared)


def stragglers(nodes: Sequence[Node], grid: Grid, least: Floats, limits: Limits) -> list[list[SlowFigure]]:
    """For each node, its slow figures: none, unless they are beyond doubt."""
    keys, table, errors, _ = grid
    found: list[list[SlowFigure]] = [[] for _ in nodes]
    shared = np.flatnonzero(np.isfinite(table).sum(axis=0) > 1)
    if not len(shared):
        return found
    ranks = deviations(table[:, shared], errors[:, shared], limits.policy.false_alarm_rate)
    excess = table[:, shared] - ranks.usual
    for row, column in np.argwhere((excess > least[shared]) & (ranks.scores > EVIDENCE_SIGMAS)):
        key, score = keys[shared[column]], float(ranks.scores[row, column])
        if not limits.waiver(key.name, nodes[row].context):
            found[row].append(SlowFigure(key, ranks.usual[column], excess[row, column], score))
    proven = (slow if ranks.beyond_doubt([one.score for one in slow]) else [] for slow in found)
    return [sorted(slow, key=lambda one: -one.excess) for slow in proven]


def _usual_context(nodes: Sequence[Node]) -> tuple[dict[str, str], dict[str, Counter[str]]]:
    """The value that most nodes have for each field, and a tally for each field that has none."""
    fields = [fingerprint.stable_fields(node.context) for node in nodes]
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for key in sorted(set().union(*fields)):
        absent = fingerprint.UNSET if key.startswith("env.") else None
        tallies[key].update(value for own in fields if (value := own.get(key, absent)) is not None)
    usual, split = {}, {}
    for key, tally in tallies.items():
        ((value, count),) = tally.most_common(1)
        if 2 * count > tally.total():
            usual[key] = value
        else:
            split[key] = tally
    return {key: value for key, value in usual.items() if value != fingerprint.UNSET}, split


def _gaps(nodes: Sequence[Node], keys: Sequence[Key], logs: Floats) -> Iterator[Problem]:
    """Nodes with no comparable figure for a benchmark that most others with the same selection have."""
    peers = defaultdict(list)
    for row, node in enumerate(nodes):
        peers[node.selection].append(row)
    judged = np.array([key.metric != TAIL for key in keys])  # a tail needs samples that may be lacking
    for rows in peers.values():
        has = np.isfinite(logs[rows])
        for row, lacks in zip(rows, ~has & judged & (2 * has.sum(axis=0) >= len(rows)), strict=True):
            if lacks.any() and not nodes[row].faults:
                yield gap(nodes[row], [keys[column] for column in np.flatnonzero(lacks).tolist()])


def gap(node: Node, lacking: Sequence[Key]) -> Problem:
    key = lacking[0]
    cause = "skipped" if key.name in node.skipped else "another revision" if key in node.figures else "absent"
    return Problem(node.path, "lacking", [len(lacking), key, cause])
