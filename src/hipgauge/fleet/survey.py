"""The odd GPUs among many of one product. Figures are not adjusted: a slow machine is the finding."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from hipgauge import fingerprint
from hipgauge.fleet.nodes import Node, Problem, reload_counted
from hipgauge.fleet.stragglers import MOST_EXPLAINED, SlowFigure, find_stragglers, with_reasons
from hipgauge.metric import Metric
from hipgauge.model import is_host_control
from hipgauge.policy.limits import Limits
from hipgauge.summary.grid import Grid, Key, grid_of


@dataclass(frozen=True, slots=True)
class Outlier:
    node: Node
    slow: Sequence[SlowFigure]
    """Worst first."""
    differences: dict[str, tuple[str, str]]
    """The value that most have, and this one's."""
    other_software: bool
    throttled: bool


class TwoGroups(NamedTuple):
    fast: Sequence[Node]
    slow: Sequence[Node]
    differences: dict[str, tuple[str, str]]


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
    groups: TwoGroups | None
    counts: set[Metric]
    """The counts of work that were judged."""


def survey(device: str, nodes: Sequence[Node], limits: Limits) -> Survey:
    grid = grid_of([node.figures for node in nodes]).with_one_count([node.context for node in nodes])
    revision = [Counter(column[np.isfinite(column)]).most_common(1)[0][0] for column in grid.revisions.T]
    grid = grid._replace(costs=np.where(grid.revisions == revision, grid.costs, np.nan))
    tolerances = limits.tolerances(grid.keys, grid.costs)
    found = find_stragglers(nodes, grid, tolerances, lambda row, key: nodes[row].erratic.get(key, ()), limits)
    usual, split = _usual_context(nodes)
    mostly_throttled = 2 * sum(bool(node.throttles) for node in nodes) > len(nodes)
    outliers = [
        Outlier(
            node,
            slow,
            fingerprint.differences(usual, {k: v for k, v in node.context.items() if k not in split}),
            fingerprint.gpu_software_differs(usual, node.context),
            bool(node.throttles) and not mostly_throttled,
        )
        for node, slow in zip(nodes, found.slow, strict=True)
    ]
    odd = [one for one in outliers if one.slow or one.other_software or one.throttled]
    odd.sort(key=lambda one: -sum(figure.excess for figure in one.slow))
    sound = [one.node for one in outliers if not one.slow]
    peer = next(filter(None, map(reload_counted, sound)), None) if odd else None
    for rank, one in enumerate(odd[:MOST_EXPLAINED]):
        odd[rank] = replace(one, slow=with_reasons(one.slow, peer, one.node, limits))

    shared = grid.shared_by(2)
    problems = [*_gaps(nodes, grid, limits), *found.erratic]
    listed = {problem.path for problem in problems}
    problems += [one for one in _not_compared(nodes, shared, limits) if one.path not in listed]
    groups = _two_groups(nodes, found.slow_group)
    counts = {key.metric for key in shared.keys if key.metric.is_work}
    compared = len({key.name for key in shared.keys})
    return Survey(device, nodes, odd, problems, split, mostly_throttled, compared, groups, counts)


def _two_groups(nodes: Sequence[Node], slow_places: Sequence[int]) -> TwoGroups | None:
    slow = [nodes[place] for place in slow_places]
    fast = [node for place, node in enumerate(nodes) if place not in slow_places]
    differences = fingerprint.differences(_usual_context(fast)[0], _usual_context(slow)[0])
    return TwoGroups(fast, slow, differences) if slow else None


def _not_compared(nodes: Sequence[Node], shared: Grid, limits: Limits) -> Iterator[Problem]:
    """Nodes on which no benchmark was judged."""
    is_one_run = all(
        node.gpu and (node.gpu, node.figures) == (nodes[0].gpu, nodes[0].figures) for node in nodes
    )
    judged = shared.only(not is_host_control(key.name) for key in shared.keys)
    for node, has in zip(nodes, np.isfinite(judged.costs), strict=True):
        if len(nodes) == 1 or is_one_run:
            yield Problem(node.path, "alone", [fingerprint.device_of(node.context)])
        elif (
            all(limits.waiver(key.name, node.context) for key in compress(judged.keys, has))
            and not node.faults
        ):
            yield Problem(node.path, "all waived" if has.any() else "nothing shared")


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


def _gaps(nodes: Sequence[Node], grid: Grid, limits: Limits) -> Iterator[Problem]:
    """Nodes with no comparable figure for a benchmark that most others with the same selection have.

    A node with only time, or only work, is not asked for the other. A time that is compared excuses a count.
    """
    peers = defaultdict(list)
    for row, node in enumerate(nodes):
        peers[node.selection].append(row)
    keys, is_work, has = grid.keys, grid.is_work, np.isfinite(grid.costs)
    judged = np.array([not limits.is_extra_tail(key) for key in keys])
    asked = np.array([np.where(is_work, node.has(work=True), node.has(work=False)) for node in nodes])
    compared_times = has & judged & ~is_work & (has.sum(axis=0) > 1)
    for rows in peers.values():
        usual = judged & (2 * has[rows].sum(axis=0) >= asked[rows].sum(axis=0))
        for row, lacks in zip(rows, asked[rows] & usual & ~has[rows], strict=True):
            node = nodes[row]
            if node.faults or not lacks.any():
                continue
            timed = {key.name for key in compress(keys, compared_times[row])}
            lacking = {
                key.name: key
                for key in compress(keys, lacks)
                if key.name not in node.waived_failures and not (key.metric.is_work and key.name in timed)
            }
            if lacking:
                yield gap(node, list(lacking.values()))


def gap(node: Node, lacking: Sequence[Key]) -> Problem:
    key = lacking[0]
    cause = "skipped" if key.name in node.skipped else "another revision" if key in node.figures else "absent"
    return Problem(node.path, "lacking", [len(lacking), key, cause])


def settings_that_differ(nodes: Sequence[Node]) -> dict[str, Counter[str]]:
    """For each benchmark that the nodes ran with different run settings, how many used each."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    with_any = set[str]().union(*(node.settings for node in nodes))
    for node in nodes if with_any else ():
        for name in with_any & {key.name for key in node.figures if not key.metric.is_work}:
            tallies[name][node.settings.get(name, fingerprint.UNSET)] += 1
    return {name: tally for name, tally in sorted(tallies.items()) if len(tally) > 1}
