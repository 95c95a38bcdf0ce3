"""A run reduced to one figure for each benchmark, for work on many runs at once."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hipgauge.figures.figure import Figures
from hipgauge.metric import Metric
from hipgauge.model import Run, Status, is_host_control
from hipgauge.stats.arrays import Floats


class Key(NamedTuple):
    name: str
    metric: str

    @property
    def describes_host(self) -> bool:
        return is_host_control(self.name)

    def __str__(self) -> str:
        return f"{self.name} (p99)" if self.metric == "p99" else self.name


class Summary(NamedTuple):
    nanoseconds: float
    error: float
    """The standard error of its logarithm, or 0 where the run cannot tell."""
    revision: int


@dataclass(frozen=True, slots=True)
class Grid:
    """Figures with a row for each run and a column for each key. NaN stands where a run has none."""

    keys: Sequence[Key]
    logs: Floats
    errors: Floats
    revisions: Floats


def summarise(run: Run) -> dict[Key, Summary]:
    """The judged figure of each benchmark that worked, and the tail of those that are gated on it."""
    figures = Figures(run)
    return {
        key: Summary(figure.value, figure.error or 0.0, run.worst(key.name).revision)
        for key in _keys(run)
        if (figure := figures.of(key.name, Metric.named(key.metric)))
    }


def grid_of(summaries: Sequence[Mapping[Key, Summary]]) -> Grid:
    keys = sorted(set().union(*summaries))
    absent = (math.nan,) * 3
    table = np.empty((len(summaries), len(keys), 3))
    for row, summary in zip(table, summaries, strict=True):
        row[:] = np.reshape([summary.get(key, absent) for key in keys], (-1, 3))
    return Grid(keys, np.log(table[..., 0]), table[..., 1], table[..., 2])


def _keys(run: Run) -> Iterator[Key]:
    for name in run.benchmarks:
        if (worst := run.worst(name)).status is Status.OK:
            yield Key(name, run.judged_metric(name))
            if worst.gate_p99 and run.repetitions(name, "p99"):
                yield Key(name, "p99")
