"""What a fleet's GPUs lack, beside one another."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from hipgauge.fleet.nodes import Node, Problem
from hipgauge.fleet.stragglers import Ranking
from hipgauge.judge import enforce
from hipgauge.judge.decide import decide, obstacles
from hipgauge.judge.evidence import pairings
from hipgauge.judge.grid import coverage_of
from hipgauge.judge.options import Options
from hipgauge.metric import INSTRUCTIONS, Metric
from hipgauge.model import is_control, is_host_control
from hipgauge.read.node import gpu_index
from hipgauge.reasons import Cause, Reason
from hipgauge.stats.arrays import Flags, Floats
from hipgauge.stats.constants import CLEARLY_BEYOND, EVIDENCE_SIGMAS, GROSSLY_BEYOND
from hipgauge.summary.coverage import Coverage
from hipgauge.summary.grid import Key

_FEW = 0.1


def lost_evidence(node: Node, expected: Coverage, options: Options) -> list[Problem]:
    """An incomplete run is a problem already."""
    if node.shortfalls:
        return []
    found = pairings(expected, node.coverage, options)
    lost = (decide(name, (), pairing.reasons) for name, pairing in found.items() if pairing.reasons)
    results = [enforce.waived(result, node.context, options) for result in lost]
    return [Problem(node.path, reason) for reason in obstacles(results, options)]


def budget_findings(node: Node, options: Options) -> tuple[list[Reason], list[Problem]]:
    """The budgets that it breaks, and those that could not be checked on it."""
    own = {name: found for name, found in node.breaches.items() if not options.waiver(name, node.context)}
    broken = [
        Reason.of(Cause.BREAKS_BUDGET, name=name, breach=one)
        for name in own
        for one in own[name]
        if one.is_red
    ]
    results = (decide(name, (), [one for one in found if not one.is_red]) for name, found in own.items())
    return broken, [
        Problem(node.path, reason) for reason in obstacles((one for one in results if one.reasons), options)
    ]


def usual_coverage(nodes: Sequence[Node]) -> Coverage:
    """What half or more of the GPUs have, of those that were asked for it.

    Fewer will do for a time or a count that the others tried for and did not get, or more loss would help.
    """
    distinct: list[Coverage] = []  # most nodes have the same
    weights = Counter[int]()
    for node in nodes:
        if node.coverage not in distinct:
            distinct.append(node.coverage)
        weights[distinct.index(node.coverage)] += 1
    having, revisions = Counter[tuple[str, str]](), defaultdict[str, Counter[int]](Counter)
    for place, weight in weights.items():
        for name, measured in distinct[place].benchmarks.items():
            having.update({(name, metric): weight for metric in measured.metrics})
            revisions[name][measured.revision] += weight * bool(measured.metrics)

    def asked(key: Key) -> int:
        own = ((distinct[place], weight) for place, weight in weights.items())
        return sum(weight for one, weight in own if one.measures(key.metric) and not one.left_out(key.name))

    def is_expected(key: Key) -> bool:
        some = having[key.name, key.metric.name]
        if 2 * some >= asked(key):
            return True
        all_tried = all(key.name in one.benchmarks or one.left_out(key.name) for one in distinct)
        is_main = key.metric == INSTRUCTIONS or key.metric.name == "p50"
        return all_tried and is_main and some >= max(2, _FEW * asked(key))

    usual = filter(is_expected, (Key(name, Metric.named(metric)) for name, metric in having))
    return coverage_of(usual, {name: tally.most_common(1)[0][0] for name, tally in revisions.items()})


def fewer_gpus(nodes: Sequence[Node]) -> Iterator[Problem]:
    """The nodes whose driver lists fewer GPUs than their peers' does.

    A fleet may have smaller nodes by design, with half the GPUs or fewer. Those count only if they are rare.
    """
    counts: dict[object, tuple[Path, int]] = {}
    for node in nodes:
        in_node_folder = gpu_index(node.path) is not None
        is_restricted = not in_node_folder and any(key.endswith("_VISIBLE_DEVICES") for key in node.context)
        if (listed := node.context.get("gpu_count", "")).isdecimal() and not is_restricted:
            path = node.path.parent if in_node_folder else node.path
            counts.setdefault(path if in_node_folder else node.host or path, (path, int(listed)))
    having = Counter(count for _, count in counts.values())
    for path, count in counts.values():
        for usual, peers in having.most_common():
            nearly_all = peers >= 2 * (len(counts) - peers)
            if count < usual and (nearly_all or (2 * count > usual and peers >= having[count])):
                yield Problem.of(path, Cause.FEWER_GPUS, count=count, usual=usual)
                break


def far_faster(nodes: Sequence[Node], ranking: Ranking) -> Iterator[Problem]:
    """A few GPUs that are far faster than the rest may be the only sound ones.

    One benchmark shows that on two GPUs, at half the time. Most benchmarks show it by less, or on one GPU,
    unless those have a processor that few others have.
    """
    grid, processors = ranking.grid, Counter(node.context.get("cpu_name") for node in nodes)
    is_time = np.array([key.metric.is_typical_time and not is_control(key.name) for key in grid.keys], bool)
    gains = np.where((ranking.scores < -2 * EVIDENCE_SIGMAS) & is_time, ranking.usual - grid.costs, 0)
    is_usual = np.array([2 * processors[node.context.get("cpu_name")] > len(nodes) for node in nodes])

    def throughout(gain: float | Floats) -> Flags:
        return np.asarray(is_usual & (2 * (gains > gain).sum(axis=1) > is_time.sum()))

    controls = (ranking.usual - grid.costs)[:, [is_host_control(key.name) for key in grid.keys]]
    lucky_host = np.nan_to_num(controls).max(axis=1, initial=0, keepdims=True)
    halved = gains > GROSSLY_BEYOND
    groups = [halved[:, column] for column in np.flatnonzero(halved.sum(axis=0) > 1)[:1]]
    groups += [group for group in [throughout(CLEARLY_BEYOND + lucky_host)] if group.sum() > 1]
    for rows in (np.flatnonzero(group) for group in (*groups, throughout(GROSSLY_BEYOND)) if group.any()):
        column = int(gains[rows].min(axis=0).argmax())
        facts = {"name": grid.keys[column].name, "share": math.exp(-gains[rows[0], column])}
        yield Problem.of(nodes[rows[0]].path, Cause.FAR_FASTER, some=len(rows), **facts)
        return
