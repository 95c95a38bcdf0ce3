"""Trends as a dashboard: their events, and the history of every benchmark."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import merge
from itertools import pairwise

import numpy as np

from hipgauge.fingerprint import unix_time
from hipgauge.history import Entry
from hipgauge.metric import INSTRUCTIONS, RUNTIME_INSTRUCTIONS, TAIL, Metric
from hipgauge.render.board import Board, BoardRun, Dashboard, EventCard, Link, Mark, Member, MetricHistory
from hipgauge.render.report import Command, Finding, Tone
from hipgauge.reports.commits import change_links, tag_links
from hipgauge.reports.differences import describe, in_words
from hipgauge.reports.findings import finding_blocks
from hipgauge.reports.trend import TONES, doubt_blocks
from hipgauge.reports.trend_findings import (
    HistoryCommands,
    Onset,
    came_with,
    either_side,
    groups_of,
    onsets,
    run_name,
)
from hipgauge.reports.why import amount
from hipgauge.stats.arrays import Floats
from hipgauge.stats.constants import MIN_RUNS
from hipgauge.stats.estimate import Estimate
from hipgauge.trend.findings import ChangeStatus, LevelChange, Trend
from hipgauge.trend.results import Standing
from hipgauge.trend.timeline import Timeline, Track, context_changes

PLOTTED_RUNS = 1000
"""A chart has no room for more. The tables still cover the whole history."""
_MOST_CLOSED_EVENTS = 50
_OUTLIER_WEIGHT = 0.5
_WORK = (INSTRUCTIONS, RUNTIME_INSTRUCTIONS)


def dashboard(standings: Sequence[Standing], commands: HistoryCommands) -> Dashboard:
    boards, open_events, other_events = list[Board](), list[EventCard](), list[EventCard]()
    for trend in (standing.trend for standing in standings):
        layout = _RunLayout(trend.timeline)
        boards.append(Board(trend.timeline.name, list(_runs(layout)), _histories(trend, layout)))
        open_events += [_card(trend, layout, onset, commands) for onset in onsets(trend)]
        for onset in _other_onsets(trend):
            is_pending = onset.changes[0].status is ChangeStatus.UNCONFIRMED
            (open_events if is_pending else other_events).append(_card(trend, layout, onset, commands))
    return Dashboard(
        commands.compare,
        sorted(open_events, key=lambda card: card.tone is not Tone.BAD),
        other_events,
        boards,
        [block for standing in standings for block in doubt_blocks(standing, commands)],
    )


class _RunLayout:
    """A timeline's last runs in the order of a chart, with the excluded ones between them."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.start = max(len(timeline.entries) - PLOTTED_RUNS, 0)
        used = timeline.entries[self.start :]
        excluded = [entry for entry in timeline.excluded if _time(entry) >= _time(used[0])]
        self.entries = list(merge(used, excluded, key=_time))
        self._places = np.flatnonzero([entry.excluded is None for entry in self.entries])

    def place(self, run: int) -> int:
        return int(self._places[max(run - self.start, 0)])

    def values(self, costs: Floats, metric: Metric) -> Floats:
        distinct, which = np.unique(costs[self.start :], return_inverse=True)
        values = np.full(len(self.entries), np.nan)
        known = [cost if math.isnan(cost) else metric.value(cost) for cost in distinct.tolist()]
        values[self._places] = np.array(known)[which]
        return values


def _time(entry: Entry) -> float:
    return unix_time(entry.date) or 0


def _runs(layout: _RunLayout) -> Iterator[BoardRun]:
    entries = layout.timeline.entries
    new_software = {entries[run].id for run in layout.timeline.gpu_software_changes}
    previous = {new.id: old for old, new in pairwise(entries)}
    for entry in layout.entries:
        old = previous.get(entry.id, entry)
        differences = describe(in_words(context_changes(old, entry), old.context, entry.context))
        notes = [f"Since the run before: {differences}."] if differences else []
        notes += [] if entry.whole else ["It is not complete."]
        notes += [f"The gate's verdict: {entry.verdict}."] if entry.verdict else []
        notes += dict.fromkeys(f"Accepted: {one.reason}" for one in entry.acceptances)
        software = differences if entry.id in new_software else ""
        yield BoardRun(entry.id, entry.date, tag_links(entry), notes, software, entry.excluded or "")


def _histories(trend: Trend, layout: _RunLayout) -> list[MetricHistory]:
    changes = defaultdict(list)
    for change in (*trend.steps, *trend.drifts, *trend.suspects):
        changes[change.key].append(change)

    def order(track: Track) -> tuple[bool, str, bool, bool, bool]:
        name, metric = track.key
        return track.describes_machine, name, metric.is_steady, metric == TAIL, metric not in _WORK

    return [_history(track, changes[track.key], layout) for track in sorted(trend.tracks, key=order)]


def _history(track: Track, changes: Sequence[LevelChange], layout: _RunLayout) -> MetricHistory:
    fit, metric, width = track.fit, track.key.metric, track.tolerance
    measured, adjusted, level = fit.series.values, fit.adjusted, fit.level
    if track.varies:
        variance, dof = fit.variance()
        width = max(width, Estimate(0, math.sqrt(variance), dof).margin)
    outliers = np.flatnonzero((fit.weights < _OUTLIER_WEIGHT) & (np.abs(adjusted - level) > width))
    seen = np.flatnonzero(np.isfinite(measured))
    level[: seen[0]] = level[seen[-1] + 1 :] = np.nan
    # A speed-up that only undid a slowdown is no news.
    ends_better = level[seen[-1]] < level[seen[0]] - track.tolerance / 2

    def mark(change: LevelChange) -> Mark:
        tone = TONES.get(change.status, Tone.PLAIN)
        tone = Tone.PLAIN if tone is Tone.GOOD and not ends_better else tone
        first, last = layout.place(change.first), layout.place(change.last)
        return Mark(first, last, amount(change.change), change.status, tone)

    return MetricHistory(
        track.key.name,
        metric.name,
        "× the typical time" if metric.relative else metric.unit or (metric.noun and f"{metric.noun}s"),
        layout.values(measured, metric),
        () if np.array_equal(adjusted, measured, equal_nan=True) else layout.values(adjusted, metric),
        layout.values(level, metric) if len(seen) >= 2 * MIN_RUNS else (),
        math.expm1(min(width, 10)),
        [layout.place(run) for run in outliers.tolist() if run >= layout.start],
        [mark(change) for change in changes if change.last >= layout.start],
        metric.offset,
    )


def _other_onsets(trend: Trend) -> list[Onset]:
    """As `onsets` has the open ones: the steps of one run and status, or else all drift of one status."""
    together = defaultdict(list)
    for one in (*trend.steps, *trend.drifts, *trend.suspects):
        if one.status is not ChangeStatus.OPEN:
            together[one.first if one.is_step else -1, one.status].append(one)
    return [
        Onset(trend.timeline.entries[min(one.first for one in changes)], changes, groups_of(changes))
        for _, changes in sorted(together.items(), reverse=True)[:_MOST_CLOSED_EVENTS]
    ]


def _card(trend: Trend, layout: _RunLayout, onset: Onset, commands: HistoryCommands) -> EventCard:
    changes, status = onset.changes, onset.changes[0].status
    tone, (old, new) = TONES.get(status, Tone.PLAIN), either_side(trend, changes)
    urls = change_links(old, new)
    reasons = dict.fromkeys(f"{status.capitalize()}: {one.reason}" for one in changes if one.reason)
    # The first is drawn, so it is the one that the first finding tells of.
    told = [(result.name, change.metric) for group in onset.groups[:1] for result, change in [group.typical]]
    return EventCard(
        trend.timeline.name,
        layout.place(min(one.first for one in changes)),
        f"{'Since' if onset.is_step else 'Slowly, since'} {run_name(onset.first)}",
        "the machine changed" if status is ChangeStatus.MACHINE else status,
        tone,
        [Link(text, urls.get(key, "")) for key, text in came_with(trend, changes).items()],
        [*map(Finding, reasons), *finding_blocks(onset.groups)],
        [
            Member(one.key.name, one.key.metric.name, amount(one.change), tone)
            for one in sorted(changes, key=lambda one: one.key not in told)
        ],
        [
            *([commands.to_accept(trend, onset)] if status is ChangeStatus.OPEN else []),
            Command("To compare the runs", [*commands.compare, str(old.id), str(new.id)]),
        ],
    )
