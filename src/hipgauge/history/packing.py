"""A run made ready for storing. All the slow work is here, so that the history is locked only briefly."""

import hashlib
import json
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from hipgauge.errors import InputError
from hipgauge.figures import whole
from hipgauge.figures.summary import Key, Summary, summarise
from hipgauge.fingerprint import Context
from hipgauge.model import Run
from hipgauge.read import MANIFEST, process_files

_OLD_DATE_FORMAT = "%Y/%m/%d-%H:%M:%S"


@dataclass(frozen=True, slots=True)
class PackedRun:
    digest: str
    date: str
    unix_time: float
    source: str
    context: Context
    whole: bool
    figures: Mapping[Key, Summary]
    files: Mapping[str, bytes]  # compressed, by name


def pack(run: Run, date: str | None = None) -> PackedRun:
    """`date` stands in for the run's own."""
    if not run.benchmarks:
        raise InputError(f"{run.path}: holds no benchmark" + "".join(f"; {s}" for s in run.shortfalls[:1]))
    dates = [date] if date else [process.context.get("date", "") for process in run.processes]
    times = {text: time for text in dates if (time := unix_time(text)) is not None}
    if not times:
        raise InputError(
            f"{run.path}: cannot tell when it ran, from the date {dates[0]!r}: "
            "give one such as --date 2026-01-31T02:00:00+00:00"
        )
    earliest = min(times, key=times.__getitem__)
    files = {file.name: zlib.compress(file.read_bytes()) for file in _files(run.path)}
    facts = digest_of(run), earliest, times[earliest], str(run.path), run.context, not whole.shortfalls(run)
    return PackedRun(*facts, summarise(run), files)


def unpack(files: Mapping[str, bytes], folder: Path) -> Path:
    """Write a run's files as they were, and return the path from which it loads."""
    folder.mkdir(parents=True)
    paths = [folder / Path(name).name for name in files]
    for path, content in zip(paths, files.values(), strict=True):
        try:
            path.write_bytes(zlib.decompress(content))
        except zlib.error as error:
            raise InputError(f"{path}: its copy in the history is damaged: {error}") from error
    return paths[0] if len(paths) == 1 else folder


def digest_of(run: Run) -> str:
    """The same for a run that was moved, zipped or saved with other line ends."""
    content = [
        [dict(process.context), {name: dict(one.metrics) for name, one in process.measurements.items()}]
        for process in run.processes
    ]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def unix_time(date: str) -> float | None:
    """Old files have no time zone. They count as UTC, so that every machine orders them alike."""
    for parse in (datetime.fromisoformat, lambda text: datetime.strptime(text, _OLD_DATE_FORMAT)):
        with suppress(ValueError):
            moment = parse(date.strip())
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None


def _files(path: Path) -> list[Path]:
    if path.is_dir():
        return [file for file in (*process_files(path), path / MANIFEST) if file.exists()]
    if not path.is_file():
        raise InputError(f"{path}: a pipe cannot be stored: save it to a file first")
    return [path]
