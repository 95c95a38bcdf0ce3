"""A run made ready for storing. All the slow work is here, so that the history is locked only briefly."""

import hashlib
import json
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hipgauge.errors import InputError
from hipgauge.figures import whole
from hipgauge.figures.figure import Figures
from hipgauge.figures.summary import Key, Summary, summarise
from hipgauge.fingerprint import Context, unix_time
from hipgauge.metric import Metric
from hipgauge.model import Run
from hipgauge.read import MANIFEST, process_files
from hipgauge.read.run import WORK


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
    other_figures: Mapping[Key, Summary] = field(default_factory=dict)  # which a policy may choose
    settings: Mapping[str, str] = field(default_factory=dict)


def pack(run: Run, date: str | None = None) -> PackedRun:
    """`date` stands in for the run's own."""
    if not run.names:
        raise InputError(f"{run.path}: holds no benchmark" + "".join(f"; {s}" for s in run.shortfalls[:1]))
    dates = [date] if date else [process.context.get("date", "") for process in run.parts[0].processes]
    times = {text: time for text in dates if (time := unix_time(text)) is not None}
    if not times:
        raise InputError(
            f"{run.path}: cannot tell when it ran, from the date {dates[0]!r}: "
            "give one such as --date 2026-01-31T02:00:00+00:00"
        )
    earliest = min(times, key=times.__getitem__)
    files = {name: zlib.compress(file.read_bytes()) for name, file in _files(run.path)}
    facts = digest_of(run), earliest, times[earliest], str(run.path), run.context, not whole.shortfalls(run)
    tracked, others = figures_of(run)
    return PackedRun(*facts, tracked, files, others, whole.settings_of(run))


def figures_of(run: Run) -> tuple[dict[Key, Summary], dict[Key, Summary]]:
    """The tracked ones, and every timed one, so that a policy can choose without the files being read."""
    timed = ((name, key) for name, ones in run.benchmarks.items() for one in ones for key in one.metrics)
    figures, others = Figures(run), (Key(name, Metric.named(key)) for name, key in dict.fromkeys(timed))
    return summarise(run, figures=figures), summarise(run, others, figures)


def unpack(files: Mapping[str, bytes], folder: Path) -> Path:
    """Write a run's files as they were, and return the path from which it loads."""
    paths = [folder / (WORK * name.startswith(f"{WORK}/")) / Path(name).name for name in files]
    for path, content in zip(paths, files.values(), strict=True):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(zlib.decompress(content))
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
        counted = process_files(path / WORK) if (path / WORK).is_dir() else []
        files = (file for file in (*process_files(path), *counted, path / MANIFEST) if file.exists())
        yield from ((file.relative_to(path).as_posix(), file) for file in files)
    elif path.is_file():
        yield path.name, path
    else:
        raise InputError(f"{path}: a pipe cannot be stored: save it to a file first")
