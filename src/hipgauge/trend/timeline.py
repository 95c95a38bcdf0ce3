"""One device's runs in order, and the fit of each benchmark to them."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise, takewhile

import numpy as np

from hipgauge import fingerprint
from hipgauge.baseline.flicker import with_known_flicker
from hipgauge.history import Entry
from hipgauge.judge import controls
from hipgauge.judge import grid as judged
from hipgauge.judge.evidence import conditions
from hipgauge.judge.options import ON_ONE_MACHINE, Options
from hipgauge.metric import INSTRUCTIONS
from hipgauge.model import Run, is_control, is_host_control
from hipgauge.stats.arrays import Floats
from hipgauge.stats.constants import FITTED_SHARE, MIN_RUNS, SURE_SIGMAS
from hipgauge.stats.level_model import LevelFit, Move, RunSeries, flat_fit
from hipgauge.stats.suite_changes import Suite, fit_suite
from hipgauge.summary.grid import Grid, Key
from hipgauge.trend.hosts import host_kinds

Differences = dict[str, tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Track:
    """One metric of one benchmark through a timeline."""

    key: Key
    fit: LevelFit
    tolerance: float
    describes_machine: bool
    varies: bool = True
    """Most steady metrics never move by their tolerance, and so need no search."""

    @property
    def reach(self) -> float:
        """About the smallest step that would have shown. Too few runs could show none."""
        values = self.fit.series.values[max(self.fit.series.breaks, default=0) :]
        if np.count_nonzero(np.isfinite(values)) < 2 * MIN_RUNS:
            return math.inf
        noise = math.sqrt(self.fit.variance()[0] * 2 / MIN_RUNS) if self.varies else 0.0
        return max(self.tolerance, SURE_SIGMAS * noise)


@dataclass(frozen=True)
class Timeline:
    entries: Sequence[Entry]
    grid: Grid
    load: Callable[[int], Run | None] = lambda _: None
    """A run by its number, unless its files are lost."""
    name: str = ""
    excluded: Sequence[Entry] = ()
    siblings: int = 1
    """The timelines of this kind of device, which share the false-alarm rate."""
    nights_missed: int = 0
    """How often the other GPUs have run since this one did."""
    behind: Mapping[str, float] = field(default_factory=dict)
    """The benchmarks on which it is far slower than its node's other GPUs, and by what ratio."""

    @cached_property
    def host_kinds(self) -> Floats:
        return host_kinds([entry.context for entry in self.entries])

    @cached_property
    def gpu_software_changes(self) -> list[int]:
        """The first run after each change of driver, runtime or firmware."""
        pairs = enumerate(pairwise(entry.context for entry in self.entries), start=1)
        return [run for run, pair in pairs if fingerprint.gpu_software_differs(*pair)]

    def describes_machine(self, name: str) -> bool:
        run = min(self.gpu_software_changes, default=0)
        before, after = self.entries[max(run - 1, 0)], self.entries[run]
        return is_control(name) and controls.describes_machine(name, [before.context], after.context)


def context_changes(old: Entry, new: Entry, names: Iterable[str] = ()) -> Differences:
    """With the suite, since what ran before can move a benchmark, and the run settings of `names`."""
    found = fingerprint.differences(old.context, new.context, placement=True)
    suites = old.context.get("hipgauge_suite", ""), new.context.get("hipgauge_suite", "")
    if all(suites) and suites[0] != suites[1]:
        found["hipgauge_suite"] = suites
    for name in names:
        before, after = (entry.settings.get(name, fingerprint.UNSET) for entry in (old, new))
        if before != after:
            return found | {"run_settings": (before, after)}
    return found


def tag_changes(old: Entry, new: Entry) -> Differences:
    return {
        key: (old.tags.get(key, fingerprint.UNSET), new.tags.get(key, fingerprint.UNSET))
        for key in sorted({*old.tags, *new.tags})
        if old.tags.get(key) != new.tags.get(key)
    }


def fit_tracks(timeline: Timeline, options: Options) -> list[Track]:
    """The controls are searched first and alone. Times are then fitted beside them."""
    entries, contexts = timeline.entries, [entry.context for entry in timeline.entries]
    options = with_known_flicker(options, contexts[-1])
    grid = judged.comparable(timeline.grid, contexts, _reference_context(timeline), options)
    costs, hints = grid.costs.T.copy(), _hints(entries)

    def fit(chosen: Callable[[Key], bool], beside: RunSeries, *, machine: bool = False) -> list[Track]:
        columns = [
            c
            for c, key in enumerate(grid.keys)
            if timeline.describes_machine(key.name) == machine and chosen(key)
        ]
        series = {c: replace(beside, values=costs[c], breaks=_breaks(grid.revisions[:, c])) for c in columns}
        tolerances = {c: _tolerance(grid.keys[c], costs[c], options) for c in columns}
        searched = [
            c
            for c in columns
            if not grid.keys[c].metric.is_steady or np.nanmax(costs[c]) - np.nanmin(costs[c]) > tolerances[c]
        ]
        suite = Suite(
            [series[c] for c in searched],
            [float(np.nanmedian(grid.errors[:, c])) for c in searched],
            [tolerances[c] * FITTED_SHARE for c in searched],
            _groups([grid.keys[c] for c in searched]),
            hints,
        )
        fits = dict(
            zip(searched, fit_suite(suite, options.policy.false_alarm_rate / timeline.siblings), strict=True)
        )
        return [
            Track(
                grid.keys[c],
                fits.get(c) or flat_fit(series[c], robust=False),
                tolerances[c],
                machine,
                c in fits,
            )
            for c in columns
        ]

    alone = RunSeries(np.empty(0), grid.costs[:, :0])
    by_kind = replace(alone, kinds=timeline.host_kinds)
    machine = fit(lambda _: True, by_kind, machine=True)
    states = np.column_stack([alone.controls, *(_state(one, machine, entries) for one in machine)])
    adjusted = replace(by_kind, controls=states, host=[is_host_control(one.key.name) for one in machine])
    return [
        *fit(lambda key: key.metric.follows_host, adjusted),
        *fit(lambda key: not key.metric.follows_host and not key.metric.is_steady, by_kind),
        *fit(lambda key: key.metric.is_steady, alone),
        *machine,
    ]


def _reference_context(timeline: Timeline) -> fingerprint.Context:
    """Of the latest counted run whose kind of host has runs enough to show a step.

    Otherwise one night on another processor would close a step in libc's instructions.
    """
    counts = timeline.grid.only(key.metric.counted for key in timeline.grid.keys).costs
    counted = np.flatnonzero(np.isfinite(counts).any(axis=1)).tolist()
    contexts = [timeline.entries[run].context for run in reversed(counted)]
    kinds = [tuple(conditions(INSTRUCTIONS, context).items()) for context in contexts]
    runs = Counter(kinds)
    settled = (context for context, kind in zip(contexts, kinds, strict=True) if runs[kind] >= 2 * MIN_RUNS)
    return next(settled, contexts[0] if contexts else timeline.entries[-1].context)


def _tolerance(key: Key, costs: Floats, options: Options) -> float:
    """A counter's median may be zero, from which an absolute tolerance would be a boundless ratio."""
    usual = np.nanmedian(costs) if key.metric.follows_host else np.nanmax(costs)
    return options.tolerated(*key, key.metric.value(usual), ON_ONE_MACHINE)


def _state(control: Track, all_controls: Sequence[Track], entries: Sequence[Entry]) -> Floats:
    """What a control says of the machine in each run, as a difference from its usual value on such a host.

    A change that it made alone, or with a new kernel, is taken out: it would excuse the same in a benchmark.
    """
    state = control.fit.adjusted
    for change, size in zip(control.fit.changes, control.fit.sizes, strict=True):
        # As shares of its own move, which is proven, and so counts whatever its size and direction.
        moves = {one.key.name: _size_of(change, one.fit) / size for one in all_controls}
        old, new = entries[change.last - change.is_step], entries[change.last]
        if (
            doubt := controls.distrust(moves, [old.context], new.context)
        ) and control.key.name in doubt.controls:
            state -= size * change.shape(len(state))
    for revision in np.split(state, control.fit.series.breaks):
        revision -= np.nanmedian(revision)
    return np.nan_to_num(state)


def _size_of(change: Move, fit: LevelFit) -> float:
    """How far a series moved there, whether or not that is significant."""
    apart = [one for one in fit.changes if one.last < change.first - 1 or one.first > change.last + 1]
    return fit.with_changes([*apart, change]).estimate([change]).value


def _breaks(revisions: Floats) -> tuple[int, ...]:
    seen = np.flatnonzero(np.isfinite(revisions))
    return tuple(seen[1:][np.diff(revisions[seen]) != 0].tolist())


def _hints(entries: Sequence[Entry]) -> Floats:
    """How likely each run is to begin a step. A field that changes nightly, like a commit, says little."""
    changed: list[list[str]] = [[]]
    for old, new in pairwise(entries):
        names = () if old.settings is new.settings else old.settings.keys() & new.settings.keys()
        changed.append([*context_changes(old, new, names), *tag_changes(old, new)])
    counts = Counter(name for fields in changed for name in fields)
    return np.array([sum(counts[name] ** -2.0 for name in fields) for fields in changed], dtype=float)


def _groups(keys: Sequence[Key]) -> list[list[int]]:
    """Benchmarks that differ only in their axes, or else one operation's variants. Only noise needs them."""
    members = defaultdict(list)
    for index, (name, metric) in enumerate(keys):
        parts = name.split("/")
        stem = list(takewhile(lambda part: ":" not in part and not part.isdecimal(), parts))
        members[metric.name, *(stem if 0 < len(stem) < len(parts) else parts[:2])].append(index)
    return [group for group in members.values() if len(group) > 1 and not keys[group[0]].metric.is_steady]
