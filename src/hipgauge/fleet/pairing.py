"""Each GPU's run from before an upgrade with its run from after, and which GPUs the upgrade reached."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hipgauge import fingerprint
from hipgauge.fleet.nodes import Node, Problem, repeats

_MOVES_BY_ITSELF = frozenset({"pcie_link"})  # an idle GPU slows its link down
_NO_RUN = ("unreadable", "absent")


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
            problems.append(Problem(node.path, "other device", devices))
    return pairs, [*problems, *_unpaired(before, after, "after"), *_unpaired(after, before, "before")]


def _unpaired(side: SnapshotFolder, other: SnapshotFolder, when: str) -> Iterator[Problem]:
    """A GPU whose other run, or all of its node, is already listed as unreadable is not listed again."""
    partners = other.by_identity()
    listed = {other.place(problem.path) for problem in other.problems if problem.cause in _NO_RUN}
    for identity, node in reversed(side.by_identity().items()):
        place = side.place(node.path)
        if identity not in partners and listed.isdisjoint((place, place.parent)):
            yield Problem(node.path, "missing", [when])


def reached(pairs: Sequence[RunPair]) -> tuple[list[RunPair], list[Problem]]:
    """The pairs that show the upgrade, and the GPUs that still wait for it. Any others had it before.

    The upgrade is the fields that changed on the most GPUs. Where none did, all pairs are still judged.
    """
    changes = [pair.differences for pair in pairs]
    counts = Counter(key for changed in changes for key in changed)
    if not counts:
        return list(pairs), [Problem(pair.after.path, "nothing changed") for pair in pairs]
    main = [key for key, count in counts.items() if 2 * count > max(counts.values())]
    targets = {key: {changed[key][1] for changed in changes if key in changed} for key in main}
    upgraded, waiting = [], []
    for pair, changed in zip(pairs, changes, strict=True):
        now = {key: pair.after.context.get(key, fingerprint.UNSET) for key in main}
        if stale := [f"{key} {value}" for key, value in now.items() if value not in targets[key]]:
            waiting.append(Problem(pair.after.path, "not upgraded", stale))
        if not changed.keys().isdisjoint(main):
            upgraded.append(pair)
    return upgraded, waiting
