"""Each GPU's run from before an upgrade with its run from after, and which GPUs the upgrade reached."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hipgauge import fingerprint
from hipgauge.errors import InputError
from hipgauge.fleet.nodes import Node, Problem, repeats
from hipgauge.reasons import Cause

_MOVES_BY_ITSELF = frozenset({"pcie_link"})  # an idle GPU slows its link down
_NO_RUN = (Cause.UNREADABLE, Cause.ABSENT)


class RunPair(NamedTuple):
    before: Node
    after: Node

    @property
    def differences(self) -> dict[str, tuple[str, str]]:
        found = fingerprint.differences(self.before.context, self.after.context)
        return {key: values for key, values in found.items() if key not in _MOVES_BY_ITSELF}


class SnapshotFolder(NamedTuple):
    folder: Path
    nodes: Sequence[Node]
    problems: Sequence[Problem]

    def place(self, path: Path) -> Path:
        return path.relative_to(self.folder)

    def by_identity(self) -> dict[str | Path, Node]:
        """Each GPU's first run. Runs that record no UUID are known by their place in the folder."""
        return {node.gpu or self.place(node.path): node for node in reversed(self.nodes)}


def pair_up(before: SnapshotFolder, after: SnapshotFolder) -> tuple[list[RunPair], list[Problem]]:
    old, new = before.by_identity(), after.by_identity()
    pairs, problems = [], [*repeats(before.nodes), *repeats(after.nodes)]
    for identity, node in reversed(new.items()):
        if identity not in old:
            continue
        devices = fingerprint.device_of(old[identity].context), fingerprint.device_of(node.context)
        if devices[0].fits(devices[1]):
            pairs.append(RunPair(old[identity], node))
        else:
            problems.append(Problem.of(node.path, Cause.OTHER_DEVICE, old=devices[0], new=devices[1]))
    _require_order(pairs, before.folder, after.folder)
    return pairs, [*problems, *_unpaired(before, after, "after"), *_unpaired(after, before, "before")]


def _require_order(pairs: Sequence[RunPair], before: Path, after: Path) -> None:
    """With the folders swapped, every slowdown would read as a gain."""
    dates = ([fingerprint.unix_time(node.context.get("date", "")) for node in pair] for pair in pairs)
    if 2 * sum(bool(old and new and old > new) for old, new in dates) > len(pairs):
        raise InputError(f"--before {before} was measured later than --after {after}: swap the two")


def _unpaired(side: SnapshotFolder, other: SnapshotFolder, when: str) -> Iterator[Problem]:
    """A GPU whose other run, or all of its node, is already listed as unreadable is not listed again."""
    partners = other.by_identity()
    listed = {other.place(problem.path) for problem in other.problems if problem.reason.cause in _NO_RUN}
    for identity, node in reversed(side.by_identity().items()):
        place = side.place(node.path)
        if identity not in partners and listed.isdisjoint((place, place.parent)):
            yield Problem.of(node.path, Cause.UNPAIRED, when=when)


def reached(pairs: Sequence[RunPair]) -> tuple[list[RunPair], list[Problem]]:
    """The pairs that show the upgrade, and the GPUs that still wait for it. Any others had it before.

    The upgrade is the fields that changed on the most GPUs. Where none did, all pairs are still judged.
    """
    changes = [pair.differences for pair in pairs]
    counts = Counter(key for changed in changes for key in changed)
    if not counts:
        return list(pairs), [Problem.of(pair.after.path, Cause.NOTHING_CHANGED) for pair in pairs]
    main = [key for key, count in counts.items() if 2 * count > max(counts.values())]
    targets = {key: {changed[key][1] for changed in changes if key in changed} for key in main}
    upgraded, waiting = [], []
    for pair, changed in zip(pairs, changes, strict=True):
        now = {key: pair.after.context.get(key, fingerprint.UNSET) for key in main}
        if stale := [f"{key} {value}" for key, value in now.items() if value not in targets[key]]:
            waiting.append(Problem.of(pair.after.path, Cause.NOT_UPGRADED, stale=stale))
        if not changed.keys().isdisjoint(main):
            upgraded.append(pair)
    return upgraded, waiting
