"""A history as timelines: one for each kind of device, or for each GPU where a night has several."""

from collections.abc import Sequence
from dataclasses import replace

from hipgauge.history import Entry, History
from hipgauge.judge.options import Options
from hipgauge.read.run import natural_order
from hipgauge.stats.constants import MIN_RUNS
from hipgauge.summary.siblings import slower_than_siblings
from hipgauge.trend.places import by_place, nights_missed
from hipgauge.trend.timeline import Timeline


def timelines(
    history: History, entries: Sequence[Entry], options: Options, last: int | None = None
) -> list[Timeline]:
    places, found = by_place(entries), {}
    for place, own in places.items():
        if used := [entry for entry in own if entry.excluded is None][-(last or 0) :]:
            found[place] = Timeline(
                used,
                history.grid(used, options.chosen),
                history.load_if_intact,
                name=str(place),
                excluded=[entry for entry in own if entry.excluded is not None],
                siblings=sum(other.device == place.device for other in places),
                nights_missed=nights_missed(place, places),
            )
    recent = {place: _recent_times(one) for place, one in found.items() if place.gpu is not None}
    for place, times in recent.items():
        others = [theirs for other, theirs in recent.items() if place.shares_node(other)]
        found[place] = replace(found[place], behind=slower_than_siblings(times, others))
    return sorted(found.values(), key=lambda timeline: natural_order(timeline.name))


def _recent_times(timeline: Timeline) -> dict[str, list[float]]:
    costs = zip(timeline.grid.keys, timeline.grid.costs[-MIN_RUNS:].T.tolist(), strict=True)
    return {key.name: own for key, own in costs if key.metric.is_typical_time}
