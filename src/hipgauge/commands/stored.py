"""Keeping a report from replacing stored data, or from spoiling a run."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hipgauge.errors import InputError
from hipgauge.files import is_stream, real_path, require_writable
from hipgauge.model import BASELINE_MARK
from hipgauge.policy import Policy, load_policy
from hipgauge.read import MANIFEST
from hipgauge.read.run import WORK
from hipgauge.read.table import CSV_HEADER
from hipgauge.read.text import GZIP_MAGIC, read_text

_PROCESS_FILE = re.compile(r"process-.*\.(?:json|json\.gz|partial|log)", re.IGNORECASE)
_JOURNAL = re.compile(r"-(?:wal|shm|journal)$")
_SQLITE_MAGIC = b"SQLite format 3\0"


def require_harmless(output: Path, format_name: str, named: Sequence[Path]) -> None:
    """`named` holds the command line's other paths, which need not exist yet."""
    if is_stream(output):
        return
    require_writable(output)
    target, others = real_path(output), list(map(real_path, named))
    if any(other.is_relative_to(target) for other in others):
        raise InputError(
            f"{output}: --output would replace what this command reads or stores: choose another"
        )
    if kind := _stored_kind(target):
        raise InputError(f"{output}: --output would replace {kind}: choose another file")
    # A link is a name in its own folder too.
    for place in (target, real_path(output.parent) / output.name):
        if _belongs_to_run(place, format_name, others):
            raise InputError(
                f"{output}: --output would be read as a file of a run: choose another name or folder"
            )


def _stored_kind(path: Path) -> str:
    """Judged by content, so that a file is spared whatever its name, and however a command would find it."""
    database = path.with_name(_JOURNAL.sub("", path.name) or path.name)
    if _head(database).startswith(_SQLITE_MAGIC):
        return "a history"
    if not (head := _head(path)):
        return ""
    if head.startswith(GZIP_MAGIC):
        return "compressed data"
    text = read_text(path)
    if re.match(r"\s*(?:\{|//)", text):
        if BASELINE_MARK.search(text):
            return "a baseline"
        is_report = re.search(r'"warnings"\s*:\s*\[', text)
        return "results" if not is_report and re.search(r'"(?:benchmarks|context)"\s*:', text) else ""
    if CSV_HEADER.search(text):
        return "results"
    with suppress(InputError):
        if path.suffix.lower() == ".toml" or load_policy(path) != Policy():
            return "a policy"
    return ""


def _head(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as stream:
        return stream.read(len(_SQLITE_MAGIC))


def _belongs_to_run(path: Path, format_name: str, named: Sequence[Path]) -> bool:
    """A run's readers pass over a JSON report, unless it is named like a process or lies in `work`."""
    if path.name == MANIFEST:
        return True
    in_work, name = path.parent.name == WORK, path.name.lower()
    is_read = name.endswith((".json", ".json.gz")) and not name.startswith(".")
    if not (_PROCESS_FILE.fullmatch(name) or (is_read and (in_work or format_name != "json"))):
        return False
    return any(map(path.is_relative_to, named)) or any(
        (folder / MANIFEST).exists() or any(folder.glob("process-*.json*"))
        for folder in path.parents[: 1 + in_work]
    )
