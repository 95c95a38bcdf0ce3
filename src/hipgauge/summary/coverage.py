"""What a run, or a reference, has of each benchmark, without the values."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from hipgauge.fingerprint import device_of
from hipgauge.metric import INSTRUCTIONS, Metric
from hipgauge.model import Run, Status, passes_filter


class Measured(NamedTuple):
    metrics: frozenset[str]
    main: str = ""
    """The metric that stands for its time. Empty if it was not timed."""
    revision: int = 1
    gate_p99: bool = False
    status: Status = Status.OK
    message: str = ""
    """Why it failed, was skipped or was not counted."""
    sporadic: bool = False
    """It can be counted in some runs and not in others, as near the cap on steps."""

    @property
    def judged(self) -> list[Metric]:
        """Those of its metrics that are judged beside its time."""
        return _judged(self.metrics)


@dataclass(frozen=True)
class Coverage:
    benchmarks: dict[str, Measured]
    timed: bool
    counted: bool
    is_ours: bool = True
    """In another suite's results, a counter called `packets` is no metric of hipgauge's."""
    omitted: Collection[str] = frozenset()
    filter: str = ""

    @classmethod
    def of(cls, run: Run) -> "Coverage":
        sets: dict[frozenset[str], frozenset[str]] = {}  # most benchmarks have the same metrics
        benchmarks = {}
        for name in run.names:
            worst, timed = run.worst(name), run.benchmarks.get(name, ())
            counted = run.work.benchmarks.get(name, ()) if run.work else ()
            if worst.status is not Status.OK:
                benchmarks[name] = Measured(frozenset(), status=worst.status, message=worst.message)
                continue
            metrics = frozenset[str]().union(*(one.metrics for one in (*timed, *counted)))
            main = run.main_metric(name) if timed else ""
            message = next((one.message for one in counted if one.message), "")
            facts = main, worst.revision, worst.gate_p99
            benchmarks[name] = Measured(sets.setdefault(metrics, metrics), *facts, message=message)
        kinds = bool(run.processes), bool(run.work), is_ours(run)
        return cls(benchmarks, *kinds, run.omitted, run.plan.filter if run.plan else "")

    @cached_property
    def metrics(self) -> frozenset[str]:
        return frozenset[str]().union(*{measured.metrics for measured in self.benchmarks.values()})

    @property
    def judged(self) -> list[Metric]:
        return _judged(self.metrics)

    def measures(self, metric: Metric) -> bool:
        """A run that has a metric for no benchmark was not asked for it, or is from an earlier release."""
        return metric.name in self.metrics or (metric == INSTRUCTIONS and self.counted)

    def left_out(self, name: str) -> bool:
        """Whether the run says that its suite or filter did not choose this benchmark."""
        return name not in self.benchmarks and (name in self.omitted or not passes_filter(self.filter, name))


def is_ours(run: Run) -> bool:
    return bool(run.work) or device_of(run.context).known


@cache
def _judged(names: frozenset[str]) -> list[Metric]:
    metrics = (metric for metric in map(Metric.named, names) if metric.judged)
    return sorted(metrics, key=lambda metric: (metric != INSTRUCTIONS, metric.name))
