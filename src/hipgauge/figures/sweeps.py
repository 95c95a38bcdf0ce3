"""Benchmarks that differ only in their size, as curves of time against bytes."""

import re
from dataclasses import dataclass
from statistics import median

from hipgauge.model import Run, Status

_SIZE = re.compile(r"/(?:bytes:([0-9]{1,18})|log2\(N\):([0-5]?[0-9]))(?=/|$)")


@dataclass(frozen=True, slots=True, order=True)
class Point:
    size: int
    name: str
    times: tuple[float, ...]
    """The judged figure of each process, in nanoseconds."""

    @property
    def time(self) -> float:
        return median(self.times)


def size_of(name: str) -> int | None:
    """The bytes that a name states, as `bytes:N` or as `log2(N):K`."""
    axis = _SIZE.search(name)
    if axis is None:
        return None
    return int(axis[1]) if axis[1] else 1 << int(axis[2])


def process_figures(run: Run, name: str, metric: str) -> tuple[float, ...]:
    """The median repetition of each process."""
    return tuple(map(median, run.repetitions(name, metric)))


def size_sweeps(run: Run) -> dict[str, list[Point]]:
    """Points by rising size, under their name without the size."""
    sweeps: dict[str, list[Point]] = {}
    for name in run.benchmarks:
        if (size := size_of(name)) and run.worst(name).status is Status.OK:
            point = Point(size, name, process_figures(run, name, run.judged_metric(name)))
            sweeps.setdefault(_SIZE.sub("", name, count=1), []).append(point)
    return {stem: sorted(points) for stem, points in sorted(sweeps.items())}
