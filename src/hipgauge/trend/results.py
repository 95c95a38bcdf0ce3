"""Where each benchmark of a timeline stands now. A bad night that good ones have followed leaves no mark."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from hipgauge.fingerprint import unix_time
from hipgauge.judge import enforce, evidence
from hipgauge.judge.decide import conclude, decide, revised
from hipgauge.judge.grid import coverage_of
from hipgauge.judge.options import Options
from hipgauge.metric import INSTRUCTIONS
from hipgauge.model import Run
from hipgauge.reasons import Cause, Reason
from hipgauge.stats.arrays import Floats
from hipgauge.stats.constants import (
    JUMP_SIGMAS,
    MIN_RUNS,
    PLAIN_JUMP,
    RETIRED_AFTER,
    RUNS_BEFORE_A_JUMP,
    STRANGE_SLOPE,
)
from hipgauge.stats.jumps import calm_noise
from hipgauge.summary.complete import shortfalls
from hipgauge.summary.coverage import Coverage
from hipgauge.summary.summaries import Summaries
from hipgauge.trend.findings import ChangeStatus, LevelChange, Trend, level_change
from hipgauge.trend.timeline import Timeline, Track
from hipgauge.verdict import Change, Conclusion, Result, Verdict

_DAY = 86400
_HUGE_JUMP = math.log(5)
"""This withholds a pass even in one run, or in a benchmark that has few."""


class Standing(NamedTuple):
    trend: Trend
    results: Sequence[Result]
    conclusion: Conclusion


def standing(trend: Trend, options: Options, max_age: float | None = None) -> Standing:
    timeline, run = trend.timeline, trend.latest_run
    old, new = _earlier_runs(timeline, run), Coverage.of(run) if run else _latest_run(timeline)
    pairings = evidence.pairings(old, new, options)
    tracks, findings = defaultdict(list), defaultdict(list)
    for track in trend.tracks:
        tracks[track.key.name].append(track)
    for one in (*trend.steps, *trend.drifts):
        if one.status in (ChangeStatus.OPEN, ChangeStatus.UNCONFIRMED):
            findings[one.key.name].append(one)

    results, summaries = [], Summaries(run) if run and options.policy.budgets else None
    for name in filter(options.includes, dict.fromkeys([*pairings, *findings])):
        reasons = [
            reason
            for reason in pairings.get(name, evidence.Pairing()).reasons
            if reason.cause is not Cause.NEW
        ]
        if name in timeline.behind and not any(entry.acceptance_of(name) for entry in timeline.entries):
            reasons.append(Reason.of(Cause.BEHIND_SIBLINGS, ratio=timeline.behind[name]))
        result = _result(name, tracks[name], findings[name], reasons, timeline, options)
        result = enforce.within_budgets(result, summaries, options) if summaries else result
        results.append(enforce.waived(result, trend.latest.context, options))
    reasons = [
        *_about_the_timeline(timeline, run, max_age),
        *enforce.expired_waivers(trend.latest.context, options),
    ]
    if run:
        reasons += enforce.idle_budgets({*run.names, *run.omitted, *old.benchmarks}, options)
    elif options.policy.budgets:
        reasons.append(Reason.of(Cause.FILES_LOST, run=trend.latest.id))
    if len(timeline.entries) > 1:
        reasons += evidence.about_the_run(old, new, options)
    conclusion = conclude(results, reasons, options)
    if any(reason.cause is Cause.TOO_FEW_RUNS for reason in reasons):  # which says it better
        doubts = [doubt for doubt in conclusion.doubts if doubt.cause is not Cause.TOO_NOISY]
        conclusion = conclusion._replace(doubts=doubts)
    return Standing(trend, results, conclusion)


def _result(
    name: str,
    tracks: Sequence[Track],
    findings: Sequence[LevelChange],
    reasons: Sequence[Reason],
    timeline: Timeline,
    options: Options,
) -> Result:
    """Each metric's worst change that needs an answer, or else its level."""
    now = [_now(track, timeline, options) for track in tracks if np.isfinite(track.fit.series.values[-1])]
    result = decide(name, now, reasons if now or reasons else [Reason(Cause.NEW)])
    changes = {change.metric: change for change in result.changes}
    for finding in sorted(findings, key=lambda one: (one.status is ChangeStatus.OPEN, one.size.value)):
        changes[finding.key.metric] = finding.change
        result = replace(result, details=finding.result.details, trees=finding.result.trees)
    result = revised(result, changes=list(changes.values()))
    if any(track.describes_machine for track in tracks) and not any(reason.blocks for reason in reasons):
        return replace(result, verdict=Verdict.OK, control=True)
    return result


def _now(track: Track, timeline: Timeline, options: Options) -> Change:
    """Its level, unless the last run or two left that, which is too few to prove a step."""
    change, metric, series = level_change(track, options, -1), track.key.metric, track.fit.series
    if metric == INSTRUCTIONS and not metric.value(series.values[-1]):
        return replace(change, new=0)
    if not track.varies or track.describes_machine:
        return change
    runs = np.flatnonzero(np.isfinite(series.values))
    runs = runs[runs >= max([0, *series.breaks, *(move.last for move in track.fit.changes if move.is_step)])]
    for count in (2, 1):
        if any(entry.acceptance_of(track.key.name) for entry in timeline.entries[-count:]):
            continue
        is_plain = count > 1 and len(runs) >= count + MIN_RUNS
        least = (0 if metric.is_steady else PLAIN_JUMP) if is_plain else _HUGE_JUMP
        if size := _jump(series.values[runs], series.controls[runs], count, max(least, change.tolerance)):
            old, new = (metric.value(series.values[-1] - back) for back in (size, 0))
            return replace(
                change, old=old, new=new, size=size, reason=Reason.of(Cause.RECENT_JUMP, runs=count)
            )
    return change


def _jump(values: Floats, controls: Floats, count: int, least: float) -> float:
    """How far the last run lies above the level, if the last `count` all left it. Otherwise 0.

    It is no jump if the controls explain it, or if as many earlier runs went half as far.
    """
    if len(values) <= count:
        return 0.0
    before = slice(-count - RUNS_BEFORE_A_JUMP, -count)
    sizes = values - np.median(values[before])
    host = (controls - np.median(controls[before], axis=0)).max(axis=1, initial=0)
    excess = sizes - STRANGE_SLOPE * host
    smallest = excess[-count:].min()
    is_apart = smallest > max(least, JUMP_SIGMAS * calm_noise(values[before]))
    return float(sizes[-1]) if is_apart and np.sum(excess[:-count] > smallest / 2) < count else 0.0


def _about_the_timeline(timeline: Timeline, run: Run | None, max_age: float | None) -> Iterator[Reason]:
    latest = timeline.entries[-1]
    age = time.time() - (unix_time(latest.date) or 0)
    if max_age is not None and age > max_age:
        yield Reason.of(Cause.STALE, run=latest.id, age=age)
    if age < -_DAY:
        yield Reason.of(Cause.IN_THE_FUTURE, run=latest.id, date=latest.date[:10])
    if 0 < timeline.nights_missed <= RETIRED_AFTER:
        yield Reason.of(Cause.GPU_STOPPED, nights=timeline.nights_missed)
    for detail in shortfalls(run)[:1] if run else [] if latest.whole else [f"run {latest.id}"]:
        yield Reason.of(Cause.INCOMPLETE, detail=detail)
    if len(timeline.entries) < 2 * MIN_RUNS:
        yield Reason.of(Cause.TOO_FEW_RUNS, runs=len(timeline.entries), needed=2 * MIN_RUNS)


def _latest_run(timeline: Timeline) -> Coverage:
    grid, present = timeline.grid, np.isfinite(timeline.grid.costs[-1])
    keys = list(compress(grid.keys, present))
    return coverage_of(keys, dict(zip((key.name for key in keys), grid.revisions[-1, present], strict=True)))


def _earlier_runs(timeline: Timeline, run: Run | None) -> Coverage:
    """What the latest run is expected to have: all that earlier runs had, unless it is known to be gone."""
    grid, entries, now = timeline.grid, timeline.entries, len(timeline.entries) - 1
    keys, revisions = [], dict[str, tuple[int, float]]()
    for column, key in enumerate(grid.keys):
        if not (runs := np.flatnonzero(np.isfinite(grid.costs[:now, column]))).size:
            continue
        last, pauses = int(runs[-1]), np.diff(runs) - 1
        is_absent = np.isnan(grid.costs[now, column])
        comes_and_goes = np.count_nonzero(pauses) > 1 and now - last <= pauses.max()
        retired = now - last > RETIRED_AFTER and not (run and key.name in run.names)
        accepted = any(entry.acceptance_of(key.name) for entry in entries[last + 1 :])
        if not (is_absent and (comes_and_goes or retired or accepted)):
            keys.append(key)
            if last >= revisions.get(key.name, (0, 0))[0]:
                revisions[key.name] = last, grid.revisions[now if accepted else last, column]
    return coverage_of(keys, {name: revision for name, (_, revision) in revisions.items()})
