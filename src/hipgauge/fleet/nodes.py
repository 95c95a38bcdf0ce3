"""Finding a fleet's runs, and reading them in parallel. Only their summaries are kept."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hipgauge.errors import InputError
from hipgauge.figures import health, whole
from hipgauge.figures.summary import Key, Summary, summarise
from hipgauge.fingerprint import Context, device_of
from hipgauge.model import Plan, Status
from hipgauge.read import MANIFEST, load_run, process_files
from hipgauge.read.run import natural_order

_MOST_WORKERS = 16
_RUNS_PER_WORKER = 8  # starting one is not worth it for fewer
_DEEPEST = 6


class Problem(NamedTuple):
    """A node that cannot be vouched for."""

    path: Path
    cause: str
    facts: Sequence[object] = ()


@dataclass(frozen=True, slots=True)
class Node:
    """One run on one GPU."""

    path: Path
    context: Context
    figures: Mapping[Key, Summary]
    skipped: frozenset[str]
    plan: Plan | None
    throttles: Sequence[str]
    symptoms: Sequence[str]
    faults: Sequence[str]

    @property
    def uuid(self) -> str | None:
        uuid = self.context.get("gpu_uuid", "")
        return None if uuid in ("", "unknown") else uuid

    @property
    def selection(self) -> tuple[str, str]:
        """Nodes with different ones are not expected to have the same benchmarks."""
        own = self.context.get("hipgauge_suite", ""), self.context.get("hipgauge_filter", "")
        return (self.plan.suite, self.plan.filter) if self.plan else own


def find_runs(path: Path, *, loose_files: bool = False, depth: int = 0) -> Iterator[Path]:
    """The path itself if it is a run, else the runs under it. An empty folder is a run that failed.

    With `loose_files`, result files that lie in the top folder are a run each.
    """
    try:
        inner = [entry for entry in path.iterdir() if entry.is_dir() and not entry.name.startswith(".")]
        files = process_files(path)
    except (OSError, InputError):  # a file, or something that the reader will explain
        yield path
        return
    is_run = (path / MANIFEST).exists() or any(file.name.startswith("process-") for file in files)
    if is_run or depth > _DEEPEST or not (inner or (loose_files and files)):
        yield path
    elif not inner:
        yield from files
    else:
        for folder in sorted(inner, key=lambda folder: natural_order(folder.name)):
            yield from find_runs(folder, depth=depth + 1)


def read_nodes(paths: Iterable[Path]) -> tuple[list[Node], list[Problem]]:
    """A node that is not whole is in both lists."""
    found = list(_read_all(list(dict.fromkeys(paths))))
    nodes = [one for one in found if isinstance(one, Node)]
    problems = [one for one in found if isinstance(one, Problem)]
    problems += [Problem(node.path, "faults", node.faults) for node in nodes if node.faults]
    return nodes, problems


def repeats(nodes: Iterable[Node]) -> Iterator[Problem]:
    """The runs on a GPU that an earlier run has measured."""
    first: dict[str, Path] = {}
    for node in nodes:
        if node.uuid and first.setdefault(node.uuid, node.path) != node.path:
            yield Problem(node.path, "duplicate", [first[node.uuid]])


def by_product(nodes: Iterable[Node]) -> dict[str, list[Node]]:
    groups = defaultdict(list)
    for node in nodes:
        groups[device_of(node.context).slug].append(node)
    return dict(sorted(groups.items()))


def _read_all(paths: Sequence[Path]) -> Iterator[Node | Problem]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(paths) // _RUNS_PER_WORKER, _MOST_WORKERS)
    if workers < 2:
        yield from map(_read, paths)
        return
    pool = ProcessPoolExecutor(workers)
    try:
        yield from pool.map(_read, paths)
    finally:
        pool.shutdown(cancel_futures=True)


def _read(path: Path) -> Node | Problem:
    try:
        run = load_run(path)
    except InputError as error:
        return Problem(path, "unreadable", [str(error).removeprefix(f"{path}: ")])
    faults = [fault.removeprefix(f"{path}: ") for fault in whole.faults(run)]
    if not (figures := summarise(run)):
        return Problem(path, "unreadable" if faults else "no figure", faults)
    skipped = frozenset(name for name in run.benchmarks if run.worst(name).status is Status.SKIPPED)
    throttles = health.throttle_reasons(run)
    return Node(path, run.context, figures, skipped, run.plan, throttles, health.warnings(run), faults)
