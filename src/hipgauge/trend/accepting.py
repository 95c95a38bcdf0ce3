"""Accepting slowdowns, and finding out which that closed."""

from collections.abc import Sequence
from dataclasses import replace

from hipgauge.errors import InputError
from hipgauge.history import History
from hipgauge.judge.options import Options
from hipgauge.policy.rules import matches
from hipgauge.trend.findings import LevelChange, Trend, analyse
from hipgauge.trend.reading import timelines


def accept(
    history: History,
    numbers: Sequence[int],
    patterns: Sequence[str],
    reason: str,
    options: Options,
    *,
    event: bool,
) -> list[tuple[Trend, list[LevelChange]]]:
    """Each device's trend as it now stands, and its slowdowns that were open until now.

    With `event`, only the steps that began at these runs are accepted, and nothing earlier.
    """
    entries = history.entries()
    devices = {entry.device for entry in entries if entry.id in numbers}
    entries = [entry for entry in entries if entry.device in devices]
    names = {key.name for key in history.grid(entries).keys}
    for pattern in patterns:
        if pattern != "*" and not any(matches(pattern, name) for name in names):
            raise InputError(f"--only {pattern} matches no benchmark of {', '.join(sorted(devices))}")
    before = [analyse(timeline, options) for timeline in timelines(history, entries, options)]
    if event:
        history.accept_steps(_steps_at(numbers, patterns, before), reason)
    else:
        history.accept(numbers, patterns, reason)

    marked, closed = {entry.id: entry for entry in history.entries()}, []
    for old in before:
        timeline = replace(old.timeline, entries=[marked[entry.id] for entry in old.timeline.entries])
        new = analyse(timeline, options, old.tracks)
        still = {(one.key, one.first) for one in new.open_slowdowns}
        closed.append((new, [one for one in old.open_slowdowns if (one.key, one.first) not in still]))
    return closed


def _steps_at(
    numbers: Sequence[int], patterns: Sequence[str], trends: Sequence[Trend]
) -> list[tuple[int, str]]:
    steps = [
        (trend.timeline.entries[step.first].id, step.key.name)
        for trend in trends
        for step in trend.open_slowdowns
        if step.is_step and any(matches(pattern, step.key.name) for pattern in patterns)
    ]
    runs = sorted({run for run, _ in steps})
    for number in numbers:
        if number not in runs:
            others = f". Some began at run {', '.join(map(str, runs))}" if runs else ""
            raise InputError(f"--event: no open slowdown began at run {number}{others}")
    return [step for step in steps if step[0] in numbers]
