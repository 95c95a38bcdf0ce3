"""Benchmarks that differ only in their size, as curves of time against bytes."""

import math
import re
from dataclasses import dataclass

from hipgauge.summary.summaries import Summaries

_SIZE = re.compile(r"/(?:bytes:([0-9]{1,18})|log2\(N\):([0-5]?[0-9]))(?=/|$)")


@dataclass(frozen=True, slots=True, order=True)
class Point:
    size: int
    name: str
    time: float
    times: tuple[float, ...]
    """Of each process."""


def size_of(name: str) -> int | None:
    """The bytes that a name states, as `bytes:N` or as `log2(N):K`."""
    axis = _SIZE.search(name)
    if axis is None:
        return None
    return int(axis[1]) if axis[1] else 1 << int(axis[2])


def size_sweeps(summaries: Summaries) -> dict[str, list[Point]]:
    """Points by rising size, under their name without the size."""
    sweeps: dict[str, list[Point]] = {}
    for name in summaries.run.benchmarks:
        if (size := size_of(name)) and (summary := summaries.time(name)):
            point = Point(size, name, summary.value, tuple(map(math.exp, summary.costs.values())))
            sweeps.setdefault(_SIZE.sub("", name, count=1), []).append(point)
    return {stem: sorted(points) for stem, points in sorted(sweeps.items())}
