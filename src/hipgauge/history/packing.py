"""A run made ready for storing. All the slow work is here, so that the history is locked only briefly."""

import hashlib
import json
import re
import time
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hipgauge.errors import InputError
from hipgauge.fingerprint import Context, unix_time
from hipgauge.history.credentials import content_without_credentials
from hipgauge.model import Run
from hipgauge.read import MANIFEST, process_files
from hipgauge.read.run import RECHECK, WORK
from hipgauge.summary import complete
from hipgauge.summary.grid import Key, Reading, readings_of
from hipgauge.summary.summaries import Summaries

_FOLDERS = (".", WORK, RECHECK, f"{RECHECK}/{WORK}")
"""Those of a run, relative to it."""
_ZONE = re.compile(r"(?:Z|:\d\d(?:\.\d+)?[+-][\d:]+)\s*$")
_CLOCK_SKEW = 15 * 60
_EARLIEST_ZONE = 14 * 3600
"""A date with no zone counts as UTC, and so may be this many seconds ahead."""


@dataclass(frozen=True, slots=True)
class PackedRun:
    digest: str
    date: str
    unix_time: float
    source: str
    context: Context
    whole: bool
    figures: Mapping[Key, Reading]
    files: Mapping[str, bytes]  # compressed, by name
    other_figures: Mapping[Key, Reading] = field(default_factory=dict)  # which a policy may choose
    settings: Mapping[str, str] = field(default_factory=dict)


def pack(run: Run, date: str | None = None) -> PackedRun:
    """`date` stands in for the run's own."""
    if not run.names:
        raise InputError(f"{run.path}: holds no benchmark" + "".join(f"; {s}" for s in run.shortfalls[:1]))
    date, moment = _dated(run, date)
    files = packed_files(run.path)
    facts = digest_of(run), date, moment, str(run.path), run.context, not complete.shortfalls(run)
    tracked, others = figures_of(run)
    return PackedRun(*facts, tracked, files, others, complete.settings_of(run))


def packed_files(path: Path) -> dict[str, bytes]:
    return {name: zlib.compress(content_without_credentials(file)) for name, file in _files(path)}


def _dated(run: Run, given: str | None) -> tuple[str, float]:
    dates = [given] if given else [process.context.get("date", "") for process in run.parts[0].processes]
    moments = {date: moment for date in dates if (moment := unix_time(date)) is not None}
    advice = "give its true date, such as --date 2026-01-31T02:00:00+00:00"
    if not moments:
        raise InputError(f"{run.path}: cannot tell when it ran, from the date {dates[0]!r}: {advice}")
    date = min(moments, key=moments.__getitem__)
    if moments[date] > time.time() + (_CLOCK_SKEW if _ZONE.search(date) else _EARLIEST_ZONE):
        raise InputError(
            f"{run.path}: its date, {date}, is in the future, so it would hide the runs that follow: "
            f"check this machine's clock and the measuring one's, or {advice}"
        )
    return date, moments[date]


def figures_of(run: Run) -> tuple[dict[Key, Reading], dict[Key, Reading]]:
    """The tracked ones, and all others, so that a policy can choose without the files being read."""
    summaries = Summaries(run)
    others = (
        Key(name, metric) for name in run.names for metric in summaries.all_of(name) if not metric.is_part
    )
    return readings_of(summaries), readings_of(summaries, others)


def unpack(files: Mapping[str, bytes], folder: Path) -> Path:
    """Write a run's files as they were, but for any credentials, and return the path from which it loads."""
    # A history may come from elsewhere, so no name in it may lead out of the folder.
    names = (name if str(name.parent) in _FOLDERS else name.name for name in map(Path, files))
    paths = [folder / name for name in names]
    for path, content in zip(paths, files.values(), strict=True):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(zlib.decompress(content))
            path.write_bytes(content_without_credentials(path))
        except zlib.error as error:
            raise InputError(f"{path}: its copy in the history is damaged: {error}") from error
    return paths[0] if len(paths) == 1 and paths[0].parent == folder else folder


def digest_of(run: Run) -> str:
    """The same for a run that was moved, zipped or saved with other line ends. Any timing decides alone."""
    content = [
        [dict(process.context), {name: dict(one.metrics) for name, one in process.measurements.items()}]
        for part in run.parts[:1]
        for process in part.processes
    ]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _files(path: Path) -> Iterator[tuple[str, Path]]:
    if path.is_dir():
        for folder in filter(Path.is_dir, (path / name for name in _FOLDERS)):
            left_by_crashes = sorted([*folder.glob("*.log"), *folder.glob("*.partial")])
            files = filter(Path.is_file, (*process_files(folder), folder / MANIFEST, *left_by_crashes))
            yield from ((file.relative_to(path).as_posix(), file) for file in files)
    elif path.is_file():
        yield path.name, path
    else:
        raise InputError(f"{path}: a pipe cannot be stored: save it to a file first")
