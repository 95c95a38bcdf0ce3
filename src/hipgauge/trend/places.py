"""Which timeline a stored run belongs to: its kind of device's, or its GPU's where a night has several."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

from hipgauge.fingerprint import gpu_identity, unix_time
from hipgauge.history import Entry
from hipgauge.read.node import gpu_index


class Place(NamedTuple):
    device: str
    host: str
    """Only if several hosts share the nights."""
    gpu: int | None
    """Its index in its node."""

    def __str__(self) -> str:
        return " ".join(filter(None, (self.device, self.host, "" if self.gpu is None else f"gpu-{self.gpu}")))

    def shares_node(self, other: "Place") -> bool:
        return self != other and None not in (self.gpu, other.gpu) and self[:2] == other[:2]


def by_place(entries: Sequence[Entry]) -> dict[Place, list[Entry]]:
    """A job that lands on another host each night is one timeline, and a fleet's nodes are one each."""
    indices = {e.id: index for e in entries if (index := gpu_index(PurePath(e.source))) is not None}
    indices |= _indices_by_identity([entry for entry in entries if entry.id not in indices])
    hosts_by_day = defaultdict(set)
    for entry in (entry for entry in entries if entry.id in indices):
        hosts_by_day[entry.device, entry.date[:10]].add(_host(entry))
    hosts = [host for own in hosts_by_day.values() for host in own]
    most_days_have_several = 2 * sum(len(own) > 1 for own in hosts_by_day.values()) > len(hosts_by_day)
    is_fleet = most_days_have_several and 2 * len(set(hosts)) <= len(hosts)
    if not is_fleet:
        indices |= _before_all_devices(entries, indices)
    places = defaultdict(list)
    for entry in entries:
        host = _host(entry) if is_fleet and entry.id in indices else ""
        places[Place(entry.device, host, indices.get(entry.id))].append(entry)
    return places


def nights_missed(place: Place, places: Mapping[Place, Sequence[Entry]]) -> int:
    """How often the other GPUs have run since it did. A night measures a node's in order."""
    latest, missed = unix_time(places[place][-1].date) or 0, [0]
    for other, entries in places.items():
        if (
            place.gpu is not None
            and other.gpu is not None
            and other.device == place.device
            and other != place
        ):
            later = sum((unix_time(entry.date) or 0) > latest for entry in entries)
            missed.append(later - (other.gpu > place.gpu or other.host != place.host))
    return max(missed)


def _indices_by_identity(entries: Sequence[Entry]) -> dict[int, int]:
    """For runs in folders of any name, on hosts where most days measure the same few GPUs once each.

    Jobs that get whichever GPU is free do not, and stay one timeline.
    """
    by_host = defaultdict(list)
    for entry in filter(_gpu, entries):
        by_host[entry.device, _host(entry)].append(entry)
    found: dict[int, int] = {}
    for own in by_host.values():
        days = defaultdict(list)
        for entry in own:
            days[entry.date[:10]].append(_gpu(entry))
        ((usual, count),) = Counter(tuple(sorted(gpus)) for gpus in days.values()).most_common(1)
        if len(set(usual)) == len(usual) > 1 and count > max(1, len(days) / 2):
            listed = {_gpu(entry): _listed_index(entry) for entry in own}
            if len(set(listed.values())) < len(listed):  # each process was shown only its own
                listed = {gpu: index for index, gpu in enumerate(listed)}
            found |= {entry.id: listed[_gpu(entry)] for entry in own}
    return found


def _before_all_devices(entries: Sequence[Entry], indices: Mapping[int, int]) -> dict[int, int]:
    """A job that measured one GPU, and then began to measure all, goes on in that GPU's timeline."""
    found: dict[int, int] = {}
    for device in {entry.device for entry in entries if entry.id in indices}:
        own = [entry for entry in entries if entry.device == device]
        single = [entry for entry in own if entry.id not in indices]
        if single == own[: len(single)]:
            known = {_gpu(entry): indices[entry.id] for entry in own[len(single) :]}
            first = min(indices[entry.id] for entry in own[len(single) :])
            found |= {entry.id: known.get(_gpu(entry), first) if _gpu(entry) else first for entry in single}
    return found


def _host(entry: Entry) -> str:
    return entry.context.get("host_name", "")


def _gpu(entry: Entry) -> str:
    return gpu_identity(entry.context) or entry.context.get("gpu_index", "")


def _listed_index(entry: Entry) -> int:
    index = entry.context.get("gpu_index", "")
    return int(index) if index.isdecimal() and len(index) < 4 else 0
