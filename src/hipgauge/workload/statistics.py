"""The tables of API statistics that rocprofv3 and Nsight Systems write as CSV."""

import csv
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TextIO

from hipgauge.errors import InputError
from hipgauge.read.limits import require_within
from hipgauge.workload.profile import LARGEST, MAX_KINDS, MAX_NAME, Call, Tally

_MAX_MIB = 8
_NANOSECONDS = {"ns": 1, "us": 1e3, "μs": 1e3, "ms": 1e6, "s": 1e9}
_TOTALS = {"totaldurationns": 1} | {f"totaltime({unit})": size for unit, size in _NANOSECONDS.items()}
_GROUPED = re.compile(r"\d{1,3}(,\d{3})+")


class _Columns(NamedTuple):
    delimiter: str
    width: int
    name: int
    calls: int
    total: int
    unit: float


def read_statistics(text: TextIO, path: Path) -> Mapping[Call, Tally]:
    """Nothing, if the file has no such table. `nsys stats` prints other lines and tables around it."""
    content = text.read((_MAX_MIB << 20) + 1)
    lines = enumerate(content.split("\n"), 1)
    columns = next(filter(None, (_columns(line) for _, line in lines)), None)
    if columns is None:
        return {}
    if len(content) > _MAX_MIB << 20:
        raise InputError(f"{path}: holds more than the limit of {_MAX_MIB} MiB for API statistics")
    calls = defaultdict[Call, Tally](Tally)
    for place, cells in _rows(lines, columns, path):
        if columns.delimiter == ";":
            _refuse_grouping(cells[columns.calls], cells[columns.total], place=place)
        count = _number(cells[columns.calls], place, "the number of calls", whole=True)
        total = _number(cells[columns.total], place, "the total time", whole=False)
        if count:
            calls[Call(cells[columns.name][:MAX_NAME])].add(int(count), total * columns.unit)
    require_within(len(calls), MAX_KINDS, "kinds of call", path)
    return dict(calls)


def _cells(line: str, delimiter: str) -> list[str]:
    line = line[: csv.field_size_limit()]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def _columns(line: str) -> _Columns | None:
    for delimiter in ",;\t" if "calls" in line.lower() else "":
        heads = ["".join(cell.casefold().split()) for cell in _cells(line, delimiter)]
        calls = next((head for head in heads if head in ("calls", "numcalls")), None)
        total = next((head for head in heads if head in _TOTALS), None)
        if calls and total and "name" in heads:
            name_at, calls_at, total_at = map(heads.index, ("name", calls, total))
            return _Columns(delimiter, len(heads), name_at, calls_at, total_at, _TOTALS[total])
    return None


def _rows(lines: Iterator[tuple[int, str]], columns: _Columns, path: Path) -> Iterator[tuple[str, list[str]]]:
    after_gap = False
    for number, line in lines:
        cells = _cells(line, columns.delimiter)
        if any(cells) and len(cells) != columns.width:
            if after_gap and len(cells) == 1:  # the title of the next report
                return
            raise InputError(
                f"{path}: line {number} has {len(cells)} columns, and the header {columns.width}: "
                "the file is cut off or damaged"
            )
        after_gap = not any(cells)
        if not after_gap:
            yield f"{path}: line {number}", cells


def _refuse_grouping(*cells: str, place: str) -> None:
    """Semicolons come from the locales in which a point and a comma change places."""
    for cell in cells:
        if _GROUPED.fullmatch(cell.replace(".", ",")):
            raise InputError(f"{place}: {cell!r} may have decimals or grouped digits: write it plainly")


def _number(cell: str, place: str, what: str, *, whole: bool) -> float:
    try:
        value = float(cell.replace(",", "") if _GROUPED.fullmatch(cell) else cell)
    except ValueError:
        value = math.nan
    if not 0 <= value < LARGEST:
        raise InputError(f"{place}: {what} is no plain number of zero or more: {cell[:40]!r}")
    if whole and not value.is_integer():
        raise InputError(f"{place}: {what} is no whole number: {cell[:40]!r}")
    return value
