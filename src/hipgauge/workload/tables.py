"""The tables that rocprofv3, rocpd and Nsight Systems write, as CSV or in columns.

A summary has a line for each name, with its calls and their total time. A trace has a line for each call.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple, TextIO

from hipgauge.errors import InputError
from hipgauge.read.cells import csv_rows, delimiter_of
from hipgauge.workload.log import NO_CORRELATION, Caller, CallLog
from hipgauge.workload.profile import API_NAME, LARGEST, MAX_NAME, Call, Tally

_MAX_LINE = 1 << 20
_MAX_OTHER_MIB, _MAX_OTHER_LINES = 8, 100_000
_NANOSECONDS = {"n": 1, "u": 1e3, "μ": 1e3, "m": 1e6, "": 1e9}
_TITLES = {
    "name": "name|function",
    "calls": "(?:num)?calls",
    "time": "(?:total)?(?:duration|time)(?P<prefix>[nuμm]?)s(?:ec)?",
    "start": "start(?:timestamp|[nuμm]?s(?:ec)?)",
    "end": "endtimestamp",
    "domain": "domain",
    "process": "processid|pid",
    "thread": "threadid|tid",
}
"""Each column's titles, without case, spaces or punctuation."""
_MAY_BE_HEADER = re.compile("calls|start", re.IGNORECASE)
_API_CELL = re.compile(rf'(?:^|[,;|\s])"?({API_NAME.pattern})"?(?:[,;|\t]|\s\s|$)')
_BETWEEN_COLUMNS = re.compile(r"\s*\|\s*|\s{2,}")
_RULE = re.compile(r"[\s|+=-]*[=-]{2}[\s|+=-]*")
_OVERLAPS_HIP = ("hsa_", "roctx", "nccl")
_DECIMAL_COMMA = re.compile(r"[\d.]+,(?:\d{1,2}|\d{4,})|0,\d+|\d{1,3}(?:\.\d{3}){2,}(?:,\d+)?")
_DECIMAL_POINT = re.compile(r"[\d,]+\.(?:\d{1,2}|\d{4,})|0\.\d+|\d{1,3}(?:,\d{3}){2,}(?:\.\d+)?")
_GROUPED = re.compile(r"\d{1,3}(?:[,'’ \xa0\u202f]\d{3})+(?:\.\d*)?")  # noqa: RUF001
_SWAP_MARKS = str.maketrans(".,", ",.")


class _Lines:
    """Numbered lines. A trace may have any number, but only so many in a row that are none of its calls."""

    def __init__(self, text: TextIO, path: Path) -> None:
        self._text, self._path = text, path
        self.number, self.latest = 0, ""
        self._since_call = self._call_number = 0

    def __iter__(self) -> Iterator[tuple[int, str]]:
        while self.advance():
            yield self.number, self.latest

    def advance(self) -> bool:
        self.number, self.latest = self.number + 1, self._text.readline(_MAX_LINE)
        self._since_call += len(self.latest)
        if self._since_call > _MAX_OTHER_MIB << 20 or self.number - self._call_number > _MAX_OTHER_LINES:
            raise InputError(
                f"{self._path}: goes on past the limit of {_MAX_OTHER_MIB} MiB or {_MAX_OTHER_LINES:,} lines "
                "without a HIP or CUDA call"
            )
        return bool(self.latest)

    def note_call(self) -> None:
        self._since_call, self._call_number = 0, self.number


class _Header(NamedTuple):
    titles: list[str]
    delimiter: str
    """Empty for columns that are lined up with spaces."""
    columns: Mapping[str, int]
    unit: float


def read_tables(text: TextIO, path: Path) -> Mapping[Call, Tally]:
    """Nothing, if the file has no table of the runtime's calls. Other lines and tables may surround it."""
    log, lines, first = CallLog(path), _Lines(text, path), None
    stray = ""
    while lines.latest or lines.advance():
        if not (header := _header(lines.number, lines.latest, path)):
            if not stray and (name := _API_CELL.search(lines.latest)):
                stray = f"line {lines.number} names {name[1][:MAX_NAME]}"
            lines.advance()
        # A table like the first is another process's. Any other tells of the same calls again.
        elif first is None or (
            header == first and ("domain" not in header.columns or "start" in header.columns)
        ):
            first = header if _read_table(header, lines, log, path) else first
        else:
            _read_table(header, lines, CallLog(path), path)
    if stray and first is None:
        raise InputError(
            f"{path}: {stray}, but no header above it has the columns of a profile: a name, and either "
            "the calls and their total time with its unit, or each call's start and end"
        )
    return log.tallies()


def _header(number: int, line: str, path: Path) -> _Header | None:
    if len(line) > 2000 or not _MAY_BE_HEADER.search(line):
        return None
    delimiter = delimiter_of(line)
    _, titles = next(_rows([(number, line)], delimiter, path))
    plain = [re.sub(r"[\W_]", "", title.casefold()) for title in titles]
    found = {
        column: (place, match)
        for column, pattern in _TITLES.items()
        for place, title in reversed(list(enumerate(plain)))
        if (match := re.fullmatch(pattern, title))
    }
    shapes = {"name", "calls", "time"}, {"name", "start", "time"}, {"name", "start", "end"}
    if not any(shape <= found.keys() for shape in shapes):
        return None
    unit = _NANOSECONDS[found["time"][1]["prefix"]] if "time" in found else 1
    return _Header(titles, delimiter, {column: place for column, (place, _) in found.items()}, unit)


def _rows(lines: Iterable[tuple[int, str]], delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    if delimiter:
        return csv_rows(lines, delimiter, path)
    return (
        (number, _BETWEEN_COLUMNS.split(line.strip().strip("|").strip()))
        for number, line in lines
        if not _RULE.fullmatch(line)
    )


def _read_table(header: _Header, lines: _Lines, log: CallLog, path: Path) -> bool:
    """Up to the first line that is not its own. Returns whether it is a table of the runtime's calls.

    Those of kernels and of system calls have the same columns, so rows wait until a name shows which it is.
    """
    waiting: list[tuple[int, list[str]]] = []
    is_ours = after_gap = False
    for number, cells in _rows(lines, header.delimiter, path):
        if any(cells) and _ends_table(cells, after_gap=after_gap):
            break
        if after_gap := not any(cells):
            continue
        waiting.append((number, cells))
        if is_ours := is_ours or any(map(API_NAME.fullmatch, cells)):
            for place, row in waiting:
                try:
                    _take(header, row, log)
                except ValueError as error:
                    raise InputError(f"{path}: line {place}{error}") from error
            waiting.clear()
            lines.note_call()
    return is_ours


def _ends_table(cells: list[str], *, after_gap: bool) -> bool:
    """At the title or the header of the next report."""
    if any(cell[:1].isdigit() or API_NAME.fullmatch(cell) for cell in cells):
        return after_gap and not any(cells[1:]) and " " in cells[0]
    return after_gap or any(map(_MAY_BE_HEADER.search, cells)) or "Name" in cells


def _take(header: _Header, cells: list[str], log: CallLog) -> None:
    if len(cells) != len(header.titles):
        raise ValueError(
            f" has {len(cells)} columns, and the header {len(header.titles)}: the file is cut off or damaged"
        )
    row = {column: cells[place] for column, place in header.columns.items()}
    is_sum = "total" in (row["name"].casefold(), cells[0].casefold())
    if is_sum or row["name"].startswith(_OVERLAPS_HIP) or not row.get("domain", "HIP").startswith("HIP"):
        return
    call, number = Call(row["name"][:MAX_NAME]), partial(_number, row=cells, delimiter=header.delimiter)
    if "calls" in row:
        if not (count := number(row["calls"], "the number of calls")).is_integer():
            raise ValueError(f": the number of calls is no whole number: {row['calls'][:40]!r}")
        log.add_summed(call, int(count), number(row["time"], "the total time") * header.unit)
        return
    if "end" in row:
        start, end = _timestamp(row["start"]), _timestamp(row["end"])
        if end < start:
            raise ValueError(": the call ends before it starts: the file is cut off or damaged")
        times: tuple[float, float] = start, end - start
    else:
        times = number(row["start"], "the start"), number(row["time"], "the duration") * header.unit
    log.add_call(call, Caller(row.get("process", ""), row.get("thread", "")), *times, NO_CORRELATION)


def _timestamp(cell: str) -> int:
    if not ((digits := cell.removesuffix(".0")).isascii() and digits.isdigit() and len(digits) < 20):
        raise ValueError(
            f": the timestamp {cell[:40]!r} is no plain whole number. A spreadsheet rounds them: "
            "give the profiler's own file"
        )
    return int(digits)


def _number(cell: str, what: str, *, row: list[str], delimiter: str) -> float:
    """Nsight Systems and spreadsheets follow the locale. The row's other numbers show which mark is which."""
    plain = cell
    if not cell.isdigit():
        if any(map(_DECIMAL_COMMA.fullmatch, row)):
            plain = cell.translate(_SWAP_MARKS)
        elif (
            delimiter == ";"
            and re.fullmatch(r"\d{1,3}[.,]\d{3}", cell)
            and not any(map(_DECIMAL_POINT.fullmatch, row))
        ):
            raise ValueError(f": {cell!r} may have decimals or grouped digits: write it plainly")
    try:
        value = float(re.sub(r"[^\d.]", "", plain) if _GROUPED.fullmatch(plain) else plain)
    except ValueError:
        value = math.nan
    if not 0 <= value < LARGEST:
        raise ValueError(f": {what} is no plain number of zero or more: {cell[:40]!r}")
    return value
