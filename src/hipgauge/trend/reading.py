"""A history as one timeline for each kind of device."""

from collections import defaultdict
from collections.abc import Sequence

from hipgauge.history import Entry, History
from hipgauge.policy.limits import Limits
from hipgauge.trend.timeline import Timeline


def timelines(
    history: History, entries: Sequence[Entry], limits: Limits, last: int | None = None
) -> list[Timeline]:
    by_device = defaultdict(list)
    for entry in entries:
        if entry.excluded is None:
            by_device[entry.device].append(entry)
    found = []
    for _, own in sorted(by_device.items()):
        chosen = own[-(last or 0) :]
        grid = history.grid(chosen, limits.metric).with_one_count([entry.context for entry in chosen])
        grid = grid.only(limits.includes(key.name) for key in grid.keys)
        found.append(Timeline(chosen, grid, history.load_if_intact))
    return found
