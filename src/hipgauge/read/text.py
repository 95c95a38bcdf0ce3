"""Files as text and as JSON, however they were saved, within limits on size and nesting."""

import io
import json
import math
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from isal import isal_zlib

from hipgauge.errors import InputError
from hipgauge.read.limits import MAX_BYTES, MAX_NESTING, MAX_ROWS, MAX_VALUES, require_within

GZIP_MAGIC = b"\x1f\x8b"
_GZIP = 16 + 15  # zlib's way of asking for a gzip header, and the largest window
_DECODER = json.JSONDecoder(strict=False)  # Google Benchmark leaves control characters unescaped
_LAX_TOKEN = re.compile(
    r"""(?P<string>"(?:[^"\\]++|\\.)*+(?P<closed>")?)
      | (?P<nan>[-+]?\b(?i:nan)\b(?:\(\w*\))?)
      | (?P<infinity>[-+]?\b(?i:inf(?:inity)?)\b)
      | //[^\n]*+
      | ,(?=\s*+[]}])""",
    re.VERBOSE | re.DOTALL,
)
_LAST_TOKEN = re.compile(r"(?:[-+.\deE]*+|tr?u?|fa?l?s?|nu?l?|na|Na?|-?[Ii][nfity]*+)\s*+")
_GROUPED_DIGITS = re.compile(r""":\s*-?\d++(?:[,'’\ \xa0\u202f]\d|\.\d++[.,]\d)""")  # noqa: RUF001


class CutOffError(InputError):
    """The file ends too early. `text` is what there is of it."""

    def __init__(self, message: str, text: str = "") -> None:
        super().__init__(message)
        self.text = text


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    return as_text(read_bytes(path, limit), path)


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """The content of a file, gzipped or not, of at most `limit` bytes."""
    try:
        with path.open("rb") as stream:
            data, cut_off = stream.read(limit + 1), False
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}") from error
    if data.startswith(GZIP_MAGIC) and len(data) <= limit:
        data, cut_off = _unzip(data, path, limit)
    require_within(math.ceil(len(data) / 2**20), limit >> 20, "MiB", path)
    if len(data) > MAX_VALUES:
        require_within(data.count(b","), MAX_VALUES, "values", path)
        require_within(data.count(b"\n"), 2 * MAX_VALUES, "lines", path)
    if cut_off:
        raise CutOffError(f"{path}: the gzip data is cut off", as_text(data, path))
    return data


def as_text(data: bytes, path: Path) -> str:
    """From UTF-8 or UTF-16. A crash can leave a file padded with zeros."""
    text = data.decode(json.detect_encoding(data), errors="replace").rstrip("\0")
    # One emoji makes every character of a string take four bytes.
    require_within(sys.getsizeof(text) >> 20, 2 * MAX_BYTES >> 20, "MiB of decoded text", path)
    return text


def read_json(path: Path, limit: int = MAX_BYTES) -> Any:
    return parse_json(read_text(path, limit), path)


def parse_json(text: str, path: Path) -> Any:
    """JSON, with what C libraries and people add: `nan`, `inf`, lone backslashes, comments, last commas."""
    containers = count_containers(text, path)
    try:
        document = _decode_json(text)
    except json.JSONDecodeError as error:
        raise _explain(error, path) from error
    except RecursionError as error:
        raise _too_deep(path) from error
    except ValueError as error:
        raise InputError(f"{path}: a number has too many digits") from error
    if _nests_too_deeply(document, containers):
        raise _too_deep(path)
    return document


def count_containers(text: str, path: Path) -> int:
    """At least as many as the JSON has objects and lists. It is refused if those are too many to decode."""
    require_within(found := text.count("{") + text.count("["), MAX_ROWS, "objects and lists", path)
    return found


def leading_values(text: str, start: int) -> list[Any]:
    """The whole elements of an array that opens just before `start` and may never close."""
    separator = re.compile(r"[\s,]*")
    values: list[Any] = []
    while (gap := separator.match(text, start)) and len(values) <= MAX_ROWS:
        try:
            value, start = _DECODER.raw_decode(text, gap.end())
        except (ValueError, RecursionError):
            break
        values.append(value)
    return values


def _unzip(data: bytes, path: Path, limit: int) -> tuple[bytes, bool]:
    """The content, up to just past the limit, and whether it is cut off. IGzipFile loses a cut file."""
    zipped, parts, room, rest = io.BytesIO(data), [], limit + 1, b""
    member = isal_zlib.decompressobj(_GZIP)
    while room and (chunk := rest or zipped.read(1 << 18)):
        if member.eof:  # padding may follow, and another member
            chunk, rest = chunk.lstrip(b"\0"), b""
            if not chunk:
                continue
            if not GZIP_MAGIC.startswith(chunk[:2]):
                raise InputError(f"{path}: the gzip data is damaged: other data follows its end")
            member = isal_zlib.decompressobj(_GZIP)
        try:
            parts.append(member.decompress(chunk, room))
        except isal_zlib.error as error:  # type: ignore[misc]  # its stub calls the class an instance
            raise InputError(f"{path}: the gzip data is damaged: {error}") from error
        room, rest = room - len(parts[-1]), member.unused_data
    return b"".join(parts), room > 0 and not member.eof


def _decode_json(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:  # it takes only strict JSON, and cannot say on which line that ends
        with suppress(json.JSONDecodeError):
            return _DECODER.decode(text)
        return _DECODER.decode(_LAX_TOKEN.sub(_strict_token, text, count=MAX_VALUES))


def _strict_token(token: re.Match[str]) -> str:
    if token["nan"]:
        return "NaN"
    if token["infinity"]:
        return "-Infinity" if token[0].startswith("-") else "Infinity"
    string = token["string"] or ""
    if string and not token["closed"]:  # the cut may have split an escape, which would hide the cause
        return '"'
    if "\\" in string:
        try:
            _DECODER.decode(string)
        except json.JSONDecodeError:  # one bad escape shows that the writer escaped none
            return string.replace("\\", "\\\\")
    return string


def _explain(error: json.JSONDecodeError, path: Path) -> InputError:
    text, place = error.doc, f"{path}: line {error.lineno}"
    if not text.strip():
        return CutOffError(f"{path}: the file is empty")
    line = text[text.rfind("\n", 0, error.pos) + 1 :].partition("\n")[0]
    nearby = line[max(0, error.colno - 40) : error.colno + 20].strip()
    if error.msg == "Extra data":
        return InputError(f"{place}: more follows the end of the JSON: {nearby}")
    at_end = error.msg.startswith("Unterminated") or _LAST_TOKEN.fullmatch(text, error.pos)
    if at_end and error.pos > 0:
        return CutOffError(f"{place}: the file is cut off", text)
    if _GROUPED_DIGITS.search(nearby):
        return InputError(
            f"{place}: a number has a locale's digit grouping or decimal comma: {nearby} "
            "(write it plainly, or measure with LC_ALL=C)"
        )
    return InputError(f"{place}, column {error.colno}: not valid JSON: {error.msg}: {nearby}")


def _too_deep(path: Path) -> InputError:
    return InputError(f"{path}: nested deeper than the limit of {MAX_NESTING} levels")


def _nests_too_deeply(document: Any, containers: int) -> bool:
    """Level by level, until too few containers remain to reach the limit."""
    depth, level = 0, [document]
    while level := [item for item in level if type(item) in (dict, list)]:
        depth, containers = depth + 1, containers - len(level)
        if depth + containers <= MAX_NESTING:
            return False
        level = [value for item in level for value in (item.values() if type(item) is dict else item)]
    return depth > MAX_NESTING
