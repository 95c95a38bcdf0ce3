"""One device's runs in order, and the fit of each benchmark to them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, takewhile

import numpy as np

from hipgauge import fingerprint
from hipgauge.history import Entry
from hipgauge.model import Run, is_control, is_gpu_control, is_host_control, passes_filter
from hipgauge.policy.limits import Limits
from hipgauge.stats.arrays import Floats
from hipgauge.stats.constants import FITTED_SHARE
from hipgauge.stats.level_model import Change, LevelFit, RunSeries
from hipgauge.stats.suite_changes import Suite, fit_suite
from hipgauge.summary.controls import distrust
from hipgauge.summary.grid import Grid, Key
from hipgauge.trend.hosts import host_kinds

Differences = dict[str, tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Track:
    """One benchmark through a timeline."""

    key: Key
    fit: LevelFit
    tolerance: float
    describes_machine: bool


@dataclass(frozen=True)
class Timeline:
    entries: Sequence[Entry]
    grid: Grid
    load: Callable[[int], Run | None] = lambda _: None
    """A run by its number, unless its files are lost."""

    @cached_property
    def host_kinds(self) -> Floats:
        return host_kinds([entry.context for entry in self.entries])

    @cached_property
    def gpu_software_changes(self) -> list[int]:
        """The first run after each change of driver, runtime or firmware."""
        pairs = enumerate(pairwise(entry.context for entry in self.entries), start=1)
        return [run for run, pair in pairs if fingerprint.gpu_software_differs(*pair)]

    def describes_machine(self, name: str) -> bool:
        """A GPU control is judged like any benchmark once the software under it has changed."""
        return is_control(name) and not (is_gpu_control(name) and self.gpu_software_changes)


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


def fit_tracks(timeline: Timeline, limits: Limits) -> list[Track]:
    """The controls are searched first and alone. Times are then fitted beside them. Counts never are."""
    grid, costs, hints = timeline.grid, timeline.grid.costs.T.copy(), _hints(timeline.entries)

    def fit(chosen: Callable[[Key], bool], beside: RunSeries, *, machine: bool = False) -> list[Track]:
        columns = [
            column
            for column, key in enumerate(grid.keys)
            if timeline.describes_machine(key.name) == machine
            and (machine or passes_filter(limits.filter, key.name))
            and chosen(key)
        ]
        keys = [grid.keys[column] for column in columns]
        series = [replace(beside, values=costs[c], breaks=_breaks(grid.revisions[:, c])) for c in columns]
        # A counter's median may be zero, from which an absolute tolerance would be a boundless ratio.
        usual = [(np.nanmedian if grid.keys[c].metric.unit else np.nanmax)(costs[c]) for c in columns]
        tolerances = list(map(limits.tolerance, keys, usual))
        errors = [float(np.nanmedian(grid.errors[:, column])) for column in columns]
        suite = Suite(series, errors, [one * FITTED_SHARE for one in tolerances], _groups(keys), hints)
        fits = fit_suite(suite, limits.policy.false_alarm_rate)
        return [Track(*parts, machine) for parts in zip(keys, fits, tolerances, strict=True)]

    alone = RunSeries(np.empty(0), grid.costs[:, :0])
    by_kind = replace(alone, kinds=timeline.host_kinds)
    controls = fit(lambda _: True, by_kind, machine=True)
    states = np.column_stack([alone.controls, *(_state(one, controls, timeline.entries) for one in controls)])
    adjusted = replace(by_kind, controls=states, host=[is_host_control(one.key.name) for one in controls])
    return [
        *fit(lambda key: key.metric.follows_host, adjusted),
        *fit(lambda key: not key.metric.follows_host and not key.metric.is_work, by_kind),
        *fit(lambda key: key.metric.is_work, alone),
        *controls,
    ]


def _state(control: Track, controls: Sequence[Track], entries: Sequence[Entry]) -> Floats:
    """What a control says of the machine in each run, as a difference from its usual value on such a host.

    A change that it made alone, or with a new kernel, is taken out: it would excuse the same in a benchmark.
    """
    state = control.fit.adjusted
    for change, size in zip(control.fit.changes, control.fit.sizes, strict=True):
        # As shares of its own move, which is proven, and so counts whatever its size and direction.
        moves = {one.key.name: _size_of(change, one.fit) / size for one in controls}
        old, new = entries[change.last - change.is_step], entries[change.last]
        if (doubt := distrust(moves, [old.context], new.context)) and control.key.name in doubt.controls:
            state -= size * change.shape(len(state))
    for revision in np.split(state, control.fit.series.breaks):
        revision -= np.nanmedian(revision)
    return np.nan_to_num(state)


def _size_of(change: Change, fit: LevelFit) -> float:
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
    counts = Counter(field for fields in changed for field in fields)
    return np.array([sum(counts[field] ** -2.0 for field in fields) for fields in changed], dtype=float)


def _groups(keys: Sequence[Key]) -> list[list[int]]:
    """Benchmarks that differ only in their axes, or else the variants of one operation. Counts need none."""
    members = defaultdict(list)
    for index, (name, metric) in enumerate(keys):
        parts = name.split("/")
        stem = list(takewhile(lambda part: ":" not in part and not part.isdecimal(), parts))
        members[metric.name, *(stem if 0 < len(stem) < len(parts) else parts[:2])].append(index)
    return [group for group in members.values() if len(group) > 1 and not keys[group[0]].metric.is_work]
