"""Runs reduced to their figures, for work on many at once."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hipgauge.fingerprint import Context, dispatch_differs
from hipgauge.metric import COUNTS, LARGEST, TAIL, ZERO, Metric
from hipgauge.model import Run, is_control
from hipgauge.stats.arrays import Floats
from hipgauge.summary.summaries import Summaries, usual_metric
from hipgauge.summary.work import comparable_count

ChooseMetric = Callable[[str], Metric | None]
"""From a benchmark's name to the metric that a policy judges it by, if any."""


class Key(NamedTuple):
    name: str
    metric: Metric

    def __str__(self) -> str:
        return self.name if self.metric.only_disturbed_upward else f"{self.name} ({self.metric.name})"


class Reading(NamedTuple):
    value: float
    error: float  # of its logarithm, or 0 where the run cannot tell; of a count, its scatter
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

    def only(self, wanted: Iterable[object]) -> "Grid":
        """`wanted` is true or false for each column."""
        kept = np.fromiter(wanted, bool)
        return Grid(list(compress(self.keys, kept)), *(table[:, kept] for table in self[1:]))

    def shared_by(self, runs: int) -> "Grid":
        """The columns in which so many runs or more have a figure."""
        return self.only(np.isfinite(self.costs).sum(axis=0) >= runs)

    @property
    def is_work(self) -> NDArray[np.bool_]:
        """For each column."""
        return np.array([key.metric.is_work for key in self.keys], bool)

    @property
    def counted(self) -> list[bool]:
        """For each run, whether it has any count of work."""
        return [bool(row.any()) for row in np.isfinite(self.costs[:, self.is_work])]

    def with_one_count(self, contexts: Sequence[Context]) -> "Grid":
        """With only the counts of instructions that can be compared with those of the last counted run.

        Work that moved to another thread is not counted, so runs that dispatch otherwise keep none.
        """
        if not (counted := list(compress(contexts, self.counted))):
            return self
        count = comparable_count(counted, counted[-1])
        unlike = [dispatch_differs(context, counted[-1]) for context in contexts]
        blank = np.outer(unlike, self.is_work)
        grid = Grid(self.keys, *(np.where(blank, np.nan, table) for table in self[1:])).shared_by(1)
        return grid.only(key.metric not in COUNTS or key.metric == count for key in grid.keys)


def tracked_keys(run: Run, choose: ChooseMetric = lambda _: None) -> Iterator[Key]:
    """Each benchmark's judged metric, its tail if it is gated on that, and its counts of instructions."""
    for name in run.names:
        if name in run.benchmarks:
            yield Key(name, choose(name) or usual_metric(name, run))
            yield from [Key(name, TAIL)] * run.worst(name).gate_p99
        if run.work and not is_control(name):
            yield from (Key(name, count) for count in COUNTS)


def summarise(
    run: Run, keys: Iterable[Key] | None = None, figures: Summaries | None = None
) -> dict[Key, Reading]:
    """Those of the keys that have a figure: by default, the tracked ones."""
    figures, found = figures or Summaries(run), {}
    for key in tracked_keys(run) if keys is None else keys:
        if figure := figures.of(*key):
            error = figure.scatter if key.metric.is_work else figure.error or 0.0
            found[key] = Reading(figure.value, error, run.worst(key.name).revision)
    return found


def grid_of(summaries: Sequence[Mapping[Key, Reading]]) -> Grid:
    keys = sorted(dict.fromkeys(chain.from_iterable(summaries)), key=str)
    absent = repeat((math.nan,) * 3)
    cells = (cell for summary in summaries for cell in map(summary.get, keys, absent))
    table = np.fromiter(chain.from_iterable(cells), float).reshape(len(summaries), len(keys), 3)
    return Grid.of(keys, table)
