"""What the fits mean: which changes matter, which came together, and which still need an answer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from hipgauge.history import Entry
from hipgauge.metric import as_change
from hipgauge.model import Run
from hipgauge.policy.limits import Limits
from hipgauge.stats.change_search import has_room
from hipgauge.stats.constants import MIN_RUNS, SUSPECT_CHANCE, SUSPECT_RUNS
from hipgauge.stats.estimate import Estimate
from hipgauge.stats.level_model import Change, LevelFit
from hipgauge.summary.grid import Key
from hipgauge.trend.gaps import Gap, find_gaps
from hipgauge.trend.timeline import Timeline, Track, fit_tracks
from hipgauge.verdict import WorkChange

_MOST_EXPLAINED = 6  # events, since each means reading two runs


class ChangeStatus(StrEnum):
    """In the order in which reports list findings."""

    OPEN = "open"
    ACCEPTED = "accepted"
    WAIVED = "waived"
    OFFSET = "offset"
    RECOVERED = "recovered"
    IMPROVED = "improved"
    MACHINE = "machine"
    UNCONFIRMED = "unconfirmed"


@dataclass(frozen=True, slots=True)
class LevelChange:
    """A step or a drift. Runs are indices into the timeline."""

    key: Key
    previous: int  # the last run before it that measured this benchmark
    first: int
    last: int
    size: Estimate  # a difference of costs
    before: float
    after: float
    status: ChangeStatus
    reason: str = ""
    work: WorkChange | None = None  # between the runs on either side: it says why

    @property
    def is_step(self) -> bool:
        return self.first == self.last

    @property
    def change(self) -> float:
        return as_change(self.size.value)

    @property
    def interval(self) -> tuple[float, float]:
        return as_change(self.size.value - self.size.margin), as_change(self.size.value + self.size.margin)


class Event(NamedTuple):
    """Steps that came with one run."""

    previous: Entry
    first: Entry
    steps: Sequence[LevelChange]


@dataclass(frozen=True, slots=True)
class Trend:
    timeline: Timeline
    tracks: Sequence[Track]
    steps: Sequence[LevelChange]
    drifts: Sequence[LevelChange]
    suspects: Sequence[LevelChange]
    gaps: Sequence[Gap]
    latest_run: Run | None = None
    """What the limits include of it, unless its files are lost."""

    @property
    def open_slowdowns(self) -> list[LevelChange]:
        return [one for one in (*self.steps, *self.drifts) if one.status is ChangeStatus.OPEN]

    @property
    def latest(self) -> Entry:
        return self.timeline.entries[-1]

    @property
    def events(self) -> list[Event]:
        """Newest first."""
        by_run = defaultdict(list)
        for step in self.steps:
            by_run[step.first].append(step)
        entries = self.timeline.entries
        return [
            Event(entries[min(step.previous for step in steps)], entries[run], steps)
            for run, steps in sorted(by_run.items(), reverse=True)
        ]


def analyse(timeline: Timeline, limits: Limits, tracks: Sequence[Track] | None = None) -> Trend:
    """`tracks` spares fitting them again, when only what is accepted has changed."""
    tracks = fit_tracks(timeline, limits) if tracks is None else tracks
    judge = _Judge(timeline.entries, limits)
    steps = [finding for track in tracks for finding in judge.steps(track)]
    drifts = [finding for track in tracks for finding in judge.drifts(track)]
    found = _explained(_ranked(_offset([*steps, *drifts], limits)), timeline, limits)
    spans = {(step.key, step.first, step.last) for step in steps}
    steps, drifts = (
        [f for f in found if ((f.key, f.first, f.last) in spans) == step] for step in (True, False)
    )
    recent = [run for run in timeline.gpu_software_changes if run >= len(timeline.entries) - SUSPECT_RUNS]
    suspects = [one for track in tracks for run in recent[-1:] if (one := _suspect(track, run))]
    latest = timeline.load(timeline.entries[-1].id)
    latest = latest and latest.only(set(filter(limits.includes, latest.names)))
    return Trend(
        timeline, tracks, steps, drifts, _ranked(suspects), find_gaps(timeline, latest, limits), latest
    )


def _offset(findings: Sequence[LevelChange], limits: Limits) -> list[LevelChange]:
    """More work is no slowdown if a proven gain in time came with it."""
    gains = defaultdict(list)
    for one in findings:
        is_own_time = one.key.metric.follows_host and not limits.is_extra_tail(one.key)
        if one.status is ChangeStatus.IMPROVED and is_own_time:
            gains[one.key.name].append(one)

    def is_offset(one: LevelChange) -> bool:
        together = (gain.previous <= one.last and one.previous <= gain.last for gain in gains[one.key.name])
        return one.key.metric.is_work and one.status is ChangeStatus.OPEN and any(together)

    return [replace(one, status=ChangeStatus.OFFSET) if is_offset(one) else one for one in findings]


def _explained(findings: Sequence[LevelChange], timeline: Timeline, limits: Limits) -> list[LevelChange]:
    """With the counts of the runs on either side, for the open events and then the latest."""
    counted, names = timeline.grid.counted, defaultdict(set)
    for one in sorted(findings, key=lambda one: (one.status is not ChangeStatus.OPEN, -one.first)):
        if counted[one.previous] and counted[one.last] and one.status is not ChangeStatus.MACHINE:
            names[one.previous, one.last].add(one.key.name)
    work = {}
    for span in list(names)[:_MOST_EXPLAINED]:
        old, new = (timeline.load(timeline.entries[run].id) for run in span)
        work[span] = limits.work_changes(old, new, names[span]) if old and new else {}
    return [replace(one, work=work.get((one.previous, one.last), {}).get(one.key.name)) for one in findings]


class _Judge:
    def __init__(self, entries: Sequence[Entry], limits: Limits) -> None:
        self._context, self._limits = entries[-1].context, limits
        self._accepted = [(run, one) for run, entry in enumerate(entries) for one in entry.acceptances]

    def steps(self, track: Track) -> Iterator[LevelChange]:
        for change, size in zip(track.fit.changes, track.fit.sizes, strict=True):
            if change.is_step and abs(size) >= track.tolerance:
                found = _finding(track.key, track.fit, [change], *self._status(track, [change]))
                if found.before or abs(size) >= self._limits.tolerance(track.key, track.key.metric.cost(0)):
                    yield found

    def drifts(self, track: Track) -> Iterator[LevelChange]:
        for changes in _slow_stretches(track):
            total = track.fit.estimate(changes)
            if abs(total.value) >= max(track.tolerance, total.margin):
                yield _finding(track.key, track.fit, changes, *self._status(track, changes))

    def _status(self, track: Track, changes: Sequence[Change]) -> tuple[ChangeStatus, str]:
        fit, name = track.fit, track.key.name
        if track.describes_machine:
            return ChangeStatus.MACHINE, ""
        if fit.estimate(changes).value < 0:
            return ChangeStatus.IMPROVED, ""
        if _undone(track, changes):
            return ChangeStatus.RECOVERED, ""
        for run, acceptance in self._accepted:
            if acceptance.names(name) and _is_covered(track, changes, run, step_only=acceptance.step_only):
                return ChangeStatus.ACCEPTED, acceptance.reason
        if waiver := self._limits.waiver(name, self._context):
            return ChangeStatus.WAIVED, waiver.reason
        return ChangeStatus.OPEN, ""


def _is_covered(track: Track, changes: Sequence[Change], run: int, *, step_only: bool) -> bool:
    if step_only:  # later runs may move a step a little, and no other can be this near
        return len(changes) == 1 and changes[0].is_step and abs(changes[0].first - run) < MIN_RUNS
    since = sum(track.fit.estimate([c]).value * (1 - c.shape(run + 1)[run]) for c in changes)
    return bool(since < max(track.tolerance, 1e-9))


def _slow_stretches(track: Track) -> list[list[Change]]:
    """Ramps, and steps that are each too small to matter, joined while they overlap or head the same way."""
    stretches: list[list[Change]] = []
    for change, size in zip(track.fit.changes, track.fit.sizes, strict=True):
        if change.is_step and abs(size) >= track.tolerance:
            continue
        so_far = stretches[-1] if stretches else []
        if any(change.first <= other.last for other in so_far) or size * track.fit.estimate(so_far).value > 0:
            so_far.append(change)
        else:
            stretches.append([change])
    return stretches


def _undone(track: Track, changes: Sequence[Change]) -> bool:
    """Whether later speed-ups brought the level back to where it was."""
    later = [change for change in track.fit.changes if change > changes[0] and change not in changes]
    size = track.fit.estimate(changes).value
    nets = (track.fit.estimate([*changes, *later[: count + 1]]) for count in range(len(later)))
    return any(net.value < min(size / 2, max(track.tolerance, net.margin)) for net in nets)


def _suspect(track: Track, run: int) -> LevelChange | None:
    settled = any(change.last >= run for change in track.fit.changes)
    if track.describes_machine or settled or not has_room(track.fit)[run]:
        return None
    step = Change(run, run)
    fit = track.fit.with_changes([*track.fit.changes, step]).reweighted()
    size = fit.estimate([step])
    if abs(size.value) < track.tolerance or size.p_value() > SUSPECT_CHANCE:
        return None
    return _finding(track.key, fit, [step], ChangeStatus.UNCONFIRMED)


def _finding(
    key: Key, fit: LevelFit, changes: Sequence[Change], status: ChangeStatus, reason: str = ""
) -> LevelChange:
    seen = np.flatnonzero(np.isfinite(fit.series.values))
    place = np.searchsorted(seen, changes[0].first).clip(1, len(seen) - 1)
    previous, first = seen[place - 1 : place + 1].tolist()
    last = max(first, *(change.last for change in changes))
    size = fit.estimate(changes)
    before, after = (key.metric.value(fit.level[previous] + moved) for moved in (0, size.value))
    return LevelChange(key, previous, first, last, size, before, after, status, reason)


def _ranked(findings: Sequence[LevelChange]) -> list[LevelChange]:
    order = list(ChangeStatus)
    return sorted(findings, key=lambda one: (order.index(one.status), -abs(one.size.value)))
