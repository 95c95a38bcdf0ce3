"""Runs reduced to their figures, for work on many at once."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hipgauge.figures.figure import Figures, usual_metric
from hipgauge.metric import LARGEST, ZERO, Metric
from hipgauge.model import Run
from hipgauge.stats.arrays import Floats

TAIL = Metric.named("p99")


class Key(NamedTuple):
    name: str
    metric: Metric

    def __str__(self) -> str:
        return self.name if self.metric.only_disturbed_upward else f"{self.name} ({self.metric.name})"


class Summary(NamedTuple):
    value: float
    error: float  # of its logarithm, or 0 where the run cannot tell
    revision: int


class Grid(NamedTuple):
    """Figures with a row for each run and a column for each key. NaN stands where a run has none."""

    keys: Sequence[Key]
    costs: Floats
    errors: Floats
    revisions: Floats

    @classmethod
    def of(cls, keys: Sequence[Key], summaries: Floats) -> "Grid":
        values, errors, revisions = np.moveaxis(summaries, -1, 0)
        costs = np.log(values.clip(ZERO, LARGEST)) * [key.metric.sign for key in keys]
        return cls(keys, costs, errors, revisions)


def summarise(run: Run) -> dict[Key, Summary]:
    """The judged figure of each benchmark that worked, and the tail of those that are gated on it."""
    figures = Figures(run)
    return {
        key: Summary(figure.value, figure.error or 0.0, run.worst(key.name).revision)
        for key in _keys(run)
        if (figure := figures.of(*key))
    }


def grid_of(summaries: Sequence[Mapping[Key, Summary]]) -> Grid:
    keys = sorted(dict.fromkeys(key for summary in summaries for key in summary), key=str)
    table = np.empty((len(summaries), len(keys), 3))
    for row, summary in zip(table, summaries, strict=True):
        row[:] = np.reshape([summary.get(key, (math.nan,) * 3) for key in keys], (-1, 3))
    return Grid.of(keys, table)


def _keys(run: Run) -> Iterator[Key]:
    for name in run.benchmarks:
        yield Key(name, usual_metric(name, run))
        if run.worst(name).gate_p99:
            yield Key(name, TAIL)
