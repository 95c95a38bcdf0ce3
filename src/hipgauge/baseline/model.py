"""A baseline keeps one value per run, benchmark and metric. Limits are fitted from these when needed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

from msgspec import Struct

from hipgauge import units
from hipgauge.fingerprint import Context, Device, device_of, executable_version
from hipgauge.judge.evidence import conditions
from hipgauge.judge.reference import Reference
from hipgauge.judge.steady import unsteadiness
from hipgauge.metric import INSTRUCTIONS, Metric
from hipgauge.model import MAIN_METRICS, is_control, is_host_control
from hipgauge.summary.coverage import Coverage, Measured
from hipgauge.summary.summaries import Summary
from hipgauge.trees import CallTree

FORMAT = 1
MAX_RUNS = 1000
SETTLED_RUNS = 5
"""With fewer runs, the limits rest mostly on assumptions."""


class Source(Struct, frozen=True, rename={"is_outlier": "wild"}):
    """One run that the baseline learned from."""

    name: str
    digest: str
    date: str
    processes: int
    context: Context
    is_outlier: bool = False
    reason: str = ""
    """Why the change that came with it was accepted."""
    uncounted: tuple[str, ...] = ()
    """The benchmarks that it tried to count, and could not."""


@dataclass(frozen=True, slots=True)
class Learned:
    """One benchmark. Runs are known by their index among the baseline's sources."""

    metrics: Mapping[str, Mapping[int, Summary]]
    revision: int = 1
    gate_p99: bool = False
    steps: tuple[int, ...] = ()
    """The runs at which a new level began."""
    outliers: tuple[int, ...] = ()
    settings: str | None = None
    """The run settings that followed its name in the latest run, if that was recorded."""

    @property
    def is_timed(self) -> bool:
        return self.main_metric != INSTRUCTIONS.name

    @property
    def main_metric(self) -> str:
        return next((key for key in MAIN_METRICS if key in self.metrics), INSTRUCTIONS.name)

    def era(self, run: int) -> int:
        """How many steps came after this run."""
        return sum(step > run for step in self.steps) if self.steps else 0


@dataclass(frozen=True)
class Baseline:
    sources: tuple[Source, ...] = ()
    entries: Mapping[str, Learned] = field(default_factory=dict)
    path: Path | None = None
    trees: Mapping[str, CallTree] = field(default_factory=dict, compare=False)
    """Each benchmark's, from the run that set its level."""

    @property
    def device(self) -> Device:
        return min((device_of(source.context) for source in self.sources[::-1]), key=lambda one: one.unnamed)

    @cached_property
    def benchmarks(self) -> list[str]:
        return sorted(name for name in self.entries if not is_control(name))

    @cached_property
    def is_timed(self) -> bool:
        return any(entry.is_timed for entry in self.entries.values())

    @property
    def settings(self) -> dict[str, str]:
        return {name: entry.settings for name, entry in self.entries.items() if entry.settings is not None}

    def fits(self, device: Device) -> bool:
        return any(device_of(source.context).fits(device) for source in self.sources)

    def added_after(self, context: Context) -> set[str]:
        """The benchmarks that only executables newer than this one have measured."""
        version = executable_version(context)
        newer = {i for i, source in enumerate(self.sources) if executable_version(source.context) > version}
        if not (version and newer):
            return set()
        return {name for name, one in self.entries.items() if newer.issuperset(chain(*one.metrics.values()))}

    @cached_property
    def _outlying_sources(self) -> frozenset[int]:
        return frozenset(run for run, source in enumerate(self.sources) if source.is_outlier)

    def outliers(self, name: str) -> frozenset[int]:
        """The runs that are outliers as a whole, or on this benchmark."""
        return self._outlying_sources.union(self.entries[name].outliers)

    def values(self, name: str, metric: str) -> dict[int, Summary]:
        """Those to learn from: all but the outliers."""
        outliers = self.outliers(name)
        return {
            run: one for run, one in self.entries[name].metrics.get(metric, {}).items() if run not in outliers
        }

    def current(self, name: str, metric: str | None = None) -> dict[int, Summary]:
        """Those at the latest level that has this metric. A step in one kind of evidence keeps the others."""
        entry = self.entries[name]
        values = self.values(name, metric or entry.main_metric)
        start = max((step for step in entry.steps if step <= max(values, default=0)), default=0)
        return {run: summary for run, summary in values.items() if run >= start} if start else values

    def unsteadiness(self, name: str, metric: Metric) -> float:
        """Of a steady metric. Runs at earlier levels, or on other kinds of host, still show it."""
        levels: dict[tuple[int, object], list[Summary]] = {}
        for run, summary in self.values(name, metric.name).items() if name in self.entries else ():
            levels.setdefault((self.entries[name].era(run), self.kinds(metric)[run]), []).append(summary)
        return unsteadiness(metric, levels.values())

    def kinds(self, metric: Metric) -> Sequence[object]:
        """For each run, what moves this metric. Each kind has a level of its own."""
        if metric not in self._kinds:
            self._kinds[metric] = [tuple(conditions(metric, one.context).items()) for one in self.sources]
        return self._kinds[metric]

    @cached_property
    def _kinds(self) -> dict[Metric, Sequence[object]]:
        return {}

    @cached_property
    def reference(self) -> Reference:
        benchmarks = {name: self._measured(name) for name in self.entries}
        counted = any(INSTRUCTIONS.name in one.metrics for one in benchmarks.values())
        return Reference(
            Coverage(benchmarks, self.is_timed, counted),
            [source.context for source in self.sources],
            [source.context for source in self.main_sources],
            lambda name, metric: self.current(name, metric.name),
            self.unsteadiness,
            self.trees,
        )

    def _measured(self, name: str) -> Measured:
        entry, outliers = self.entries[name], self.outliers(name)
        metrics = frozenset(metric for metric, runs in entry.metrics.items() if not outliers.issuperset(runs))
        main = entry.main_metric if entry.is_timed and entry.main_metric in metrics else ""
        failed_to_count = (run for run in self._uncounted.get(name, ()) if run not in outliers)
        sporadic = any(entry.era(run) == 0 for run in failed_to_count)
        return Measured(metrics, main, entry.revision, entry.gate_p99, sporadic=sporadic)

    @cached_property
    def _uncounted(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for run, source in enumerate(self.sources):
            for name in source.uncounted:
                found.setdefault(name, []).append(run)
        return found

    @cached_property
    def levels_set(self) -> list[int]:
        """For each run, the number of benchmarks whose level it has a part in."""
        votes = [0] * len(self.sources)
        for name in self.benchmarks:
            for run in self.current(name):
                votes[run] += 1
        return votes

    @cached_property
    def main_sources(self) -> list[Source]:
        """The runs that set the level of most benchmarks, and so say which set-up the baseline is for."""
        votes = self.levels_set
        return [source for source, count in zip(self.sources, votes, strict=True) if 2 * count > max(votes)]

    @cached_property
    def runs(self) -> int:
        """How many runs the typical benchmark's noise is learned from."""
        counts = sorted(len(self.values(name, self.entries[name].main_metric)) for name in self.benchmarks)
        return counts[len(counts) // 2]

    @property
    def provisional(self) -> str:
        """Why the baseline is provisional and what would help, or nothing."""
        advice = []
        if (more := SETTLED_RUNS - self.runs) > 0:
            advice.append(
                f"it rests on {units.count(self.runs, 'run')}, so its limits are mostly assumed: add "
                f"{units.count(more, 'more run')}, best from other machines or days (baseline --add)"
            )
        if self.is_timed and not any(map(is_host_control, self.entries)):
            advice.append("it has no controls, so it cannot tell a slow machine from slow code")
        return f"the baseline is provisional: {'; and '.join(advice)}" if advice else ""
