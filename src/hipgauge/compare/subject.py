"""One figure of one benchmark, as costs: logarithms that grow as things get worse."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from hipgauge.model import TIME_METRICS, Process, Run
from hipgauge.policy.rules import is_rate
from hipgauge.stats.estimate import typical, undisturbed


@dataclass(frozen=True, slots=True)
class Subject:
    name: str
    metric: str
    higher_is_better: bool = False

    @property
    def is_timed(self) -> bool:
        """Whether the machine's speed bears on it, as it does not on a count of bytes."""
        return self.metric in TIME_METRICS or is_rate(self.metric)

    def repetitions(self, process: Process) -> list[float]:
        """Empty unless the process has this figure, and it is above zero."""
        measurement = process.measurements.get(self.name)
        values = measurement.metrics.get(self.metric, ()) if measurement else ()
        return [self._sign * math.log(value) for value in values] if all(v > 0 for v in values) else []

    def costs(self, processes: Sequence[Process]) -> list[float]:
        """One cost for each process that has the figure."""
        return [_cost(found) for found in map(self.repetitions, processes) if found]

    def differences(self, old: Sequence[Process], new: Sequence[Process]) -> list[float]:
        """New cost less old cost, for each pair of processes in which both have the figure."""
        pairs = zip(map(self.repetitions, old), map(self.repetitions, new), strict=False)
        return [_cost(after) - _cost(before) for before, after in pairs if before and after]

    def figure(self, run: Run) -> float | None:
        """The run's typical value, in the metric's own unit."""
        costs = self.costs(run.processes)
        return math.exp(self._sign * typical(costs).value) if costs else None

    @property
    def _sign(self) -> int:
        return -1 if self.higher_is_better else 1


def _cost(repetitions: Sequence[float]) -> float:
    return fmean(undisturbed(repetitions))


def as_change(cost: float) -> float:
    """A difference of costs as a fraction: 0.31 is 31% slower."""
    try:
        return math.expm1(cost)
    except OverflowError:
        return math.inf
