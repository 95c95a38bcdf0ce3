"""One result file as a process."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import UNSET

from hipgauge.errors import InputError
from hipgauge.model import BASELINE_KIND, Process
from hipgauge.read.groups import group
from hipgauge.read.limits import (
    MAX_BENCHMARKS,
    MAX_FIELDS,
    MAX_NAME,
    MAX_TEXT,
    MAX_VALUES,
    require_within,
)
from hipgauge.read.measurement import has_time_or_status, measurement
from hipgauge.read.names import classify
from hipgauge.read.rows import ResultRow, UsualRow, plain
from hipgauge.read.table import MAX_PREAMBLE, parse_table
from hipgauge.read.text import (
    CutOffError,
    as_text,
    count_containers,
    parse_cut_off_json,
    parse_json,
    read_bytes,
)
from hipgauge.variables import without_credentials

FORMAT = 1

_Scalar = str | int | float | bool | None
_Field = _Scalar | dict[str, _Scalar] | list[_Scalar | dict[str, _Scalar]]
_AS_WRITTEN: msgspec.json.Decoder[Any] = msgspec.json.Decoder(dict[str, list[UsualRow] | dict[str, _Field]])
"""Its types bound the nesting."""
_JSON_START = re.compile(r'\s*+(?:\{|//|\[\s*+[]["{]|$)')
_CONSOLE_HEADER = re.compile(r"^(?:\x1b\[[\d;]*m)*Benchmark +Time(?:\(\w+\))? +CPU", re.MULTILINE)
_HOW_TO_SAVE = "save results with --benchmark_out=FILE --benchmark_out_format=json"


class _OwnSection(msgspec.Struct):
    call_trees: msgspec.Raw


class _WithTrees(msgspec.Struct):
    hipgauge: _OwnSection


class _Content(NamedTuple):
    document: Any
    cut_short: bool = False
    call_trees: bytes | None = None


class NotResultsError(InputError):
    """Sound JSON, but of another kind, such as a baseline or a report."""


def load_process(path: Path, *, work: bool = False) -> Process:
    """Read Google Benchmark's JSON or CSV, as far as it is complete. Of `work`, only counts are kept."""
    document, cut_short, call_trees = _content(path)
    rows = _rows(document, path)
    if cut_short:
        rows = _without_unfinished(rows)
    elif not rows:
        raise InputError(f"{path}: holds no benchmarks, as when a filter matches nothing")
    elif not work and not any(map(has_time_or_status, rows)):
        raise NotResultsError(f"{path}: no row has a time (real_time), so there is nothing to read")
    found = group(rows, path)
    # Each of a benchmark's fields is sought in each of its rows, whether or not it is there.
    fields = {name: set().union(*[r.written for r in own if r.written]) for name, own in found.rows.items()}
    require_within(len(set().union(*fields.values())), MAX_FIELDS, "different fields in its rows", path)
    require_within(
        sum(len(fields[n]) * len(own) for n, own in found.rows.items()), MAX_VALUES, "values", path
    )
    if not work and any(
        row.time_unit is UNSET and row.real_time is not UNSET for own in found.rows.values() for row in own
    ):
        found.warnings.append("some rows have no time_unit, and are read as nanoseconds")
    extra = _section(document, "hipgauge", path)
    require_format(extra, FORMAT, path)
    left_out = listed if isinstance(listed := extra.get("left_out"), list) else []
    require_within(len(left_out), MAX_BENCHMARKS, "benchmarks", path)
    return Process(
        path,
        without_credentials(_strings(document, "context", path)),
        {plain(name): measurement(own, fields[name], path, work=work) for name, own in found.rows.items()},
        cut_short=cut_short,
        left_out=frozenset(map(str, left_out)),
        health_after=_strings(extra, "health_after", path),
        warnings=tuple(map(plain, found.warnings)),
        settings={plain(name): settings for name, settings in found.settings.items()},
        call_trees=call_trees or _encoded(extra.get("call_trees")),
    )


def require_format(document: Mapping[str, Any], newest: int, path: Path) -> None:
    version = document.get("format", 1)
    if str(version).removesuffix(".0") not in map(str, range(1, newest + 1)):
        raise InputError(
            f"{path}: format {version!r} is unknown, and this hipgauge reads up to {newest}: "
            "if a newer one wrote the file, upgrade"
        )


def _content(path: Path) -> _Content:
    try:
        data, trees = _without_trees(read_bytes(path))
        if document := _as_written(data, path):
            return _Content(document, call_trees=trees)
        if _JSON_START.match(text := as_text(data, path)):
            return _Content(parse_json(text, path), call_trees=trees)
    except CutOffError as error:
        if not error.text.lstrip().startswith("{"):
            raise
        part = parse_cut_off_json(error.text, path)
        return _Content(part if "benchmarks" in part else {"benchmarks": []}, cut_short=True)
    if table := parse_table(text, path):
        return _Content(*table)
    raise InputError(f"{path}: {_what_else(text[:MAX_PREAMBLE])}")


def _without_trees(data: bytes) -> tuple[bytes, bytes | None]:
    """The rest of a file, and its call trees. They are most of it, and few commands ask for them.

    They stay in a file that is not strict JSON in UTF-8, and then count towards its limits.
    """
    if b'"call_trees"' in data:
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            trees = bytes(msgspec.json.decode(data, type=_WithTrees).hipgauge.call_trees)
            start = data.index(trees, data.index(b'"call_trees"'))
            if trees.startswith(b"{"):
                return data[:start] + b"null" + data[start + len(trees) :], trees
    return data, None


def _encoded(trees: object) -> bytes | None:
    return None if trees is None else msgspec.json.encode(trees)


def _as_written(data: bytes, path: Path) -> Any:
    """None unless it is strict JSON, with no counters but the usual ones."""
    if len(data) > MAX_VALUES and data.lstrip().startswith(b"{"):  # a smaller one is within the limits
        count_containers(as_text(data, path), path)
    with suppress(msgspec.DecodeError, UnicodeError):
        return _AS_WRITTEN.decode(data)
    return None


def _what_else(text: str) -> str:
    def line(position: int) -> int:
        return text.count("\n", 0, position) + 1

    if header := _CONSOLE_HEADER.search(text):
        return f"line {line(header.start())}: this is console output, which rounds its times: {_HOW_TO_SAVE}"
    if "\0" in text:
        return "this is a binary file, not Google Benchmark's JSON or CSV"
    if opening := re.search(r"^\{", text, re.MULTILINE):
        return f"line 1: other output precedes the JSON at line {line(opening.start())}: {_HOW_TO_SAVE}"
    return f"line 1: this is neither JSON nor CSV from Google Benchmark: {_HOW_TO_SAVE}"


def _rows(document: Any, path: Path) -> Sequence[ResultRow]:
    rows = document.get("benchmarks") if isinstance(document, dict) else None
    if isinstance(rows, dict) and document.get("kind") == BASELINE_KIND:
        raise NotResultsError(f"{path}: this is a baseline, not a run: give it to check as --baseline")
    if not isinstance(rows, list):
        raise NotResultsError(f'{path}: not Google Benchmark\'s results: there is no "benchmarks" list')
    rows = [row if type(row) is UsualRow else ResultRow.of(row) for row in rows]
    if "warnings" in document and all(row.real_time is UNSET for row in rows):
        raise NotResultsError(f"{path}: this is a report, not a run")
    lengths = [len(row.name) for row in rows]
    if 0 in lengths:
        raise InputError(f'{path}: entry {lengths.index(0) + 1} of "benchmarks" has no name')
    require_within(max(lengths, default=0), MAX_NAME, "characters in a name", path)
    return rows


def _without_unfinished(rows: Sequence[ResultRow]) -> Sequence[ResultRow]:
    """Drop the last benchmark if the cut took some of its repetitions."""
    if not rows:
        return rows
    last = rows[-1].name, rows[-1].family_index
    found = sum((name, row.family_index) == last for name, statistic, row in classify(rows) if not statistic)
    if 0 < found < rows[-1].repetitions:
        return [row for row in rows if (row.name, row.family_index) != last]
    return rows


def _section(document: Mapping[str, Any], key: str, path: Path) -> Mapping[str, Any]:
    section = document.get(key) or {}
    if not isinstance(section, dict):
        raise InputError(f'{path}: "{key}" is not a JSON object')
    return section


def _strings(document: Mapping[str, Any], key: str, path: Path) -> dict[str, str]:
    section = _section(document, key, path)
    require_within(len(section), MAX_FIELDS, f'fields in "{key}"', path)
    strings = {
        plain(name): plain(value) if isinstance(value, str) else json.dumps(value)
        for name, value in section.items()
        if value is not None
    }
    require_within(
        sum(map(len, (*strings, *strings.values()))), 10 * MAX_TEXT, f'characters in "{key}"', path
    )
    return strings
