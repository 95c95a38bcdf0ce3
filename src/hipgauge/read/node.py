"""A node's folder, as `run --all-devices` writes it: a run in `gpu-N` for each GPU."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import TypeVar

from hipgauge.errors import CannotVouchError, HipgaugeError, InputError
from hipgauge.fingerprint import Context
from hipgauge.model import Run
from hipgauge.read.parallel import read_each
from hipgauge.read.run import MANIFEST, load_run, natural_order

T = TypeVar("T")

_GPU_FOLDER = re.compile(r"gpu-(0|[1-9][0-9]{0,2})")


def gpu_folder(node: Path, index: int) -> Path:
    return node / f"gpu-{index}"


def gpu_index(folder: PurePath) -> int | None:
    return int(match[1]) if (match := _GPU_FOLDER.fullmatch(folder.name)) else None


def gpu_folders(path: Path) -> list[Path]:
    """Those that a node's folder has. None, if the path is anything else, such as a run."""
    if not os.path.isdir(path) or os.path.lexists(path / MANIFEST) or any(path.glob("process-*")):  # noqa: PTH112
        return []
    found = (folder for folder in path.glob("gpu-*") if gpu_index(folder) is not None)
    return sorted(found, key=lambda folder: natural_order(folder.name))


def absent_gpus(node: Path, contexts: Iterable[Context]) -> list[Path]:
    """The folders that it lacks. Each of its runs says how many GPUs the node had."""
    present = gpu_folders(node)
    counts = (context.get("gpu_count", "") for context in contexts)
    expected = [int(count) for count in counts if re.fullmatch("[0-9]{1,3}", count)]
    expected += (gpu_index(folder) or 0 for folder in present)
    wanted = (gpu_folder(node, index) for index in range(max(expected, default=0)))
    return [folder for folder in wanted if folder not in present]


def load_gpus(path: Path) -> Mapping[Path, Run | HipgaugeError]:
    """Each GPU of a node, with its run or why it has none. Any other path is one run."""
    found: dict[Path, Run | HipgaugeError] = {}
    for folder in gpu_folders(path) or [path]:
        try:
            found[folder] = load_run(folder)
        except InputError as error:
            found[folder] = error
    if path not in found:
        for folder in absent_gpus(path, (run.context for run in found.values() if isinstance(run, Run))):
            found[folder] = _missing(folder)
    return dict(sorted(found.items(), key=lambda item: natural_order(item[0].name)))


def load_all(paths: Sequence[Path]) -> list[Run]:
    return read_all(paths, replace)  # a copy has no caches, which cannot be sent between processes


def read_all(paths: Sequence[Path], reduce: Callable[[Run], T]) -> list[T]:
    """What `reduce` makes of these runs, and those of these nodes, of which none may be missing."""
    folders = {path: gpu_folders(path) for path in paths}
    runs = [run for path in paths for run in folders[path] or [path]]
    found = list(read_each(partial(_reduced, reduce), runs))
    contexts = {path: context for path, (context, _) in zip(runs, found, strict=True)}
    for node, gpus in folders.items():
        if absent := absent_gpus(node, (contexts[gpu] for gpu in gpus)):
            raise _missing(absent[0])
    return [reduced for _, reduced in found]


def _reduced(reduce: Callable[[Run], T], path: Path) -> tuple[Context, T]:
    run = load_run(path)
    return run.context, reduce(run)


def _missing(folder: Path) -> CannotVouchError:
    return CannotVouchError(f"{folder}: this GPU's run is missing")
