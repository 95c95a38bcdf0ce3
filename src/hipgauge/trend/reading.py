"""A history as timelines: one for each kind of device, or for each GPU where a night has several."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from hipgauge.fingerprint import unix_time
from hipgauge.history import Entry, History
from hipgauge.judge.options import Options
from hipgauge.read.node import gpu_index
from hipgauge.read.run import natural_order
from hipgauge.trend.timeline import Timeline

_Place = tuple[str, str, int | None]
"""The kind of device, the host if several share the nights, and the GPU's index in its node."""


def timelines(
    history: History, entries: Sequence[Entry], options: Options, last: int | None = None
) -> list[Timeline]:
    places, found = _by_place(entries), []
    for place, own in places.items():
        if not (used := [entry for entry in own if entry.excluded is None][-(last or 0) :]):
            continue
        device, host, index = place
        name = " ".join(filter(None, (device, host, "" if index is None else f"gpu-{index}")))
        timeline = Timeline(
            used,
            history.grid(used, options.chosen),
            history.load_if_intact,
            name=name,
            excluded=[entry for entry in own if entry.excluded is not None],
            siblings=sum(other[0] == device for other in places),
            nights_missed=_nights_missed(place, places),
        )
        found.append(timeline)
    return sorted(found, key=lambda timeline: natural_order(timeline.name))


def _by_place(entries: Sequence[Entry]) -> dict[_Place, list[Entry]]:
    """A job that lands on another host each night is one timeline, and a fleet's nodes are one each."""
    indices = [gpu_index(PurePath(entry.source)) for entry in entries]
    hosts_by_day = defaultdict(set)
    for entry, index in zip(entries, indices, strict=True):
        if index is not None:
            hosts_by_day[entry.device, entry.date[:10]].add(_host(entry))
    hosts = [host for own in hosts_by_day.values() for host in own]
    is_fleet = 2 * sum(len(own) > 1 for own in hosts_by_day.values()) > len(hosts_by_day)
    hosts_recur = 2 * len(set(hosts)) <= len(hosts)
    places = defaultdict(list)
    for entry, index in zip(entries, indices, strict=True):
        host = _host(entry) if index is not None and is_fleet and hosts_recur else ""
        places[entry.device, host, index].append(entry)
    return places


def _host(entry: Entry) -> str:
    return entry.context.get("host_name", "")


def _nights_missed(place: _Place, places: Mapping[_Place, Sequence[Entry]]) -> int:
    """How often its node's other GPUs have run since it did. A night measures them in order."""
    index, latest = place[2], unix_time(places[place][-1].date) or 0
    missed = [0]
    for other, entries in places.items():
        if index is not None and other[2] is not None and other[0] == place[0] and other != place:
            later = sum((unix_time(entry.date) or 0) > latest for entry in entries)
            missed.append(later - (other[2] > index or other[1] != place[1]))
    return max(missed)
