"""Sharing benchmarks out among counting processes. Costs are in units of one ordinary benchmark's count.

A count depends on what ran before it in its process. So the plan never depends on the machine, and a
benchmark has the same neighbours in every suite that holds it.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from hipgauge.measure.bench import Bench, Countable

Shard = Sequence[str]
"""The benchmarks of one counting process."""

_MOST_SHARDS = 16
_SLOW_COST = 7
_CHILD_COST = 5
"""A child's start, while other processes start theirs."""
_MOST_IN_A_CHILD = 20


class _Lot(NamedTuple):
    """Benchmarks that stay together."""

    cost: int
    names: Sequence[str]


def plan_shards(bench: Bench, only: Collection[str] | None = None) -> list[Shard]:
    """Share out the request, or only these benchmarks. None, if the executable cannot count."""
    if bench.why_not_counting:
        return []
    wanted = set(bench.selection if only is None else only)
    by_suite: defaultdict[str, dict[str, Countable]] = defaultdict(dict)
    for name, traits in bench.countable.items():
        if name in wanted:
            by_suite[traits.suite][name] = traits
    return [shard for suite in sorted(by_suite) for shard in _plan(by_suite[suite])]


def _plan(benchmarks: Mapping[str, Countable]) -> list[Shard]:
    """Those whose child takes hardware queues of its own are a shard by themselves, to be counted alone."""
    plain, with_own_queues = [], []
    by_child: defaultdict[tuple[str, bool], list[_Lot]] = defaultdict(list)
    for name, traits in benchmarks.items():
        lot = _Lot(_SLOW_COST if traits.slow else 1, [name])
        if traits.own_queues:
            with_own_queues.append(name)
        elif traits.child:
            by_child[traits.child, traits.slow].append(lot)
        else:
            plain.append(lot)
    children = [lot for group in by_child.values() for lot in _children_for(group)]
    # A driver starts one process at a time. So n processes take n + cost / n, which is least at the root.
    total = _cost(plain) + _cost(children)
    count = min(math.ceil(math.sqrt(total)), _MOST_SHARDS - bool(with_own_queues))
    # A process with no child counts while the others still wait for theirs.
    for_children = min(max(count * _cost(children) // max(total, 1), 1), len(children))
    shards = [lot.names for lot in (*_spread(children, for_children), *_spread(plain, count - for_children))]
    return [*shards, with_own_queues] if with_own_queues else shards


def _children_for(group: Sequence[_Lot]) -> Iterator[_Lot]:
    """One child spares starts, unless it would hold the rest up."""
    for lot in _spread(group, math.ceil(_cost(group) / _MOST_IN_A_CHILD)):
        yield _Lot(lot.cost + _CHILD_COST, lot.names)


def _spread(lots: Sequence[_Lot], count: int) -> list[_Lot]:
    """Join the lots into at most this many, of about equal cost."""
    joined = [_Lot(0, [])] * min(max(count, 1), len(lots))
    for lot in sorted(lots, key=lambda lot: -lot.cost):
        place, lightest = min(enumerate(joined), key=lambda pair: pair[1].cost)
        joined[place] = _Lot(lightest.cost + lot.cost, [*lightest.names, *lot.names])
    return joined


def _cost(lots: Sequence[_Lot]) -> int:
    return sum(lot.cost for lot in lots)
