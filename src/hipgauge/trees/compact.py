"""Trees small enough to commit in a baseline: without line numbers, and without the smallest calls."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from hipgauge.trees.calls import NEW, PathCall, overlay
from hipgauge.trees.tree import TREE_COUNTS, CallTree, Frame, is_runtime

LEAST_SHARE = 0.01
"""Well below the least change in a count that is judged."""


def compact(trees: Mapping[str, CallTree]) -> dict[str, object]:
    """A JSON value that `CallTrees` reads. Trees that are compact already stay as they are."""
    frames: dict[Frame, int] = {}
    benchmarks = {}
    for name in sorted(trees):
        tree = trees[name]
        benchmarks[name] = [
            [parent, frames.setdefault(frame, len(frames)), *_shortened(counts, frame)]
            for parent, frame, counts in _nodes([overlay(None, tree, count) for count in TREE_COUNTS])
        ]
    return {"frames": [list(f[:3]) for f in frames], "benchmarks": benchmarks, "least_share": LEAST_SHARE}


def _nodes(roots: Sequence[PathCall]) -> Iterator[tuple[int, Frame, list[int]]]:
    """`roots` holds the same calls once for each count."""
    least = [LEAST_SHARE * max(root.total[NEW], 1) for root in roots]
    waiting = [(-1, list(roots))]
    for index, (parent, calls) in enumerate(waiting):
        own = [call.total[NEW] for call in calls]
        for function in calls[0].callees:
            callees = [call.callees[function] for call in calls]
            if any(callee.total[NEW] >= enough for callee, enough in zip(callees, least, strict=True)):
                waiting.append((index, callees))
                own = [count - callee.total[NEW] for count, callee in zip(own, callees, strict=True)]
        # The rest of a path means nothing on another machine, and may name a user.
        file = next((PurePosixPath(line.file).name for line in calls[0].lines[NEW] if line.file), "")
        yield parent, Frame(*calls[0].function, file), own


def _shortened(own: Sequence[int], frame: Frame) -> list[int]:
    """Without the last counts, where a reader assumes them."""
    *counts, in_runtime = own
    if in_runtime != counts[0] * is_runtime(frame.library):
        return list(own)
    while counts and not counts[-1]:
        counts.pop()
    return counts
