"""Earlier releases recorded variables as they were, so their files may hold a password."""

import gzip
import json
import re
from pathlib import Path

from hipgauge.errors import InputError
from hipgauge.read.text import GZIP_MAGIC, CutOffError, read_bytes
from hipgauge.variables import HIDDEN, PREFIX, shown

_KEY = rf"{re.escape(PREFIX)}(?P<name>\w+)"
_VARIABLES = (
    re.compile(rf'"{_KEY}"\s*:\s*"(?P<value>(?:[^"\\]++|\\.)*+)'),
    re.compile(rf"^{_KEY}: (?P<value>[^\r\n]*)", re.MULTILINE),
)
"""In JSON, and as Google Benchmark prints them in a log or above its CSV."""


def content_without_credentials(path: Path) -> bytes:
    """The file's very bytes, unless it holds one. It goes by text, since a crash leaves no valid JSON."""
    raw = path.read_bytes()
    try:
        data = read_bytes(path)
        text = data.decode(json.detect_encoding(data), errors="replace")
    except CutOffError as error:
        text = error.text
    except InputError:
        return raw
    hidden = text
    for pattern in _VARIABLES if PREFIX in text else ():
        hidden = pattern.sub(_hide, hidden)
    if hidden == text:
        return raw
    return gzip.compress(hidden.encode(), mtime=0) if raw.startswith(GZIP_MAGIC) else hidden.encode()


def _hide(variable: re.Match[str]) -> str:
    value = variable["value"].replace("\\/", "/").replace('\\"', '"')
    if shown(variable["name"], value) == value:
        return variable[0]
    return variable[0][: variable.start("value") - variable.start()] + HIDDEN
