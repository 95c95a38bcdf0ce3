"""What a fleet's GPUs lack, beside one another."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from hipgauge.fleet.nodes import Node, Problem
from hipgauge.fleet.stragglers import Ranking
from hipgauge.judge import enforce
from hipgauge.judge.decide import decide, obstacles
from hipgauge.judge.evidence import pairings
from hipgauge.judge.grid import coverage_of
from hipgauge.judge.options import Options
from hipgauge.metric import Metric
from hipgauge.model import is_control
from hipgauge.read.node import gpu_index
from hipgauge.reasons import Cause
from hipgauge.stats.constants import EVIDENCE_SIGMAS, GROSSLY_BEYOND
from hipgauge.summary.coverage import Coverage
from hipgauge.summary.grid import Key


def lost_evidence(node: Node, expected: Coverage, options: Options) -> list[Problem]:
    """An incomplete run is a problem already."""
    if node.shortfalls:
        return []
    found = pairings(expected, node.coverage, options)
    lost = (decide(name, (), pairing.reasons) for name, pairing in found.items() if pairing.reasons)
    results = [enforce.waived(result, node.context, options) for result in lost]
    return [Problem(node.path, reason) for reason in obstacles(results, options)]


def usual_coverage(nodes: Sequence[Node]) -> Coverage:
    """What half or more of the GPUs have, of those that were asked for it."""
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

    keys = (Key(name, Metric.named(metric)) for name, metric in having)
    usual = (key for key in keys if 2 * having[key.name, key.metric.name] >= asked(key))
    return coverage_of(usual, {name: tally.most_common(1)[0][0] for name, tally in revisions.items()})


def fewer_gpus(nodes: Sequence[Node]) -> Iterator[Problem]:
    """The nodes whose driver lists fewer GPUs than nearly all the others' does."""
    counts = {
        node.path.parent: int(listed)
        for node in nodes
        if gpu_index(node.path) is not None and (listed := node.context.get("gpu_count", "")).isdecimal()
    }
    for usual, having in Counter(counts.values()).most_common(1):
        for folder, count in counts.items() if having >= 2 * (len(counts) - having) else ():
            if count < usual:
                yield Problem.of(folder, Cause.FEWER_GPUS, count=count, usual=usual)


def far_faster(nodes: Sequence[Node], ranking: Ranking) -> Iterator[Problem]:
    """A few GPUs that take half the time of the rest may be the only sound ones."""
    grid = ranking.grid
    is_time = [key.metric.is_typical_time and not is_control(key.name) for key in grid.keys]
    fast = (ranking.usual - grid.costs > GROSSLY_BEYOND) & (ranking.scores < -2 * EVIDENCE_SIGMAS) & is_time
    for column in np.flatnonzero(fast.sum(axis=0) > 1)[:1].tolist():
        paths = [nodes[row].path for row in np.flatnonzero(fast[:, column]).tolist()]
        yield Problem.of(paths[0], Cause.FAR_FASTER, some=len(paths), name=grid.keys[column].name)
