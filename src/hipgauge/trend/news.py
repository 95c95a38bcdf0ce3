"""What a trend shows now, and did not at an earlier run. A step shows some nights after it began."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date

from hipgauge.fingerprint import unix_time
from hipgauge.history import Entry, History
from hipgauge.judge.options import Options
from hipgauge.stats.constants import MIN_RUNS
from hipgauge.trend.findings import ChangeStatus, LevelChange, Trend, analyse
from hipgauge.trend.reading import timelines


def trends_at(
    number: int, history: History, entries: Sequence[Entry], options: Options, last: int | None
) -> dict[str, Trend]:
    """By timeline, as they were when this run had just been stored. A waiver may have expired since."""
    found = timelines(history, [entry for entry in entries if entry.id <= number], options, last)
    times = (unix_time(timeline.entries[-1].date) or 0 for timeline in found)
    then = replace(options, today=min(date.fromtimestamp(max(times, default=0)), options.today))
    return {timeline.name: analyse(timeline, then) for timeline in found}


def news(now: Trend, then: Trend | None) -> Trend:
    if then is None:
        return now
    place = {entry.id: index for index, entry in enumerate(now.timeline.entries)}
    # Runs that have since dropped out of the window count as lying just before it.
    moved = [place.get(entry.id, -1) for entry in then.timeline.entries]
    told = [
        replace(one, first=moved[one.first], last=moved[one.last])
        for one in (*then.steps, *then.drifts, *then.suspects)
    ]
    tolerances = {track.key: track.tolerance for track in now.tracks}

    def has_grown(one: LevelChange) -> bool:
        """Such as by a step on top of a drift that was known."""
        old, new = ([o for o in t.open_slowdowns if o.key == one.key] for t in (then, now))
        noise = max(tolerances[one.key], *(other.size.margin for other in (*old, *new)))
        growth = sum(other.size.value for other in new) - sum(other.size.value for other in old)
        return bool(old) and growth > 2 * noise and one.last == max(other.last for other in new)

    def unheard(changes: Iterable[LevelChange]) -> list[LevelChange]:
        return [
            one
            for one in changes
            if not any(_is_same(one, old) for old in told) or (_is_open(one) and has_grown(one))
        ]

    return replace(now, steps=unheard(now.steps), drifts=unheard(now.drifts), suspects=unheard(now.suspects))


def _is_open(change: LevelChange) -> bool:
    return change.status is ChangeStatus.OPEN


def _is_same(one: LevelChange, old: LevelChange) -> bool:
    """More runs move a step a little, turn a drift into steps, and prove it for more of an operation."""
    is_near = one.first - old.last < MIN_RUNS and old.first - one.last < MIN_RUNS
    is_related = one.key.name.split("/")[:2] == old.key.name.split("/")[:2]
    same_way = (one.size.value > 0) == (old.size.value > 0)
    return is_near and is_related and same_way and (_is_open(old) or not _is_open(one))
