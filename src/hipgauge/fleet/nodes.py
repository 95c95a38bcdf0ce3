"""Finding a fleet's runs, and reading them in parallel. Only their summaries are kept."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hipgauge import fingerprint
from hipgauge.errors import InputError
from hipgauge.fingerprint import Context
from hipgauge.judge import enforce
from hipgauge.judge.options import Options
from hipgauge.model import Run
from hipgauge.read import MANIFEST, load_run, process_files
from hipgauge.read.node import absent_gpus, gpu_index
from hipgauge.read.parallel import read_each
from hipgauge.read.process import NotResultsError
from hipgauge.read.run import WORK, natural_order
from hipgauge.reasons import Cause, Reason
from hipgauge.stats.constants import CLEARLY_BEYOND
from hipgauge.summary import complete, health
from hipgauge.summary.coverage import Coverage
from hipgauge.summary.grid import Key, Reading, readings_of, tracked_keys
from hipgauge.summary.summaries import Summaries

_DEEPEST = 6


class Problem(NamedTuple):
    """A GPU on which there is no verdict."""

    path: Path
    reason: Reason

    @classmethod
    def of(cls, path: Path, cause: Cause, **facts: object) -> "Problem":
        return cls(path, Reason(cause, facts))


@dataclass(frozen=True, slots=True)
class Node:
    """One run on one GPU."""

    path: Path
    context: Context
    readings: Mapping[Key, Reading]
    coverage: Coverage
    throttles: Sequence[str]
    symptoms: Sequence[str]
    shortfalls: Sequence[str]
    warnings: Sequence[str]
    settings: Mapping[str, str]
    erratic: Mapping[Key, Sequence[float]]
    """Each process's cost, for the values on which they disagree."""
    breaches: Mapping[str, Sequence[Reason]]
    """Of the policy's budgets, by benchmark."""
    idle_budgets: Sequence[Reason]

    @property
    def gpu(self) -> str:
        return fingerprint.gpu_identity(self.context)

    @property
    def host(self) -> str:
        return self.context.get("host_name", "")

    @property
    def uuid(self) -> str | None:
        return fingerprint.device_of(self.context).uuid or None


class Snapshot(NamedTuple):
    """What some folders hold. A node that is not complete has a problem too."""

    nodes: Sequence[Node]
    problems: Sequence[Problem]
    passed_over: Sequence[Path]


def read_nodes(roots: Iterable[Path], options: Options, *, loose_files: bool = False) -> Snapshot:
    """With `loose_files`, result files that lie in a root are a run each, even with no folder beside them."""
    roots, passed_over = list(roots), list[Path]()
    paths = dict.fromkeys(
        path for root in roots for path in _find_runs(root, passed_over, loose_files=loose_files)
    )
    nodes, problems = [], []
    for one in read_each(partial(_read, options=options), list(paths)):
        if isinstance(one, Node):
            nodes.append(one)
        elif one.reason.facts.get("other_file") and one.path not in roots:  # such as an earlier report
            passed_over.append(one.path)
        else:
            problems.append(one)
    problems += [
        Problem.of(node.path, Cause.INCOMPLETE, detail="; ".join(node.shortfalls))
        for node in nodes
        if node.shortfalls
    ]
    return Snapshot(nodes, [*problems, *_absent(nodes, roots)], passed_over)


def _absent(nodes: Sequence[Node], roots: Collection[Path]) -> Iterator[Problem]:
    """The GPUs that a node's folder lacks. One that was named by itself stands for no node."""
    contexts = defaultdict(list)
    for node in nodes:
        if gpu_index(node.path) is not None and node.path not in roots:
            contexts[node.path.parent].append(node.context)
    for folder, own in contexts.items():
        yield from (Problem.of(path, Cause.ABSENT) for path in absent_gpus(folder, own))


def _find_runs(
    path: Path, passed_over: list[Path], *, loose_files: bool = False, depth: int = 0
) -> Iterator[Path]:
    """The path itself if it is a run, else the runs under it. An empty folder is a run that failed."""
    try:
        entries = sorted(path.iterdir(), key=lambda entry: natural_order(entry.name))
        files = process_files(path)
        # A link that leads nowhere stands for a node that cannot be read.
        inner = {e for e in entries if e.name[0] != "." and e.name != WORK and (e.is_dir() or not e.exists())}
    except (OSError, InputError):  # a file, or something that the reader will explain
        yield path
        return
    is_run = (path / MANIFEST).exists() or any(file.name.startswith("process-") for file in files)
    if is_run or depth > _DEEPEST or not (inner or (loose_files and files)):
        yield path
        return
    for entry in entries:
        if entry in inner or entry in files or entry.name == WORK:
            yield from _find_runs(entry, passed_over, depth=depth + 1)
        elif entry.name[0] != "." or entry.is_dir():
            passed_over.append(entry)


def reload_counted(node: Node) -> Run | None:
    """All of a node's run, if it has counts that may explain what its summary has shown."""
    with suppress(InputError):
        return load_run(node.path) if node.coverage.counted else None
    return None


def repeats(nodes: Iterable[Node]) -> Iterator[Problem]:
    """The runs on a GPU that an earlier run has measured."""
    first: dict[str, Path] = {}
    for node in nodes:
        if node.gpu and first.setdefault(node.gpu, node.path) != node.path:
            yield Problem.of(node.path, Cause.DUPLICATE, twin=first[node.gpu])


def idle_budgets(nodes: Sequence[Node]) -> list[Reason]:
    """Those that match a benchmark on none of them."""
    return [
        one
        for first in nodes[:1]
        for one in first.idle_budgets
        if all(one in node.idle_budgets for node in nodes)
    ]


def by_product(nodes: Sequence[Node]) -> dict[str, list[Node]]:
    groups = defaultdict(list)
    for node, kind in zip(nodes, fingerprint.kinds(node.context for node in nodes), strict=True):
        groups[kind].append(node)
    return dict(sorted(groups.items()))


def _read(path: Path, options: Options) -> Node | Problem:
    try:
        run = load_run(path)
    except InputError as error:
        other_file = isinstance(error, NotResultsError) and path.is_file()
        return Problem.of(
            path, Cause.UNREADABLE, detail=str(error).removeprefix(f"{path}: "), other_file=other_file
        )
    if run.names and not any(map(options.includes, run.names)):
        return Problem.of(path, Cause.FILTERED)
    if options.filter:
        run = run.only(set(filter(options.includes, run.names)))
    summaries = Summaries(run)
    chosen = (Key(name, metric) for name in run.names if (metric := options.chosen(name)))
    if not (readings := readings_of(summaries, [*tracked_keys(summaries), *chosen])):
        causes = (fault.removeprefix(f"{path}: ") for fault in complete.faults(run))
        return Problem.of(path, Cause.UNREADABLE, detail="; ".join(causes))
    erratic = {
        key: costs
        for key in readings
        if not key.metric.is_steady and options.is_main(*key) and (summary := summaries.of(*key))
        if max(costs := tuple(summary.costs.values())) - min(costs) > CLEARLY_BEYOND / 2
    }
    shortfalls = [cause.removeprefix(f"{path}: ") for cause in complete.shortfalls(run)]
    facts = health.throttle_reasons(run), health.warnings(run), shortfalls, run.warnings
    breaches = {name: own for name in run.names if (own := enforce.breaches(name, summaries, options))}
    budgets = breaches, list(enforce.idle_budgets({*run.names, *run.omitted}, options))
    return Node(
        path, run.context, readings, summaries.coverage, *facts, complete.settings_of(run), erratic, *budgets
    )
