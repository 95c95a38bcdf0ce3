"""Files as bytes, text and JSON, within limits on size and nesting."""

import gzip
import io
import json
import math
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from hipgauge.errors import InputError
from hipgauge.read.limits import MAX_BYTES, MAX_NESTING, MAX_ROWS, MAX_VALUES, require_within

GZIP_MAGIC = b"\x1f\x8b"

_PIECE = 8 << 20
"""Most files fit into one, and are then never copied."""
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = re.compile(
    rf"""(?:"[^"\\\x00-\x1f]*+" | [^"a-zA-Z+-]++ | [eE][+-]?)++  # sound as it is, and passed in one step
       | (?P<string>{_STRING})
       | (?P<not_finite>[-+]?(?i:nan|inf(?:inity)?)\b)(?:\(\w*\))?
       | (?P<unclosed>".*)""",
    re.VERBOSE | re.DOTALL,
)
_NEXT_BRACKET = re.compile(rf'(?:{_STRING}|[^]["{{}}]++)*+([][{{}}])', re.DOTALL)
_CLOSERS = {"{": "}", "[": "]"}
_CAUSE = re.compile(r"JSON is malformed: (.*) \(byte (\d+)\)")
_LAST_VALUE = re.compile(r"[:,[]\s*[\w.+-]*\s*\Z")
_GROUPED_DIGITS = re.compile(r""":\s*-?\d++(?:[,'’\ \xa0\u202f]\d|\.\d++[.,]\d)""")  # noqa: RUF001


class CutOffError(InputError):
    """The file ends too early. `text` is what there is of it."""

    def __init__(self, message: str, text: str = "") -> None:
        super().__init__(message)
        self.text = text


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    """A file's content, gzipped or not. It is read once, so a pipe will do."""
    try:
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_MAGIC) else file
    except EOFError as error:
        raise CutOffError(f"{path}: the gzip data is cut off") from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: the gzip data is damaged: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}") from error


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    return as_text(read_bytes(path, limit), path)


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    pieces, size = [], 0
    try:
        with opened(path) as file:
            while piece := file.read1(_PIECE):  # `read` would lose all that came before a cut
                pieces.append(piece)
                size += len(piece)
                require_within(math.ceil(size / 2**20), limit >> 20, "MiB", path)
    except CutOffError as error:
        error.text = as_text(b"".join(pieces), path)
        raise
    return b"".join(pieces)


def as_text(data: bytes, path: Path) -> str:
    """From UTF-8 or UTF-16. A crash can leave a file padded with zeros."""
    require_within(data.count(b","), MAX_VALUES, "values", path)
    require_within(data.count(b"\n"), 2 * MAX_VALUES, "lines", path)
    text = data.decode(json.detect_encoding(data), errors="replace").rstrip("\0")
    # One emoji makes every character of a string take four bytes.
    require_within(sys.getsizeof(text) >> 20, 2 * MAX_BYTES >> 20, "MiB of decoded text", path)
    return text


def read_json(path: Path, limit: int = MAX_BYTES) -> Any:
    return parse_json(read_text(path, limit), path)


def parse_json(text: str, path: Path) -> Any:
    """JSON, also as Google Benchmark writes it: with bare NaN, and with strings that it did not escape.

    A number that is not finite becomes a string, such as "nan", which `float` reads.
    """
    containers = count_containers(text, path)
    try:
        document = _decode(text, path)
    except RecursionError as error:
        raise _too_deep(path) from error
    if _nests_too_deeply(document, containers):
        raise _too_deep(path)
    return document


def parse_cut_off_json(text: str, path: Path) -> Any:
    """What there is of a JSON object. Of the lists and objects in it, it has the complete elements."""
    count_containers(text, path)
    unclosed, position, end, closers = list[str](), 0, 0, "{}"
    while (bracket := _NEXT_BRACKET.match(text, position)) and (unclosed or not position):
        position = bracket.end()
        if bracket[1] in _CLOSERS:
            unclosed.append(_CLOSERS[bracket[1]])
        elif unclosed:
            unclosed.pop()
        if len(unclosed) <= 2:
            end, closers = position, "".join(reversed(unclosed))
    return parse_json(text[:end] + closers, path)


def count_containers(text: str, path: Path) -> int:
    """At least as many as the JSON has objects and lists. It is refused if those are too many to decode."""
    require_within(found := text.count("{") + text.count("["), MAX_ROWS, "objects and lists", path)
    return found


def _decode(text: str, path: Path) -> Any:
    with suppress(msgspec.DecodeError):  # most files are strict, and respelling takes longer than decoding
        return msgspec.json.decode(text)
    strict = _TOKEN.sub(_strict_token, text, count=MAX_VALUES)
    try:
        return msgspec.json.decode(strict)
    except msgspec.DecodeError as error:
        raise _explain(str(error), strict, path) from error


def _strict_token(token: re.Match[str]) -> str:
    """With as many line ends as before, so that an error further on is given its true line."""
    if token["not_finite"]:
        return f'"{token["not_finite"]}"'
    if not (string := token["string"]):
        return '"' if token["unclosed"] else token[0]
    try:
        value = json.loads(string, strict=False)
    except json.JSONDecodeError:  # one bad escape shows that the writer escaped none
        value = string[1:-1]
    return json.dumps(value.encode(errors="replace").decode()) + "\n" * string.count("\n")


def _explain(message: str, text: str, path: Path) -> InputError:
    if not text.strip():
        return CutOffError(f"{path}: the file is empty")
    if not (malformed := _CAUSE.fullmatch(message)) and "truncated" not in message:
        return InputError(f"{path}: a number has too many digits, or is too large: {message}")
    before = text.encode()[: int(malformed[2])].decode(errors="ignore") if malformed else text
    number, column = before.count("\n") + 1, len(before) - before.rfind("\n")
    place, last_value = f"{path}: line {number}", _LAST_VALUE.search(text, max(0, len(text) - 100))
    if not malformed or (last_value and last_value.start() < len(before) and before.count("{")):
        return CutOffError(f"{place}: the file is cut off", text)
    line = text[len(before) + 1 - column :].partition("\n")[0]
    nearby = line[max(0, column - 40) : column + 20].strip()
    if malformed[1] == "trailing characters":
        return InputError(f"{place}: more follows the end of the JSON: {nearby}")
    if _GROUPED_DIGITS.search(nearby):
        return InputError(
            f"{place}: a number has a locale's digit grouping or decimal comma: {nearby} "
            "(write it plainly, or measure with LC_ALL=C)"
        )
    cause = "it cannot hold comments" if line[column - 1 :].startswith(("//", "/*", "#")) else malformed[1]
    return InputError(f"{place}, column {column}: not valid JSON: {cause}: {nearby}")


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
