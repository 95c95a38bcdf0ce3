"""Judged benchmarks as changes in the time that a program pays for each call."""

import math
from collections.abc import Iterable, Iterator

from hipgauge.metric import MEAN, TYPICAL_TIMES, as_change
from hipgauge.verdict import Result
from hipgauge.workload.cost import RowShift


def of_results(results: Iterable[Result]) -> Iterator[RowShift]:
    """A program pays the mean, which is the typical time times what stalls add to it."""
    for result in results:
        if not (time := result.main) or time.metric.name not in TYPICAL_TIMES or result.control:
            continue
        noise = math.inf if time.limit is None else time.limit
        low, high = time.interval or (time.size - noise, time.size + noise)
        old, size = time.old, time.size
        if mean := next((change for change in result.changes if change.metric == MEAN), None):
            # Unless it is proven that the stalls changed, the interval allows that they did not.
            least, most = sorted((mean.size, mean.size if mean.moved else 0.0))
            old, size, low, high = old * mean.old, size + mean.size, low + least, high + most
        yield RowShift(result.name, old, *map(as_change, (size, low, high)))
