"""Measurements as read from disk: a run holds processes, and a process holds measurements."""

import re
from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path

TIME_METRICS = frozenset({"p50", "p99", "real_time", "cpu_time"})
"""Metrics held in nanoseconds. Any other metric is a counter, held as the file gave it."""

MAIN_METRICS = ("idle_cpu", "p50", "real_time")
"""Without a policy, the first of these that a benchmark has stands for its time."""

BASELINE_KIND = "hipgauge-baseline"
BASELINE_MARK = re.compile(rf'"kind"\s*:\s*"{BASELINE_KIND}"')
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
    call_trees: object = field(default=None, compare=False, repr=False)
    """As the file has them. `hipgauge.trees` reads them when they are asked for."""


@dataclass(frozen=True, slots=True)
class Plan:
    """What the run set out to measure."""

    processes: int
    suite: str = ""
    filter: str = ""
    work_processes: int = 0
    alternated: bool = False
    """Whether its processes took turns with another run's, in `ab`."""
    lockstep: bool = False
    """Whether their repetitions did too."""
    places: tuple[int, ...] = ()
    """For each of those turns, how many other runs' processes had started before this run's."""


@dataclass(frozen=True)
class Run:
    """Processes on one machine at one time, in the order in which they ran."""

    path: Path
    processes: tuple[Process, ...]
    plan: Plan | None = None
    warnings: tuple[str, ...] = ()
    shortfalls: tuple[str, ...] = ()
    """Why the run is not complete. A run with any never passes."""
    work: "Run | None" = None
    """The counting processes. A run with these needs no others."""

    @property
    def parts(self) -> list["Run"]:
        """The timing and the counting, of which either may be absent."""
        return [part for part in (self, self.work) if part and part.processes]

    @property
    def context(self) -> Mapping[str, str]:
        return self.parts[0].processes[0].context if self.parts else {}

    @cached_property
    def names(self) -> Collection[str]:
        """The benchmarks that were timed or counted."""
        return dict.fromkeys(name for part in self.parts for name in part.benchmarks).keys()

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
        return self._worst[name]

    @cached_property
    def _worst(self) -> Mapping[str, Measurement]:
        found = dict(self.benchmarks)
        for name, counted in self.work.benchmarks.items() if self.work else ():
            failed = [one for one in counted if one.status is Status.ERROR]
            found[name] = (*found[name], *failed) if name in found else counted
        rank = {Status.ERROR: 0, Status.SKIPPED: 1, Status.OK: 2}
        return {name: min(ones, key=lambda one: rank[one.status]) for name, ones in found.items()}

    @property
    def failed(self) -> list[str]:
        return [name for name in self.names if self.worst(name).status is Status.ERROR]

    def main_metric(self, name: str) -> str:
        measured = [m for m in self.benchmarks[name] if m.status is Status.OK]
        common = (key for key in MAIN_METRICS if all(key in m.metrics for m in measured))
        return next(common, "real_time") if measured else "p50"

    def repetitions(self, name: str, metric: str) -> list[tuple[float, ...]]:
        """The repetitions of each process that has this metric."""
        return [m.metrics[metric] for m in self.benchmarks.get(name, ()) if metric in m.metrics]

    @cached_property
    def omitted(self) -> frozenset[str]:
        """The benchmarks that every process says it left out."""
        complete = [process for part in self.parts[:1] for process in part.processes if not process.cut_short]
        return (
            frozenset.intersection(*(process.left_out for process in complete)) if complete else frozenset()
        )

    def left_out(self, name: str) -> bool:
        """Whether the run says that its suite or filter left this benchmark out."""
        unchosen = self.plan is not None and not passes_filter(self.plan.filter, name)
        return name not in self.names and (name in self.omitted or unchosen)

    def only(self, names: Container[str], absent: Collection[str] = ()) -> "Run":
        """As if it had left out its other benchmarks, and those that are `absent`."""

        def narrowed(process: Process) -> Process:
            kept = {name: one for name, one in process.measurements.items() if name in names}
            left_out = process.left_out.union(absent, process.measurements.keys() - kept.keys())
            return replace(process, measurements=kept, left_out=left_out)

        work = self.work and self.work.only(names, absent)
        return replace(self, processes=tuple(map(narrowed, self.processes)), work=work)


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
