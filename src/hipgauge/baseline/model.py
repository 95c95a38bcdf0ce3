"""A baseline keeps one figure per run, benchmark and metric. Bands are fitted from these when needed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

from hipgauge import remarks, units
from hipgauge.fingerprint import Context, Device, device_of, executable_version
from hipgauge.metric import INSTRUCTIONS
from hipgauge.model import JUDGED_METRICS, is_control, is_host_control
from hipgauge.summary.summaries import Summary

FORMAT = 1
MAX_RUNS = 1000
SETTLED_RUNS = 5
"""With fewer runs, the bands rest mostly on assumptions."""


@dataclass(frozen=True, slots=True)
class Source:
    """One run that the baseline learned from."""

    name: str
    digest: str
    date: str
    processes: int
    context: Context
    wild: bool = False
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
    """The runs at which an accepted change set a new level."""
    wild: tuple[int, ...] = ()
    settings: str | None = None
    """The run settings that followed its name in the latest run, if that was recorded."""

    @property
    def is_timed(self) -> bool:
        return self.judged_metric != INSTRUCTIONS.name

    @property
    def judged_metric(self) -> str:
        return next((key for key in JUDGED_METRICS if key in self.metrics), INSTRUCTIONS.name)

    def era(self, run: int) -> int:
        return sum(step > run for step in self.steps) if self.steps else 0


@dataclass(frozen=True)
class Baseline:
    sources: tuple[Source, ...] = ()
    entries: Mapping[str, Learned] = field(default_factory=dict)
    path: Path | None = None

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
    def _wild_sources(self) -> frozenset[int]:
        return frozenset(run for run, source in enumerate(self.sources) if source.wild)

    def wild_runs(self, name: str) -> frozenset[int]:
        """Those that are wild as a whole, or on this benchmark."""
        return self._wild_sources.union(self.entries[name].wild)

    def figures(self, name: str, metric: str) -> dict[int, Summary]:
        """The figures to learn from: all but the wild ones."""
        wild = self.wild_runs(name)
        return {run: f for run, f in self.entries[name].metrics.get(metric, {}).items() if run not in wild}

    def current(self, name: str, metric: str | None = None) -> dict[int, Summary]:
        """Those since the last accepted change."""
        entry = self.entries[name]
        figures = self.figures(name, metric or entry.judged_metric)
        return {run: figure for run, figure in figures.items() if entry.era(run) == 0}

    @cached_property
    def main_sources(self) -> list[Source]:
        """The runs that set the level of most benchmarks, and so say which set-up the baseline is for."""
        votes = [0] * len(self.sources)
        for name in self.benchmarks:
            for run in self.current(name):
                votes[run] += 1
        return [source for source, count in zip(self.sources, votes, strict=True) if 2 * count > max(votes)]

    @cached_property
    def runs(self) -> int:
        """How many runs the typical benchmark's noise is learned from."""
        counts = sorted(len(self.figures(name, self.entries[name].judged_metric)) for name in self.benchmarks)
        return counts[len(counts) // 2]

    @property
    def provisional(self) -> str:
        """Why the baseline is provisional and what would help, or nothing."""
        advice = []
        if (more := SETTLED_RUNS - self.runs) > 0:
            runs, wanted = units.count(self.runs, "run"), units.count(more, "more run")
            advice.append(remarks.FEW_RUNS.format(runs=runs, more=wanted))
        if self.is_timed and not any(map(is_host_control, self.entries)):
            advice.append(remarks.NO_CONTROLS)
        return remarks.PROVISIONAL.format(reasons="; and ".join(advice)) if advice else ""
