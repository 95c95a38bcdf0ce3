"""Runs reduced to one table, for work on many at once."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, repeat
from typing import NamedTuple

import numpy as np

from hipgauge.metric import LARGEST, TAIL, ZERO, Metric
from hipgauge.model import is_control
from hipgauge.stats.arrays import Flags, Floats
from hipgauge.summary.summaries import Summaries


class Key(NamedTuple):
    name: str
    metric: Metric

    def __str__(self) -> str:
        return self.name if self.metric.is_typical_time else f"{self.name} ({self.metric.name})"


class Reading(NamedTuple):
    value: float
    error: float  # of its logarithm, or 0 where the run cannot tell; of a steady metric, its scatter
    revision: int


class Grid(NamedTuple):
    """A row for each run and a column for each key. NaN stands where a run has no value."""

    keys: Sequence[Key]
    costs: Floats
    errors: Floats
    revisions: Floats

    @classmethod
    def of(cls, keys: Sequence[Key], readings: Floats) -> "Grid":
        values, errors, revisions = np.moveaxis(readings, -1, 0)
        return cls(keys, costs_of(values, [key.metric for key in keys]), errors, revisions)

    def only(self, wanted: Iterable[object]) -> "Grid":
        """`wanted` is true or false for each column."""
        kept = np.fromiter(wanted, bool)
        return Grid(list(compress(self.keys, kept)), *(table[:, kept] for table in self[1:]))

    def without(self, cells: Flags) -> "Grid":
        return Grid(self.keys, *(np.where(cells, np.nan, table) for table in self[1:])).shared_by(1)

    def shared_by(self, runs: int) -> "Grid":
        """The columns in which so many runs or more have a value."""
        return self.only(np.isfinite(self.costs).sum(axis=0) >= runs)

    def columns_by_name(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for column, key in enumerate(self.keys):
            found.setdefault(key.name, []).append(column)
        return found


def costs_of(values: Floats, metrics: Sequence[Metric]) -> Floats:
    """`Metric.cost` for a whole table. `metrics` has one for each column, or one for all."""
    shifted = values + [metric.offset for metric in metrics]
    logs = np.log(np.abs(shifted).clip(ZERO, LARGEST))
    return np.asarray(np.where(shifted < 0, 2 * math.log(ZERO) - logs, logs) * [m.sign for m in metrics])


def tracked_keys(summaries: Summaries) -> Iterator[Key]:
    """Each benchmark's time, its tail if it is gated on that, and its steady metrics' totals."""
    for name, measured in summaries.coverage.benchmarks.items():
        if measured.main:
            yield Key(name, Metric.named(measured.main))
        if measured.gate_p99:
            yield Key(name, TAIL)
        if summaries.coverage.is_ours and not is_control(name):
            metrics = map(Metric.named, measured.metrics)
            yield from (Key(name, metric) for metric in metrics if metric.is_steady and not metric.is_part)


def readings_of(summaries: Summaries, keys: Iterable[Key] | None = None) -> dict[Key, Reading]:
    """Those of the keys that have a value: by default, the tracked ones."""
    found = {}
    for key in tracked_keys(summaries) if keys is None else keys:
        if summary := summaries.of(*key):
            error = summary.scatter if summary.counted or key.metric.is_steady else summary.error or 0.0
            found[key] = Reading(summary.value, error, summaries.run.worst(key.name).revision)
    return found


def grid_of(runs: Sequence[Mapping[Key, Reading]]) -> Grid:
    keys = sorted(dict.fromkeys(chain.from_iterable(runs)), key=lambda key: (key.name, key.metric.name))
    absent = repeat((math.nan,) * 3)
    cells = (cell for readings in runs for cell in map(readings.get, keys, absent))
    table = np.fromiter(chain.from_iterable(cells), float).reshape(len(runs), len(keys), 3)
    return Grid.of(keys, table)
