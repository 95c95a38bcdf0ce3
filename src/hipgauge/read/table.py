"""Google Benchmark's CSV, as it writes it and as spreadsheets save it."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hipgauge.errors import InputError
from hipgauge.metric import TYPICAL_TIMES
from hipgauge.read.cells import csv_rows, delimiter_of
from hipgauge.read.limits import MAX_ROWS, MAX_VALUES, require_within

MAX_PREAMBLE = 1 << 20
"""How far into a file its header is sought."""
CSV_HEADER = re.compile(
    r"""^(?=(?:.*[,;\t])?[" ]*+name[" ]*+(?:[,;\t]|\r?$))(?=.*\breal_time\b).*""",
    re.MULTILINE | re.IGNORECASE,
)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_CONTEXT_LINE = re.compile(r"^([a-z][\w.]*): (.*?)\r?$", re.MULTILINE)
_DATE_LINE = re.compile(r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d:+Z-]*", re.MULTILINE)
_NOT_METRICS = frozenset({"name", "iterations", "time_unit", "label", "error_occurred", "error_message"})
_COLUMNS = _NOT_METRICS | {"real_time", "cpu_time", "bytes_per_second", "items_per_second"}


def parse_table(text: str, path: Path) -> tuple[dict[str, Any], bool] | None:
    """The document that the JSON would have held, and whether it is cut off. None if this is no such CSV."""
    header = CSV_HEADER.search(text, 0, MAX_PREAMBLE)
    if header is None:
        return None
    preamble, delimiter = text[: header.start()], delimiter_of(header[0])
    require_within(max(map(text.count, "\r\n")), MAX_ROWS, "lines", path)
    require_within(text.count(delimiter), MAX_VALUES, "values", path)
    body = (line[0] for line in _LINE.finditer(text, header.start()))
    lines = list(csv_rows(enumerate(body, preamble.count("\n") + 1), delimiter, path))
    titles = lines[0][1]
    columns = [title.lower() if title.lower() in _COLUMNS else title for title in titles]
    cut_off = not text.endswith(("\n", "\r")) and len(lines[-1][1]) < len(columns)
    rows = [
        _row(columns, cells, delimiter, f"{path}: line {line}")
        for line, cells in lines[1 : len(lines) - cut_off]
        if any(cells) and cells != titles
    ]
    context = dict(_CONTEXT_LINE.findall(preamble))
    if date := _DATE_LINE.search(preamble):
        context["date"] = date[0]
    return {"context": context, "benchmarks": rows}, cut_off


def _row(columns: Sequence[str], cells: Sequence[str], delimiter: str, place: str) -> dict[str, Any]:
    row: dict[str, Any] = {column: cell for column, cell in zip(columns, cells, strict=False) if cell}
    if len(cells) > len(columns) or row.get("time_unit", "")[:1].isdigit():
        raise InputError(
            f"{place}: more cells than columns, as when a locale groups digits (measure with LC_ALL=C)"
        )
    if "name" not in row or (len(cells) < len(columns) and not row.keys() & {"time_unit", "error_message"}):
        raise InputError(f"{place}: not a benchmark's row: {delimiter.join(cells)[:60]}")
    for column in [column for column in row if column not in _NOT_METRICS]:
        try:
            # Spreadsheets separate cells by semicolons exactly where the comma is the decimal mark.
            row[column] = float(row[column].replace(",", ".") if delimiter == ";" else row[column])
        except ValueError as error:
            if column in ("real_time", "cpu_time") or row[column][0].isdigit():
                raise InputError(
                    f"{place}: {column} is {row[column]!r}: write a plain number, without digit grouping"
                ) from error
    if row.get("error_occurred", "").lower() == "false" and "real_time" not in row:
        row |= {"skipped": True, "skip_message": row.get("error_message")}
    return {column: value for column, value in row.items() if not _is_filler(column, value)}


def _is_filler(column: str, value: object) -> bool:
    """Every row must have every counter, so hipgauge-bench writes NaN for those that a benchmark lacks."""
    return isinstance(value, float) and math.isnan(value) and column not in (*TYPICAL_TIMES, "cpu_time")
