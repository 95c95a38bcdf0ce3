"""One device's runs in order, and the fit of each benchmark to them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

import numpy as np

from hipgauge import fingerprint
from hipgauge.figures.controls import doubted_controls
from hipgauge.figures.summary import Grid, Key
from hipgauge.history import Entry
from hipgauge.model import is_control, is_gpu_control, is_host_control
from hipgauge.policy.limits import Limits
from hipgauge.stats.arrays import Floats
from hipgauge.stats.level_model import Change, LevelFit, RunSeries
from hipgauge.stats.suite_changes import Suite, fit_suite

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

    @cached_property
    def gpu_software_changes(self) -> list[int]:
        """The first run after each change of driver, runtime or firmware."""
        pairs = enumerate(pairwise(entry.context for entry in self.entries), start=1)
        return [run for run, pair in pairs if fingerprint.gpu_software_differs(*pair)]

    def describes_machine(self, name: str) -> bool:
        """A GPU control is judged like any benchmark once the software under it has changed."""
        return is_control(name) and not (is_gpu_control(name) and self.gpu_software_changes)


def context_changes(old: Entry, new: Entry) -> Differences:
    """The suite counts too: what ran before a benchmark can move it."""
    found = fingerprint.differences(old.context, new.context, placement=True)
    suites = old.context.get("hipgauge_suite", ""), new.context.get("hipgauge_suite", "")
    return found | {"hipgauge_suite": suites} if all(suites) and suites[0] != suites[1] else found


def tag_changes(old: Entry, new: Entry) -> Differences:
    return {
        key: (old.tags.get(key, fingerprint.UNSET), new.tags.get(key, fingerprint.UNSET))
        for key in sorted({*old.tags, *new.tags})
        if old.tags.get(key) != new.tags.get(key)
    }


def fit_tracks(timeline: Timeline, limits: Limits) -> list[Track]:
    """The controls are searched first and alone. Then each benchmark is fitted beside them."""
    grid, costs, hints = timeline.grid, timeline.grid.costs.T.copy(), _hints(timeline.entries)

    def fit(columns: Sequence[int], controls: Sequence[Track], *, machine: bool) -> list[Track]:
        states = np.column_stack([grid.costs[:, :0], *(_state(one, timeline.entries) for one in controls)])
        host = [is_host_control(one.key.name) for one in controls]
        keys = [grid.keys[column] for column in columns]
        series = [RunSeries(costs[c], states, _breaks(grid.revisions[:, c]), host) for c in columns]
        tolerances = limits.tolerances(keys, grid.costs[:, columns]).tolist()
        errors = [float(np.nanmedian(grid.errors[:, column])) for column in columns]
        # Changes well under the tolerance are fitted too: they can add up to a drift.
        suite = Suite(series, errors, [one / 3 for one in tolerances], _groups(keys), hints)
        fits = fit_suite(suite, limits.policy.false_alarm_rate)
        return [Track(*parts, machine) for parts in zip(keys, fits, tolerances, strict=True)]

    is_machine = np.array([timeline.describes_machine(key.name) for key in grid.keys], dtype=bool)
    controls = fit(np.flatnonzero(is_machine).tolist(), (), machine=True)
    return [*fit(np.flatnonzero(~is_machine).tolist(), controls, machine=False), *controls]


def _state(control: Track, entries: Sequence[Entry]) -> Floats:
    """What a control says of the machine in each run, as a difference from its usual value.

    A step that came with a new kernel is taken out: left in, it would excuse the same step in a benchmark.
    """
    state = control.fit.series.values.copy()
    for run in control.fit.steps:
        if doubted_controls([control.key.name], [entries[run - 1].context], entries[run].context):
            state[run:] -= control.fit.estimate([Change(run, run)]).value
    for revision in np.split(state, control.fit.series.breaks):
        revision -= np.nanmedian(revision)
    return np.nan_to_num(state)


def _breaks(revisions: Floats) -> tuple[int, ...]:
    seen = np.flatnonzero(np.isfinite(revisions))
    return tuple(seen[1:][np.diff(revisions[seen]) != 0].tolist())


def _hints(entries: Sequence[Entry]) -> Floats:
    """How likely each run is to begin a step. A field that changes nightly, like a commit, says little."""
    changed = [[], *([*context_changes(*pair), *tag_changes(*pair)] for pair in pairwise(entries))]
    counts = Counter(field for fields in changed for field in fields)
    return np.array([sum(counts[field] ** -2.0 for field in fields) for fields in changed], dtype=float)


def _groups(keys: Sequence[Key]) -> list[list[int]]:
    """Benchmarks that differ only in their axes, or else the variants of one operation."""
    members = defaultdict(list)
    for index, (name, metric) in enumerate(keys):
        parts = name.split("/")
        stem = list(takewhile(lambda part: ":" not in part and not part.isdecimal(), parts))
        members[metric.name, *(stem if 0 < len(stem) < len(parts) else parts[:2])].append(index)
    return [group for group in members.values() if len(group) > 1]
