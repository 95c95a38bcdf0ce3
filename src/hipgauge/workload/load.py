"""Opening a profile, and telling which kind it is. It is read once, so a pipe will do."""

import gzip
import io
import json
import re
import shutil
import tempfile
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from hipgauge.errors import InputError
from hipgauge.read.text import opened
from hipgauge.workload.profile import API_NAME, Call, Profile, Tally
from hipgauge.workload.tables import read_tables

FORMATS = (
    "--workload reads rocprofv3's database (from --hip-runtime-trace) or its CSV, what `rocpd summary` "
    "and Nsight Systems' `nsys stats` print, and PyTorch traces (JSON), each plain or gzipped"
)
_JSON_START = re.compile(r'\{\s*(?:["}]|$)|\[\s*(?:[][{]|$)')
"""What `nsys profile` prints may begin with a bracket too."""


def load_profile(path: str | PathLike[str]) -> Profile:
    path = Path(path)
    with opened(path) as file:
        calls = _read(file, path)
    if not any(API_NAME.fullmatch(call.name) for call in calls):
        raise InputError(f"{path}: no profile of HIP or CUDA calls. {FORMATS}")
    return Profile(path, calls)


def _read(data: gzip.GzipFile | io.BufferedReader, path: Path) -> Mapping[Call, Tally]:
    head = data.peek(256)
    encoding = json.detect_encoding(head)
    opening = head.decode(encoding, errors="replace").lstrip()
    try:
        if head.startswith(b"SQLite format 3\0"):
            return _read_database(data, path)
        if _JSON_START.match(opening):
            from hipgauge.workload.trace import read_trace  # only a trace needs ijson

            with io.TextIOWrapper(data, encoding, errors="replace") as text:
                return read_trace(text, "item" if opening[0] == "[" else "traceEvents.item", path)
    except InputError as error:
        raise InputError(f"{error}. {FORMATS}") from error
    with io.TextIOWrapper(data, encoding, errors="replace") as text:
        return read_tables(text, path)


def _read_database(data: gzip.GzipFile | io.BufferedReader, path: Path) -> Mapping[Call, Tally]:
    from hipgauge.workload.rocpd import read_database  # only a database needs SQLite

    if path.is_file() and not isinstance(data, gzip.GzipFile):
        return read_database(path, path)
    with tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(data, copy)
        copy.flush()
        return read_database(Path(copy.name), path)
