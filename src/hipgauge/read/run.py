"""A folder of processes, or a single file, as a run."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from hipgauge import fingerprint, units
from hipgauge.errors import InputError
from hipgauge.model import Plan, Process, Run, passes_filter
from hipgauge.read.limits import MAX_ROWS, MAX_SETTINGS_BYTES, require_within
from hipgauge.read.process import NotResultsError, load_process, require_format
from hipgauge.read.rows import plain
from hipgauge.read.text import CutOffError, read_json
from hipgauge.read.typed import typed

MANIFEST = "run.manifest"
MANIFEST_FORMAT = 1
WORK = "work"
RECHECK = "recheck"
"""The folders, within a run, of its counting processes and of its second measurement."""

_LEFT_BEHIND = re.compile(r"process-\d+\.(log|partial)")


class _Manifest(Struct):
    processes: int = 1
    suite: str = ""
    filter: str = ""
    work_processes: int = 0
    alternated: bool = False
    lockstep: bool = False
    places: tuple[int, ...] = ()
    failures: tuple[object, ...] = ()


def load_run(path: str | os.PathLike[str]) -> Run:
    """A run's folder, or one file of Google Benchmark's results."""
    path = Path(path)
    for folder in (path.absolute(), path.absolute().parent):
        if (
            folder.name == WORK
            and os.path.lexists(folder.with_name(MANIFEST))
            and not os.path.lexists(folder / MANIFEST)
        ):
            raise InputError(f"{path}: holds counts, whose times mean nothing: name the run, {folder.parent}")
    return _load_folder(path) if os.path.isdir(path) else _assemble(Run(path, (load_process(path),)))  # noqa: PTH112


def process_files(folder: Path) -> list[Path]:
    """A run's result files, in the order in which they ran. One kept both zipped and not counts once."""
    try:
        names = {entry.name for entry in folder.iterdir()}
    except OSError as error:
        raise InputError(f"{folder}: cannot read: {error.strerror}") from error
    results = [name for name in names if name.lower().endswith((".json", ".json.gz")) and name[0] != "."]
    distinct = [name for name in results if not (name.endswith(".gz") and name[:-3] in names)]
    return [folder / name for name in sorted(distinct, key=natural_order)]


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts `process-2` before `process-10`."""
    parts = re.split(r"([0-9]{1,30})", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _load_folder(folder: Path) -> Run:
    plan, failures = _load_manifest(folder / MANIFEST)
    timed, counted = _read(folder, work=False), _read(folder / WORK, work=True)
    if not timed.processes and not counted.processes and plan is None:
        raise InputError(next(iter(timed.shortfalls + counted.shortfalls), _no_results(folder)))
    failures += _unfinished(timed, plan.processes if plan else 0, "processes")
    failures += _unfinished(counted, plan.work_processes if plan else 0, "counting processes")
    return _assemble(replace(timed, plan=plan, shortfalls=(*failures, *timed.shortfalls)), counted)


def _read(folder: Path, *, work: bool) -> Run:
    """The files of one folder. Any that is not read is named."""
    if work and not any(folder.glob("process-*")):
        return Run(folder, ())
    files, measured = process_files(folder), 0
    processes, warnings, shortfalls = [], list(_passed_over(folder, files)), []
    for file in files:
        try:
            processes.append(load_process(file, work=work))
            measured += len(processes[-1].measurements)
            require_within(measured, MAX_ROWS, "measurements", folder)
        except CutOffError as error:
            shortfalls.append(str(error))
        except NotResultsError:
            if file.name.startswith("process-"):
                raise
            warnings.append(f"{file} holds no results, and is passed over")
    return Run(folder, tuple(processes), None, tuple(warnings), tuple(shortfalls))


def _passed_over(folder: Path, files: Sequence[Path]) -> Iterator[str]:
    expected = {MANIFEST, WORK, RECHECK, *(file.name.removesuffix(".gz") for file in files)}
    names = sorted(entry.name for entry in folder.iterdir() if not entry.name.startswith("."))
    # A zipped twin counts once, and the manifest tells of what a failed process left.
    others = [n for n in names if n.removesuffix(".gz") not in expected and not _LEFT_BEHIND.fullmatch(n)]
    if others:
        yield f"{folder}: only *.json and *.json.gz are read, so not {units.listed(others)}"


def _unfinished(part: Run, planned: int, noun: str) -> list[str]:
    finished = sum(not process.cut_short for process in part.processes)
    return [f"{part.path}: only {finished} of {planned} planned {noun} finished"] * (finished < planned)


def _no_results(folder: Path) -> str:
    inner = min((file.parent for file in folder.glob("*/*.json*")), default=None)
    hint = f": name one of the runs inside it, such as {inner}" if inner else ""
    return f"{folder}: holds no results (*.json or *.json.gz){hint}"


def _load_manifest(path: Path) -> tuple[Plan | None, list[str]]:
    """What the run planned, and the failures that it recorded."""
    if not path.exists():
        return None, []
    manifest = read_json(path, MAX_SETTINGS_BYTES)
    if not isinstance(manifest, dict):
        raise InputError(f"{path}: not a JSON object")
    require_format(manifest, MANIFEST_FORMAT, path)
    given = typed({key: value for key, value in manifest.items() if value is not None}, _Manifest, str(path))
    plan = Plan(
        given.processes,
        plain(given.suite),
        _usable_filter(given.filter),
        given.work_processes,
        given.alternated,
        given.lockstep,
        given.places,
    )
    return plan, [plain(failure) for failure in given.failures]


def _usable_filter(pattern: str) -> str:
    """POSIX allows patterns that Python does not. Such a filter excuses no benchmark's absence."""
    if "[[:" in pattern:
        return ""
    try:
        passes_filter(pattern, "")
    except (re.error, OverflowError, RecursionError):
        return ""
    return plain(pattern)


def _assemble(timed: Run, counted: Run | None = None) -> Run:
    if any(fingerprint.device_of(process.context).emulator for process in timed.processes):
        _require_one_device(timed.path, [process for process in timed.processes if process.context])
        timed = _without_times(timed, has_work=bool(counted and counted.processes))
    parts = [timed, *filter(None, [counted])]
    kept = [[p for p in part.processes if p.measurements] or list(part.processes[:1]) for part in parts]
    every = [
        process for processes in kept for process in processes if process.context or process.measurements
    ]
    _require_one_device(timed.path, every)
    warnings = [warning for part in parts for warning in part.warnings]
    warnings += (f"{timed.path}: {note}" for process in every for note in process.warnings)
    warnings += (f"{timed.path}: {note}" for note in _disagreements(every))
    shortfalls = [cause for part in parts for cause in part.shortfalls]
    shortfalls += (_cut_off(process) for part in parts for process in part.processes if process.cut_short)
    work = Run(counted.path, tuple(kept[1])) if counted and kept[1] else None
    return Run(
        timed.path, tuple(kept[0]), timed.plan, tuple(dict.fromkeys(warnings)), tuple(shortfalls), work
    )


def _without_times(timed: Run, *, has_work: bool) -> Run:
    """An emulator's times say nothing, so no command gets to see them."""
    dropped = f"{timed.path}: its times are an emulator's, and are left out"
    if has_work:
        return replace(timed, processes=(), warnings=(*timed.warnings, dropped))
    cause = f"{dropped}. Only work can be judged there: measure with hipgauge run --work-only"
    emptied = replace(timed.processes[0], measurements={}, cut_short=False)
    return replace(timed, processes=(emptied,), shortfalls=(*timed.shortfalls, cause))


def _cut_off(process: Process) -> str:
    if not process.measurements:
        return f"{process.path} is cut off before its first complete benchmark"
    return f"{process.path} is cut off: its last complete benchmark is {list(process.measurements)[-1]}"


def _require_one_device(path: Path, processes: Sequence[Process]) -> None:
    for process in processes[1:]:
        first, other = processes[0].context, process.context
        if not fingerprint.device_of(first).fits(fingerprint.device_of(other)):
            ours, theirs = str(fingerprint.device_of(first)), str(fingerprint.device_of(other))
        elif (
            all(gpus := (fingerprint.gpu_identity(first), fingerprint.gpu_identity(other)))
            and len({*gpus}) > 1
        ):
            ours, theirs = gpus
        else:
            continue
        raise InputError(
            f"{path}: mixes devices: {processes[0].path.name} is from {ours}, and {process.path.name} "
            f"from {theirs}. Give each device's results a folder of their own"
        )


def _disagreements(processes: Sequence[Process]) -> Iterator[str]:
    """Signs that the folder was put together from different runs."""
    for process in processes[1:]:
        for key, (old, new) in fingerprint.differences(processes[0].context, process.context).items():
            yield f"its processes differ in {key} ({old} and {new})"
