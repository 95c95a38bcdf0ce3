"""Single calls, from any tracer, as tallies.

A call's price can depend on events that come before or after it in the file. Its size and direction are often
only in the device's event that shares its correlation, and a launch during a capture only adds a node.
"""

import math
import re
from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hipgauge.read.limits import require_within
from hipgauge.workload.profile import LARGEST, MAX_KINDS, Call, Captured, Tally

NO_CORRELATION = -1

_MAKES_NODE = re.compile(r"Launch|Mem(?:cpy|set)\w*Async|(?:Malloc|MemAlloc|Free)\w*Async")
_MAKES_EDGE = re.compile("EventRecord|StreamWaitEvent")
_BOUNDS_CAPTURE = re.compile("Stream(?:Begin|End)Capture")


class Caller(NamedTuple):
    """What the profile does not say is empty."""

    process: str = ""
    thread: str = ""
    stream: str = ""


@dataclass(slots=True)
class _Capture:
    thread: str
    start: float
    end: float = math.inf
    streams: set[str] = field(default_factory=set)
    """Those that began it, or joined it by waiting for an event."""
    calls: list[int] = field(default_factory=list)
    """Their places in the log."""

    def includes(self, caller: Caller) -> bool:
        if caller.stream and self.streams:
            return caller.stream in self.streams
        return caller.thread == self.thread


class CallLog:
    """Calls that depend on other events wait in arrays, at 40 bytes each."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._tallies = defaultdict[Call, Tally](Tally)
        self._transfers: dict[int, Call] = {}
        self._on_device = array("q")
        self._calls: list[Call] = []
        self._callers: list[Caller] = []
        self._correlations, self._starts, self._times = array("q"), array("d"), array("d")

    def add_summed(self, call: Call, count: int, time_ns: float) -> None:
        if count:
            self._tallies[call].add(count, time_ns)
            require_within(len(self._tallies), MAX_KINDS, "kinds of call", self._path)

    def add_call(self, call: Call, caller: Caller, start: float, time_ns: float, correlation: int) -> None:
        """`start` may have any unit."""
        if not _depends_on_others(call.name):
            self.add_summed(call, 1, time_ns)
            return
        self._calls.append(_shared_call(call))
        self._callers.append(_shared_caller(caller))
        self._correlations.append(correlation)
        self._starts.append(start)
        self._times.append(time_ns)

    def add_device_event(self, correlation: int, transfer: Call | None = None) -> None:
        if correlation != NO_CORRELATION:
            self._on_device.append(correlation)
            if transfer:
                self._transfers[correlation] = _shared_call(transfer)

    def tallies(self) -> Mapping[Call, Tally]:
        self._mark_captured()
        logged = zip(self._calls, self._correlations, strict=True)
        graph_launches = {correlation for call, correlation in logged if "GraphLaunch" in call.name}
        nodes = Counter(filter(graph_launches.__contains__, self._on_device))
        for call, correlation, time_ns in zip(self._calls, self._correlations, self._times, strict=True):
            if "GraphLaunch" in call.name and not call.captured:
                call = call._replace(size=nodes.get(correlation))
            elif ("Memcpy" in call.name or "Memset" in call.name) and (
                seen := self._transfers.get(correlation)
            ):
                call = _with_transfer(call, seen)
            self.add_summed(call, 1, time_ns)
        return dict(self._tallies)

    def _mark_captured(self) -> None:
        if not (captures := self._captures()):
            return
        for place, call in enumerate(self._calls):
            if "StreamWaitEvent" in call.name:
                for capture in self._during(place, captures):
                    if capture.streams and self._callers[place].thread == capture.thread:
                        capture.streams.add(self._callers[place].stream)
        ran = set(self._on_device)
        for place, call in enumerate(self._calls):
            if self._correlations[place] in ran:
                continue
            # Any thread may add to a capture, as autograd's does. Then only the device's silence tells.
            never_ran = bool(ran and _MAKES_NODE.search(call.name))
            for capture in self._during(place, captures):
                if never_ran or capture.includes(self._callers[place]):
                    capture.calls.append(place)
                    break
        for threads in captures.values():
            for capture in (capture for own in threads.values() for capture in own):
                self._mark(capture)

    def _mark(self, capture: _Capture) -> None:
        names = {place: self._calls[place].name for place in capture.calls}
        nodes = sum(bool(_MAKES_NODE.search(name)) for name in names.values())
        for place, name in names.items():
            if _MAKES_NODE.search(name):
                self._calls[place] = _shared_call(Call(name, rounded(nodes), captured=Captured.NODE))
            elif _MAKES_EDGE.search(name):
                self._calls[place] = _shared_call(Call(name, captured=Captured.EDGE))
            elif _BOUNDS_CAPTURE.search(name):
                self._calls[place] = _shared_call(Call(name, rounded(nodes), captured=Captured.BOUND))

    def _captures(self) -> Mapping[str, Mapping[str, list[_Capture]]]:
        """By process and thread, in order. Those that overlap on one thread count as one."""
        bounds = {name for name in {call.name for call in self._calls} if _BOUNDS_CAPTURE.search(name)}
        places = [place for place, call in enumerate(self._calls) if call.name in bounds]
        found = defaultdict[str, defaultdict[str, list[_Capture]]](lambda: defaultdict(list))
        depths = Counter[tuple[str, str]]()
        for place in sorted(places, key=self._starts.__getitem__):
            process, thread, stream = self._callers[place]
            if "Begin" in self._calls[place].name:
                if not depths[process, thread]:
                    found[process][thread].append(_Capture(thread, self._starts[place]))
                found[process][thread][-1].streams.update([stream] if stream else [])
                depths[process, thread] += 1
            elif begun := [one for one in found[process] if depths[process, one]]:
                thread = thread if thread in begun else begun[0]  # a relaxed capture may end on another
                depths[process, thread] -= 1
                if not depths[process, thread]:
                    found[process][thread][-1].end = self._starts[place]
        return found

    def _during(self, place: int, captures: Mapping[str, Mapping[str, list[_Capture]]]) -> Iterator[_Capture]:
        start = self._starts[place]
        for own in captures.get(self._callers[place].process, {}).values():
            begun = bisect_right(own, start, key=lambda capture: capture.start)
            if begun and start <= own[begun - 1].end:
                yield own[begun - 1]


def _with_transfer(call: Call, seen: Call) -> Call:
    """What the call says comes first: a runtime may split a copy, and AMD's says DtoD if a kernel did it."""
    size = seen.size if call.size is None else call.size
    named = re.search("[HD]to[HD]|Symbol", call.name) and seen.direction == "d2d"
    return Call(call.name, size, call.direction or ("" if named else seen.direction), seen.host_memory)


@lru_cache(MAX_KINDS)
def _depends_on_others(name: str) -> bool:
    kinds = _MAKES_NODE, _MAKES_EDGE, _BOUNDS_CAPTURE
    return "Memcpy" in name or "Memset" in name or any(kind.search(name) for kind in kinds)


@lru_cache(MAX_KINDS)
def _shared_call(call: Call) -> Call:
    """One object for all that are equal."""
    return call


@lru_cache(MAX_KINDS)
def _shared_caller(caller: Caller) -> Caller:
    return caller


def whole_number(value: object) -> int | None:
    """AMD's tracers quote some numbers, and tools that rewrite a trace may add `.0`."""
    if type(value) is str and value.isascii() and value.isdigit() and len(value) < 19:
        return int(value)
    if isinstance(value, int | Decimal) and 0 <= value < LARGEST and value == int(value):
        return int(value)
    return None


def rounded(size: object) -> int | None:
    """To within 1%, so that the kinds of call stay few."""
    if (exact := whole_number(size)) is None:
        return None
    spare = max(0, exact.bit_length() - 8)
    return exact >> spare << spare
