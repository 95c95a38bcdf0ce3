"""What the fits mean: which changes matter, which came together, and which still need an answer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from hipgauge.fingerprint import dispatch_differs
from hipgauge.history import Entry
from hipgauge.judge.decide import decide
from hipgauge.judge.grid import details_of
from hipgauge.judge.options import ON_ONE_MACHINE, Options
from hipgauge.judge.reference import explained
from hipgauge.model import Run
from hipgauge.stats.change_search import has_room
from hipgauge.stats.constants import MIN_RUNS, SUSPECT_CHANCE, SUSPECT_RUNS
from hipgauge.stats.estimate import Estimate
from hipgauge.stats.level_model import LevelFit, Move
from hipgauge.summary.grid import Key
from hipgauge.trend.timeline import Timeline, Track, fit_tracks
from hipgauge.verdict import Change, Result, Verdict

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
    """A step or a drift in one metric. Runs are indices into the timeline."""

    key: Key
    previous: int  # the last run before it that measured this benchmark
    first: int
    last: int
    size: Estimate  # a difference of costs
    result: Result
    """Of its benchmark between those runs, with the other metrics that moved then. Its own comes first."""
    status: ChangeStatus = ChangeStatus.UNCONFIRMED
    reason: str = ""
    """Why it was accepted or waived."""

    @property
    def is_step(self) -> bool:
        return self.first == self.last

    @property
    def change(self) -> Change:
        return self.result.changes[0]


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
    latest_run: Run | None = None
    """What the filter includes of it, unless its files are lost."""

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


class _Candidate(NamedTuple):
    track: Track
    moves: Sequence[Move]
    found: LevelChange
    is_step: bool


def analyse(timeline: Timeline, options: Options, tracks: Sequence[Track] | None = None) -> Trend:
    """`tracks` spares fitting them again, when only what is accepted has changed."""
    tracks = fit_tracks(timeline, options) if tracks is None else tracks
    by_name = defaultdict(list)
    for track in tracks:
        by_name[track.key.name].append(track)
    judge = _TrendJudge(timeline, options)
    judged = [candidate for own in by_name.values() for candidate in judge.candidates(own)]
    found = _explained([candidate.found for candidate in judged], timeline)
    steps, drifts = (
        _ranked([one for one, candidate in zip(found, judged, strict=True) if candidate.is_step == wanted])
        for wanted in (True, False)
    )
    recent = [run for run in timeline.gpu_software_changes if run >= len(timeline.entries) - SUSPECT_RUNS]
    suspects = [one for track in tracks for run in recent[-1:] if (one := _suspect(track, run, options))]
    latest = timeline.load(timeline.entries[-1].id)
    latest = latest and latest.only(set(filter(options.includes, latest.names)))
    return Trend(timeline, tracks, steps, drifts, _ranked(suspects), latest)


def level_change(track: Track, options: Options, run: int, size: Estimate | None = None) -> Change:
    """From the level at this run: by `size`, which is proven, or else by nothing."""
    name, metric, level = *track.key, float(track.fit.level[run])
    old, moved = metric.value(level), size.value if size else 0.0
    tolerance = (
        track.tolerance if old else max(track.tolerance, options.tolerated(name, metric, 0, ON_ONE_MACHINE))
    )
    return Change(
        metric=metric,
        main=options.is_main(name, metric),
        old=old,
        new=metric.value(level + moved),
        size=moved,
        tolerance=tolerance,
        interval=size.interval if size else None,
        significant=bool(size),
        reach=track.reach,
    )


class _TrendJudge:
    def __init__(self, timeline: Timeline, options: Options) -> None:
        self._timeline, self._options, self._columns = timeline, options, timeline.grid.columns_by_name()
        self._accepted = [
            (run, one) for run, entry in enumerate(timeline.entries) for one in entry.acceptances
        ]

    def candidates(self, tracks: Sequence[Track]) -> Iterator[_Candidate]:
        """The changes of one benchmark that matter, each with its status."""
        found = [one for track in tracks for one in self._moves_of(track)]
        for candidate in found:
            own, others = (
                candidate.found,
                [other.found for other in found if other.track is not candidate.track],
            )
            changes = {own.key: own.change}
            changes |= {
                one.key: one.change for one in others if one.previous <= own.last and own.previous <= one.last
            }
            for track in tracks:
                changes.setdefault(track.key, level_change(track, self._options, own.previous))
            judged = replace(own, result=self._decide(own, list(changes.values())))
            if judged.change.verdict is not Verdict.OK or candidate.track.describes_machine:
                status, reason = self._status(candidate._replace(found=judged))
                yield candidate._replace(found=replace(judged, status=status, reason=reason))

    def _moves_of(self, track: Track) -> Iterator[_Candidate]:
        for move, size in zip(track.fit.changes, track.fit.sizes, strict=True):
            if move.is_step and abs(size) >= track.tolerance:
                yield _Candidate(track, [move], _finding(track, [move], self._options), True)
        for moves in _slow_stretches(track):
            total = track.fit.estimate(moves)
            if abs(total.value) >= max(track.tolerance, total.margin):
                yield _Candidate(track, moves, _finding(track, moves, self._options), False)

    def _decide(self, found: LevelChange, changes: Sequence[Change]) -> Result:
        grid, old, new = (
            self._timeline.grid,
            *(self._timeline.entries[run] for run in (found.previous, found.last)),
        )
        details = details_of(
            grid, self._columns[found.key.name], grid.costs[found.previous], grid.costs[found.last]
        )
        return decide(
            found.key.name, changes, (), details, other_dispatch=dispatch_differs(old.context, new.context)
        )

    def _status(self, candidate: _Candidate) -> tuple[ChangeStatus, str]:
        track, moves, change = candidate.track, candidate.moves, candidate.found.change
        if track.describes_machine:
            return ChangeStatus.MACHINE, ""
        if change.verdict is Verdict.IMPROVED:
            return ChangeStatus.IMPROVED, ""
        if _undone(track, moves):
            return ChangeStatus.RECOVERED, ""
        for run, acceptance in self._accepted:
            if acceptance.names(track.key.name) and _is_covered(
                track, moves, run, step_only=acceptance.step_only
            ):
                return ChangeStatus.ACCEPTED, acceptance.reason
        if waiver := self._options.waiver(track.key.name, self._timeline.entries[-1].context):
            return ChangeStatus.WAIVED, waiver.reason
        if change.excused:
            return ChangeStatus.OFFSET, ""
        return ChangeStatus.OPEN if change.is_red else ChangeStatus.UNCONFIRMED, ""


def _explained(findings: Sequence[LevelChange], timeline: Timeline) -> list[LevelChange]:
    """With the counts and call trees of the runs on either side, for the open events and then the latest."""
    spans, found = defaultdict(list), list(findings)
    for place, one in sorted(
        enumerate(findings), key=lambda p: (p[1].status is not ChangeStatus.OPEN, -p[1].first)
    ):
        if one.status is not ChangeStatus.MACHINE and len(one.result.details) > 1:
            spans[one.previous, one.last].append(place)
    for span, places in list(spans.items())[:_MOST_EXPLAINED]:
        runs = (timeline.load(timeline.entries[run].id) for run in span)
        for place, result in zip(
            places, explained([found[place].result for place in places], *runs), strict=True
        ):
            found[place] = replace(found[place], result=result)
    return found


def _is_covered(track: Track, moves: Sequence[Move], run: int, *, step_only: bool) -> bool:
    if step_only:  # later runs may move a step a little, and no other can be this near
        return len(moves) == 1 and moves[0].is_step and abs(moves[0].first - run) < MIN_RUNS
    since = sum(track.fit.estimate([move]).value * (1 - move.shape(run + 1)[run]) for move in moves)
    return bool(np.sign(track.fit.estimate(moves).value) * since < max(track.tolerance, 1e-9))


def _slow_stretches(track: Track) -> list[list[Move]]:
    """Ramps, and steps that are each too small to matter, joined while they overlap or head the same way."""
    stretches: list[list[Move]] = []
    for move, size in zip(track.fit.changes, track.fit.sizes, strict=True):
        if move.is_step and abs(size) >= track.tolerance:
            continue
        so_far = stretches[-1] if stretches else []
        if any(move.first <= other.last for other in so_far) or size * track.fit.estimate(so_far).value > 0:
            so_far.append(move)
        else:
            stretches.append([move])
    return stretches


def _undone(track: Track, moves: Sequence[Move]) -> bool:
    """Whether later changes brought the level back to where it was."""
    later = [move for move in track.fit.changes if move > moves[0] and move not in moves]
    size = track.fit.estimate(moves).value
    nets = (track.fit.estimate([*moves, *later[: count + 1]]) for count in range(len(later)))
    return any(
        np.sign(size) * net.value < min(abs(size) / 2, max(track.tolerance, net.margin)) for net in nets
    )


def _suspect(track: Track, run: int, options: Options) -> LevelChange | None:
    settled = any(move.last >= run for move in track.fit.changes)
    if track.describes_machine or settled or not track.varies or not has_room(track.fit)[run]:
        return None
    step = Move(run, run)
    fit: LevelFit = track.fit.with_changes([*track.fit.changes, step]).reweighted()
    size = fit.estimate([step])
    if abs(size.value) < track.tolerance or size.p_value() > SUSPECT_CHANCE:
        return None
    return _finding(replace(track, fit=fit), [step], options)


def _finding(track: Track, moves: Sequence[Move], options: Options) -> LevelChange:
    """As it stands before it is judged."""
    seen = np.flatnonzero(np.isfinite(track.fit.series.values))
    place = np.searchsorted(seen, moves[0].first).clip(1, len(seen) - 1)
    previous, first = seen[place - 1 : place + 1].tolist()
    size = track.fit.estimate(moves)
    change = replace(level_change(track, options, previous, size), verdict=Verdict.INCONCLUSIVE)
    result = Result(name=track.key.name, verdict=Verdict.INCONCLUSIVE, changes=[change])
    return LevelChange(track.key, previous, first, max(first, *(move.last for move in moves)), size, result)


def _ranked(findings: Sequence[LevelChange]) -> list[LevelChange]:
    order = list(ChangeStatus)
    return sorted(findings, key=lambda one: (order.index(one.status), -abs(one.size.value)))
