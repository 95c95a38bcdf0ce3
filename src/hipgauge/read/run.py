"""A folder of processes, or a single file, as a run."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from hipgauge import fingerprint
from hipgauge.errors import InputError
from hipgauge.model import Plan, Process, Run, passes_filter
from hipgauge.read.process import NotResultsError, load_process, require_format
from hipgauge.read.rows import plain
from hipgauge.read.text import CutOffError, read_json
from hipgauge.read.typed import typed

MANIFEST = "run.manifest"
MANIFEST_FORMAT = 1


class _Manifest(Struct):
    processes: int = 1
    suite: str = ""
    filter: str = ""
    failures: tuple[object, ...] = ()


def load_run(path: str | os.PathLike[str]) -> Run:
    """A run's folder, or one file of Google Benchmark's results."""
    path = Path(path)
    return _load_folder(path) if os.path.isdir(path) else _assemble(path, [load_process(path)])  # noqa: PTH112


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
    files = process_files(folder)
    plan, shortfalls = _load_manifest(folder / MANIFEST)
    processes, warnings = [], []
    for file in files:
        try:
            processes.append(load_process(file))
        except CutOffError as error:
            shortfalls.append(str(error))
        except NotResultsError:
            if file.name.startswith("process-"):
                raise
            warnings.append(f"{file} holds no results, and is passed over")
    if not processes and plan is None:
        raise InputError(shortfalls[0] if shortfalls else _no_results(folder))
    return _assemble(folder, processes, plan, warnings, shortfalls)


def _no_results(folder: Path) -> str:
    inner = min((file.parent for file in folder.glob("*/*.json*")), default=None)
    hint = f": name one of the runs inside it, such as {inner}" if inner else ""
    return f"{folder}: holds no results (*.json or *.json.gz){hint}"


def _load_manifest(path: Path) -> tuple[Plan | None, list[str]]:
    """What the run planned, and the failures that it recorded."""
    if not path.exists():
        return None, []
    manifest = read_json(path)
    if not isinstance(manifest, dict):
        raise InputError(f"{path}: not a JSON object")
    require_format(manifest, MANIFEST_FORMAT, path)
    given = typed({key: value for key, value in manifest.items() if value is not None}, _Manifest, str(path))
    plan = Plan(given.processes, plain(given.suite), _usable_filter(given.filter))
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


def _assemble(
    path: Path,
    processes: Sequence[Process],
    plan: Plan | None = None,
    warnings: Sequence[str] = (),
    shortfalls: Sequence[str] = (),
) -> Run:
    shortfalls = [*shortfalls, *(_cut_off(process) for process in processes if process.cut_short)]
    finished = sum(not process.cut_short for process in processes)
    if plan is not None and finished < plan.processes:
        shortfalls.append(f"{path}: only {finished} of {plan.processes} planned processes finished")
    kept = [process for process in processes if process.measurements] or processes[:1]
    _require_one_device(path, kept)
    notes = [f"{path}: {warning}" for process in kept for warning in process.warnings]
    notes += (f"{path}: {warning}" for warning in _disagreements(kept, planned=plan is not None))
    return Run(path, tuple(kept), plan, tuple(dict.fromkeys([*warnings, *notes])), tuple(shortfalls))


def _cut_off(process: Process) -> str:
    if not process.measurements:
        return f"{process.path} is cut off before its first whole benchmark"
    return f"{process.path} is cut off: its last whole benchmark is {list(process.measurements)[-1]}"


def _require_one_device(path: Path, processes: Sequence[Process]) -> None:
    for process in processes[1:]:
        first, other = processes[0].context, process.context
        if not fingerprint.device_of(first).fits(fingerprint.device_of(other)):
            ours, theirs = str(fingerprint.device_of(first)), str(fingerprint.device_of(other))
        elif uuids := fingerprint.differences(first, other, placement=True).get("gpu_uuid"):
            ours, theirs = uuids
        else:
            continue
        raise InputError(
            f"{path}: mixes devices: {processes[0].path.name} is from {ours}, and {process.path.name} "
            f"from {theirs}. Give each device's results a folder of their own"
        )


def _disagreements(processes: Sequence[Process], *, planned: bool) -> Iterator[str]:
    """Signs that the folder was put together from different runs."""
    for process in processes[1:]:
        for key, (old, new) in fingerprint.differences(processes[0].context, process.context).items():
            yield f"its processes differ in {key} ({old} and {new})"
    whole = [process for process in processes if not process.cut_short]
    if not planned:
        names = {name for process in whole for name in process.measurements}
        patchy = {name for p in whole for name in names - p.measurements.keys() - p.left_out}
        if patchy:
            yield f"{len(patchy)} of {len(names)} benchmarks are absent from some processes: {min(patchy)}"
