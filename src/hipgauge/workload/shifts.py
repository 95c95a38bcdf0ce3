"""Judged benchmarks as changes in the time that a program pays for each call."""

import math
from collections.abc import Iterable, Iterator

from hipgauge.metric import MEAN, TYPICAL_TIMES, as_change
from hipgauge.verdict import Result
from hipgauge.workload.cost import RowShift


def of_results(results: Iterable[Result]) -> Iterator[RowShift]:
    """A program pays the mean, stalls included. Unless the stalls are proven to have changed, they stay."""
    for result in results:
        if not (time := result.main) or time.metric.name not in TYPICAL_TIMES or result.control:
            continue
        mean = next((change for change in result.changes if change.metric == MEAN), None)
        stalls = mean.size if mean and mean.moved else 0.0
        noise = math.inf if time.limit is None else time.limit
        low, high = time.interval or (time.size - noise, time.size + noise)
        old = time.old * (mean.old if mean else 1)
        yield RowShift(result.name, old, *(as_change(size + stalls) for size in (time.size, low, high)))
