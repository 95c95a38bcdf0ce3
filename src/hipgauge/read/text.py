"""Files as text and as JSON, however they were saved, within limits on size and nesting."""

import gzip
import io
import json
import re
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from hipgauge.errors import InputError

MAX_BYTES = 128 << 20
MAX_NESTING = 64

_GZIP_MAGIC = b"\x1f\x8b"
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


def read_text(path: Path) -> str:
    """The text of a UTF-8 or UTF-16 file, gzipped or not."""
    try:
        with path.open("rb") as stream:
            data = _within_limit(stream.read(MAX_BYTES + 1), path)
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}") from error
    return _decode(_unzip(data, path) if data.startswith(_GZIP_MAGIC) else data)


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def parse_json(text: str, path: Path) -> Any:
    """JSON, with what C libraries and people add: `nan`, `inf`, lone backslashes, comments, last commas."""
    try:
        document = _decode_json(text)
    except json.JSONDecodeError as error:
        raise _explain(error, path) from error
    except RecursionError as error:
        raise _too_deep(path) from error
    except ValueError as error:
        raise InputError(f"{path}: a number has too many digits") from error
    if _nesting(document) > MAX_NESTING:
        raise _too_deep(path)
    return document


def leading_values(text: str, start: int) -> list[Any]:
    """The whole elements of an array that opens just before `start` and may never close."""
    separator = re.compile(r"[\s,]*")
    values: list[Any] = []
    while gap := separator.match(text, start):
        try:
            value, start = _DECODER.raw_decode(text, gap.end())
        except (ValueError, RecursionError):
            break
        values.append(value)
    return values


def _decode(data: bytes) -> str:
    # A crash can leave a file padded with zeros.
    return data.decode(json.detect_encoding(data), errors="replace").rstrip("\0")


def _within_limit(data: bytes, path: Path) -> bytes:
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: holds more than the limit of {MAX_BYTES >> 20} MiB")
    return data


def _unzip(data: bytes, path: Path) -> bytes:
    unzipped = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while unzipped.tell() <= MAX_BYTES and (chunk := stream.read1(1 << 20)):
                unzipped.write(chunk)
    except EOFError as error:
        raise CutOffError(f"{path}: the gzip data is cut off", _decode(unzipped.getvalue())) from error
    except (OSError, zlib.error) as error:
        raise InputError(f"{path}: the gzip data is damaged: {error}") from error
    return _within_limit(unzipped.getvalue(), path)


def _decode_json(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:  # it takes only strict JSON, and cannot say on which line that ends
        with suppress(json.JSONDecodeError):
            return _DECODER.decode(text)
        return _DECODER.decode(_LAX_TOKEN.sub(_strict_token, text))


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


def _nesting(document: Any) -> int:
    containers = {dict, list}
    depth, level = 0, [document]
    while level := [item for item in level if type(item) in containers]:
        depth += 1
        members = (item.values() if type(item) is dict else item for item in level)
        level = [v for values in members if not containers.isdisjoint(map(type, values)) for v in values]
    return depth
