"""Opening a profile, and telling which kind it is. It is read once, so a pipe will do."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from hipgauge.errors import InputError
from hipgauge.read.text import GZIP_MAGIC
from hipgauge.workload.profile import Call, Profile, Tally
from hipgauge.workload.statistics import read_statistics

FORMATS = (
    "--workload reads rocprofv3's hip_api_stats.csv, Nsight Systems' cuda_api_sum as CSV, "
    "and PyTorch traces (JSON), each plain or gzipped"
)


def load_profile(path: str | PathLike[str]) -> Profile:
    path = Path(path)
    try:
        with path.open("rb") as file:
            calls = _read(gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_MAGIC) else file, path)
    except EOFError as error:
        raise InputError(f"{path}: the gzip data is cut off") from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: the gzip data is damaged: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}") from error
    # rocprofv3's tables of kernels and of copies have the same columns.
    if not any(re.fullmatch(r"(hip|cuda|cu)[A-Z]\w*", call.name) for call in calls):
        raise InputError(f"{path}: no profile of HIP or CUDA calls. {FORMATS}")
    return Profile(path, calls)


def _read(data: gzip.GzipFile | io.BufferedReader, path: Path) -> Mapping[Call, Tally]:
    head = data.peek(256)
    encoding = json.detect_encoding(head)
    opening = head.decode(encoding, errors="replace").lstrip()[:1]
    with io.TextIOWrapper(data, encoding, errors="replace") as text:
        if opening not in ("{", "["):
            return read_statistics(text, path)

        from hipgauge.workload.trace import read_trace  # only a trace needs ijson

        try:
            return read_trace(text, "item" if opening == "[" else "traceEvents.item", path)
        except InputError as error:
            raise InputError(f"{error}. {FORMATS}") from error
