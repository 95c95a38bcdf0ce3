"""PyTorch's traces, as a stream: they run to gigabytes."""

import math
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

import ijson

from hipgauge.errors import InputError
from hipgauge.read.limits import require_within
from hipgauge.workload.log import NO_CORRELATION, Caller, CallLog, rounded, whole_number
from hipgauge.workload.profile import LARGEST, MAX_KINDS, MAX_NAME, Call, Tally

_CALLS = ("cuda_runtime", "cuda_driver", "Runtime")
_TRANSFERS = ("gpu_memcpy", "gpu_memset", "Memcpy", "Memset")
_KERNELS = ("kernel", "Kernel")
_WANTED = (*_CALLS, *_TRANSFERS, *_KERNELS)
_KINDS = {"0": "h2h", "1": "h2d", "2": "d2h", "3": "d2d", "1024": "d2d"}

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
    log = CallLog(path)
    for number, event in enumerate(_events(_StrictJson(text, path), prefix, path), 1):
        if type(event) is dict:
            _take(event, number, log, path)
    return log.tallies()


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


def _take(event: dict[str, Any], number: int, log: CallLog, path: Path) -> None:
    category, name = event.get("cat"), event.get("name")
    if type(name) is not str or event.get("ph", "X") != "X" or category not in _WANTED:
        return
    args = given if type(given := event.get("args")) is dict else {}
    correlation = NO_CORRELATION if (own := whole_number(args.get("correlation"))) is None else own
    size = rounded(args.get("bytes", args.get("size")))
    if category not in _CALLS:
        log.add_device_event(
            correlation, _transfer(name[:MAX_NAME], size) if category in _TRANSFERS else None
        )
        return
    call = Call(name.strip()[:MAX_NAME], size, _KINDS.get(str(args.get("kind")), ""))
    if not 0 <= (time_ns := _number(event.get("dur")) * 1000) < LARGEST:
        raise InputError(f"{path}: event {number:,}, {call.name}, has no duration of zero or more")
    caller = Caller(str(event.get("pid")), str(event.get("tid")), str(args.get("stream", "")))
    log.add_call(call, caller, _number(event.get("ts")), time_ns, correlation)


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


@lru_cache(MAX_KINDS)
def _transfer(name: str, size: int | None) -> Call:
    """From a name such as `Memcpy HtoD (Pageable -> Device)`."""
    sides = re.search(r"\b([HD])to([HD])\b", name)
    memory = re.search("Pageable|Pinned", name)
    return Call(
        "", size, f"{sides[1]}2{sides[2]}".lower() if sides else "", memory[0].lower() if memory else ""
    )
