"""PyTorch's traces, as a stream: they run to gigabytes.

A call's size and direction are often only in the device's events, which share its `correlation`.
"""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

import ijson

from hipgauge.errors import InputError
from hipgauge.read.limits import require_within
from hipgauge.workload.profile import LARGEST, MAX_KINDS, MAX_NAME, Call, Tally

_CALLS = ("cuda_runtime", "cuda_driver", "Runtime")
_TRANSFERS = ("gpu_memcpy", "gpu_memset", "Memcpy", "Memset")
_KERNELS = ("kernel", "Kernel")
_KINDS = {"0": "h2h", "1": "h2d", "2": "d2h", "3": "d2d"}

_PIECE = 8 << 10
_MAX_EVENT_MIB = 16
_MAX_DEPTH = 2000
_SPACES = bytes.maketrans(bytes(range(32)), b" " * 32)
_NOT_FINITE = re.compile(rb'": ?-?(?:inf|nan|Infinity|NaN)\b')


class _StrictJson:
    """What ijson reads. Profilers write `inf` and raw control characters, and ijson has no limits."""

    def __init__(self, text: TextIO, path: Path) -> None:
        self._text, self._path, self._rest = text, path, ""
        self.since_event = self.depth = 0

    def read(self, size: int) -> bytes:
        if size == 0:
            return b""
        fresh = self._text.read(_PIECE)
        piece = self._rest + fresh
        end = piece.rfind(",") + 1 or len(piece)  # so that no value is split
        data, self._rest = piece[:end].encode(errors="replace"), piece[end:]
        self.since_event += len(data)
        self.depth += data.count(b"[") + data.count(b"{") - data.count(b"]") - data.count(b"}")
        require_within(self.since_event >> 20, _MAX_EVENT_MIB, "MiB in one event, or outside any", self._path)
        require_within(self.depth, _MAX_DEPTH, "levels of nesting", self._path)
        return _NOT_FINITE.sub(b'":null', data.translate(_SPACES))


def read_trace(text: TextIO, prefix: str, path: Path) -> Mapping[Call, Tally]:
    trace = _Trace(path)
    for number, event in enumerate(_events(_StrictJson(text, path), prefix, path), 1):
        if type(event) is dict:
            trace.take(event, number)
    return trace.finish()


def _events(source: _StrictJson, prefix: str, path: Path) -> Iterator[Any]:
    count = 0
    try:
        for event in ijson.items(source, prefix, buf_size=8 * _PIECE):
            source.since_event = source.depth = 0
            count += 1
            yield event
    except (ijson.JSONError, ValueError, ArithmeticError) as error:
        cause = str(error).partition("\n")[0]
        cause = "the file is cut off" if "premature EOF" in cause else f"not valid JSON: {cause}"
        raise InputError(f"{path}: after {count:,} events: {cause}") from error


class _Trace:
    """Calls whose details may come later wait in arrays, at 24 bytes each."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._calls = defaultdict[Call, Tally](Tally)
        self._transfers: dict[int, Call] = {}
        self._on_device = array("q")
        self._graph_launches: set[int] = set()
        self._waiting: list[Call] = []
        self._correlations, self._times = array("q"), array("d")

    def take(self, event: dict[str, Any], number: int) -> None:
        category, name = event.get("cat"), event.get("name")
        if type(name) is not str or event.get("ph", "X") != "X":
            return
        args = given if type(given := event.get("args")) is dict else {}
        if category in _CALLS:
            self._take_call(name.strip()[:MAX_NAME], self._nanoseconds(event, number), args)
        elif category in _KERNELS or category in _TRANSFERS:
            if (correlation := _whole(args.get("correlation"))) is None:
                return
            self._on_device.append(correlation)
            if category in _TRANSFERS:
                self._transfers[correlation] = _transfer(name[:MAX_NAME], _size(args))

    def _nanoseconds(self, event: dict[str, Any], number: int) -> float:
        try:
            if 0 <= (time := float(event["dur"]) * 1000) < LARGEST:
                return time
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        name = event["name"][:MAX_NAME]
        raise InputError(f"{self._path}: event {number:,}, {name}, has no duration of zero or more")

    def _take_call(self, name: str, time_ns: float, args: dict[str, Any]) -> None:
        call = _shared(Call(name, _size(args), _KINDS.get(str(args.get("kind")), "")))
        correlation, launches_graph = _whole(args.get("correlation")), "GraphLaunch" in name
        if correlation is None or not (launches_graph or "Memcpy" in name or "Memset" in name):
            self._count(call, time_ns)
            return
        if launches_graph:
            self._graph_launches.add(correlation)
        self._waiting.append(call)
        self._correlations.append(correlation)
        self._times.append(time_ns)

    def _count(self, call: Call, time_ns: float) -> None:
        self._calls[call].add(1, time_ns)
        require_within(len(self._calls), MAX_KINDS, "kinds of call", self._path)

    def finish(self) -> Mapping[Call, Tally]:
        nodes = Counter(filter(self._graph_launches.__contains__, self._on_device))
        for call, correlation, time_ns in zip(self._waiting, self._correlations, self._times, strict=True):
            if correlation in self._graph_launches:
                call = call._replace(size=nodes.get(correlation))
            elif seen := self._transfers.get(correlation):
                size = seen.size if call.size is None else call.size  # a runtime may split a copy
                call = Call(call.name, size, seen.direction or call.direction, seen.host_memory)
            self._count(call, time_ns)
        return dict(self._calls)


@lru_cache(MAX_KINDS)
def _shared(call: Call) -> Call:
    """One object for all equal calls."""
    return call


@lru_cache(MAX_KINDS)
def _transfer(name: str, size: int | None) -> Call:
    """From a name such as `Memcpy HtoD (Pageable -> Device)`."""
    sides = re.search(r"\b([HD])to([HD])\b", name)
    memory = re.search("Pageable|Pinned", name)
    return Call(
        "", size, f"{sides[1]}2{sides[2]}".lower() if sides else "", memory[0].lower() if memory else ""
    )


def _whole(value: object) -> int | None:
    """AMD's traces quote some numbers."""
    if type(value) is str and value.isascii() and value.isdigit() and len(value) < 19:
        return int(value)
    return value if type(value) is int and 0 <= value < LARGEST else None


def _size(args: dict[str, Any]) -> int | None:
    """To within 1%, so that the kinds of call stay few."""
    size = _whole(args.get("bytes", args.get("size")))
    spare = max(0, (size or 0).bit_length() - 8)
    return None if size is None else size >> spare << spare
