"""The odd GPUs among many of one product. Figures are not adjusted: a slow machine is the finding."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hipgauge import fingerprint, units
from hipgauge.figures.summary import Key, grid_of
from hipgauge.fleet.nodes import Node, Problem
from hipgauge.policy.limits import Limits
from hipgauge.stats.arrays import Floats
from hipgauge.stats.outliers import standing

_CORROBORATING = 3.0
"""Once a GPU is an outlier, figures this many standard deviations out are shown as evidence too."""


@dataclass(frozen=True, slots=True)
class Slow:
    key: Key
    excess: float
    """Over the usual, as a difference of logarithms."""
    usual: float
    """As a logarithm."""
    score: float

    @property
    def change(self) -> float:
        return math.expm1(self.excess)


@dataclass(frozen=True, slots=True)
class Outlier:
    node: Node
    slow: Sequence[Slow]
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
    warnings: Sequence[str]
    compared: int
    """How many benchmarks two or more GPUs have."""


def survey(device: str, nodes: Sequence[Node], limits: Limits) -> Survey:
    grid = grid_of([node.figures for node in nodes])
    revision = [Counter(column[np.isfinite(column)]).most_common(1)[0][0] for column in grid.revisions.T]
    logs = np.where(grid.revisions == revision, grid.logs, np.nan)
    tolerances = [
        limits.tolerance(key.name, level) for key, level in zip(grid.keys, np.nanmedian(logs, 0), strict=True)
    ]
    slow = stragglers(nodes, grid.keys, logs, grid.errors, np.array(tolerances), limits)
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
    warnings = [f"{device}: its GPUs are split over {key}: {values}" for key, values in split.items()]
    warnings += [f"{device}: most of its GPUs were throttled"] if mostly_throttled else []
    compared = int((np.isfinite(logs).sum(axis=0) > 1).sum())
    return Survey(device, nodes, odd, list(_gaps(nodes, grid.keys, logs)), warnings, compared)


def stragglers(
    nodes: Sequence[Node],
    keys: Sequence[Key],
    table: Floats,
    errors: Floats,
    tolerances: Floats,
    limits: Limits,
) -> list[list[Slow]]:
    """For each node, its slow figures: none, unless they are beyond doubt."""
    found: list[list[Slow]] = [[] for _ in nodes]
    shared = np.flatnonzero(np.isfinite(table).sum(axis=0) > 1)
    if not len(shared):
        return found
    ranks = standing(table[:, shared], errors[:, shared], limits.policy.false_alarm_rate)
    excess = table[:, shared] - ranks.usual
    for row, column in np.argwhere((excess > tolerances[shared]) & (ranks.scores > _CORROBORATING)):
        key, score = keys[shared[column]], float(ranks.scores[row, column])
        if not limits.waiver(key.name, nodes[row].context):
            found[row].append(Slow(key, float(excess[row, column]), float(ranks.usual[column]), score))
    proven = (slow if ranks.beyond_doubt([one.score for one in slow]) else [] for slow in found)
    return [sorted(slow, key=lambda one: -one.excess) for slow in proven]


def _usual_context(nodes: Sequence[Node]) -> tuple[dict[str, str], dict[str, str]]:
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
            split[key] = ", ".join(f"{value} on {count}" for value, count in tally.most_common(4))
    return {key: value for key, value in usual.items() if value != fingerprint.UNSET}, split


def _gaps(nodes: Sequence[Node], keys: Sequence[Key], logs: Floats) -> Iterator[Problem]:
    """Nodes with no comparable figure for a benchmark that most others with the same selection have."""
    peers = defaultdict(list)
    for row, node in enumerate(nodes):
        peers[node.selection].append(row)
    judged = np.array([key.metric != "p99" for key in keys])  # a tail needs samples that may be lacking
    for rows in peers.values():
        has = np.isfinite(logs[rows])
        for row, lacks in zip(rows, ~has & judged & (2 * has.sum(axis=0) >= len(rows)), strict=True):
            if lacks.any() and not nodes[row].faults:
                yield gap(nodes[row], [keys[column] for column in np.flatnonzero(lacks).tolist()])


def gap(node: Node, lacking: Sequence[Key]) -> Problem:
    key = lacking[0]
    cause = "skipped" if key.name in node.skipped else "another revision" if key in node.figures else "absent"
    detail = f"{units.count(len(lacking), 'benchmark')} cannot be compared, such as {key} ({cause})"
    return Problem(node.path, "incomplete", detail)
