"""Which benchmarks deserve more of an `ab` measurement's time."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from hipgauge.compare.comparison import Comparison
from hipgauge.compare.estimators import Sides
from hipgauge.judge.evidence import pairings
from hipgauge.judge.options import ON_ONE_MACHINE, Options
from hipgauge.model import Run, is_control
from hipgauge.stats.constants import FLICKERING_SHARE, LARGEST_FLICKER, MOST_FLICKERS
from hipgauge.stats.stopping import Doubt, Pairs, doubt, precise_enough
from hipgauge.summary.summaries import Summaries
from hipgauge.verdict import Change


class _Series(NamedTuple):
    """One benchmark's time, on a later side against the first."""

    name: str
    pairs: Pairs
    tolerance: float


def undecided(names: Sequence[str], runs: Sequence[Run], options: Options, precision: float) -> list[str]:
    """The benchmarks whose interval against the first run is too wide, and that more turns can narrow."""
    margin = math.log1p(precision)
    too_wide = {one.name for one in _series(names, runs, options) if not precise_enough(one.pairs, margin)}
    return [name for name in names if name in too_wide]


def most_in_doubt(
    names: Sequence[str], runs: Sequence[Run], options: Options, suspected: Collection[str]
) -> list[str]:
    """Those whose verdict more turns are likeliest to settle."""
    doubts = [
        (doubt(one.pairs, one.tolerance, suspected=one.name in suspected), one.name)
        for one in _series(names, runs, options)
    ]
    most = max((level for level, _ in doubts), default=Doubt.NONE)
    return sorted({name for level, name in doubts if level == most != Doubt.NONE})


def _series(names: Collection[str], runs: Sequence[Run], options: Options) -> Iterator[_Series]:
    first, *others = map(Summaries, runs)
    for other in others:
        for name, pairing in pairings(first.coverage, other.coverage, options).items():
            if not pairing.main or name not in names or is_control(name):
                continue
            subject = Sides(first, other).subject(name, pairing.main)
            if subject and (pairs := subject.pairs).differences:
                tolerance = options.tolerated(name, pairing.main, subject.old.value, ON_ONE_MACHINE)
                yield _Series(name, pairs, tolerance)


def suspects(comparisons: Sequence[Comparison]) -> set[str]:
    """Those whose counts moved, or whose first sustained repetition found a change."""
    results = (result for one in comparisons for result in one.results)
    return {result.name for result in results if any(c.metric.is_steady and c.moved for c in result.changes)}


def is_widespread(comparisons: Sequence[Comparison]) -> bool:
    """Whether more counts rose than chance can raise, so that counting again would not change the outcome."""
    for comparison in comparisons:
        counted = [[one for one in result.changes if one.metric.counted] for result in comparison.results]
        risen = sum(any(change.is_red for change in counts) for counts in counted)
        if risen > max(MOST_FLICKERS, FLICKERING_SHARE * sum(map(bool, counted))):
            return True
    return False


def to_count_again(comparisons: Sequence[Comparison]) -> list[set[str]]:
    """For each run, its counts that lie above another's by no more than chance can put them.

    A run keeps its least count, so counting the lower side again could settle nothing.
    """
    first, others = set[str](), [set[str]() for _ in comparisons]
    for comparison, other in zip(comparisons, others, strict=True):
        for result in comparison.results:
            counts = _moved_counts(result.changes)
            beyond_chance = any(change.is_work and abs(change.size) > LARGEST_FLICKER for change in counts)
            if not beyond_chance and not (result.main and result.main.moved):
                for change in counts:
                    (other if change.size > 0 else first).add(result.name)
    return [first, *others]


def _moved_counts(changes: Sequence[Change]) -> list[Change]:
    return [change for change in changes if change.metric.counted and change.moved]
