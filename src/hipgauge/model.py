"""Measurements as read from disk: a run holds processes, and a process holds measurements."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path

TIME_METRICS = frozenset({"p50", "p99", "real_time", "cpu_time"})
"""Metrics held in nanoseconds. Any other metric is a counter, held as the file gave it."""

BASELINE_KIND = "hipgauge-baseline"
"""What marks a JSON file as a baseline, and so as no run."""


class Status(StrEnum):
    OK = "ok"
    ERROR = "error"
    SKIPPED = "skipped"


@dataclass(frozen=True, slots=True)
class Measurement:
    """One benchmark in one process. Only an `OK` one has metrics, each with a value per repetition."""

    status: Status = Status.OK
    metrics: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    message: str = ""
    revision: int = 1
    gate_p99: bool = False


@dataclass(frozen=True, slots=True)
class Process:
    """One start of the executable. Measurements are keyed by the benchmark's identity."""

    path: Path
    context: Mapping[str, str]
    measurements: Mapping[str, Measurement]
    cut_short: bool = False
    left_out: frozenset[str] = frozenset()
    health_after: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    settings: Mapping[str, str] = field(default_factory=dict)
    """The run settings that followed a benchmark's name, such as `iterations:100`."""


@dataclass(frozen=True, slots=True)
class Plan:
    """What the run set out to measure."""

    processes: int
    suite: str = ""
    filter: str = ""


@dataclass(frozen=True)
class Run:
    """Processes on one machine at one time, in the order in which they ran."""

    path: Path
    processes: tuple[Process, ...]
    plan: Plan | None = None
    warnings: tuple[str, ...] = ()
    shortfalls: tuple[str, ...] = ()
    """Why the run is not whole. A run with any never passes."""

    @property
    def context(self) -> Mapping[str, str]:
        return self.processes[0].context if self.processes else {}

    @cached_property
    def benchmarks(self) -> Mapping[str, tuple[Measurement, ...]]:
        """Each benchmark's measurements, from the processes that have it."""
        found: dict[str, list[Measurement]] = {}
        for process in self.processes:
            for name, measurement in process.measurements.items():
                found.setdefault(name, []).append(measurement)
        return {name: tuple(measurements) for name, measurements in found.items()}

    def worst(self, name: str) -> Measurement:
        """The measurement that decides a benchmark's status: a failed one, else a skipped one."""
        order = (Status.ERROR, Status.SKIPPED, Status.OK)
        return min(self.benchmarks[name], key=lambda measurement: order.index(measurement.status))

    @property
    def failed(self) -> list[str]:
        return [name for name in self.benchmarks if self.worst(name).status is Status.ERROR]

    def judged_metric(self, name: str) -> str:
        measured = (m for m in self.benchmarks[name] if m.status is Status.OK)
        return "p50" if all("p50" in m.metrics for m in measured) else "real_time"

    def repetitions(self, name: str, metric: str) -> list[tuple[float, ...]]:
        """The repetitions of each process that has this metric."""
        return [m.metrics[metric] for m in self.benchmarks.get(name, ()) if metric in m.metrics]

    def left_out(self, name: str) -> bool:
        """Whether the run says that its suite or filter left this benchmark out."""
        if name in self.benchmarks:
            return False
        whole = [process for process in self.processes if not process.cut_short]
        if whole and all(name in process.left_out for process in whole):
            return True
        return self.plan is not None and not passes_filter(self.plan.filter, name)


def passes_filter(pattern: str, name: str) -> bool:
    """Google Benchmark's rule: a search by regular expression, which a leading `-` negates."""
    if pattern in ("", "all"):
        return True
    return (re.search(pattern.removeprefix("-"), name) is None) == pattern.startswith("-")


def filter_for(names: Iterable[str]) -> str:
    """A group that matches these names. `re.escape` escapes more than POSIX allows."""
    return "(" + "|".join(re.sub(r"[.[\\()*+?{|^$]", r"\\\g<0>", name) for name in names) + ")"


def is_control(name: str) -> bool:
    return name.startswith("control/")


def is_gpu_control(name: str) -> bool:
    return name.startswith("control/gpu/")


def is_host_control(name: str) -> bool:
    return is_control(name) and not is_gpu_control(name)


def family(name: str) -> str:
    return name.partition("/")[0]
