"""A report's call trees in Callgrind's format, with lines, which KCachegrind and callgrind_annotate read.

Each benchmark is a function that calls its tree. A comparison has the old counts as further events. How often
a function was called is not known, so each call site counts as one call.
"""

from collections.abc import Iterator, Sequence

from hipgauge import __version__
from hipgauge.render.printable import printable
from hipgauge.render.report import Report
from hipgauge.trees import CallTree
from hipgauge.trees.tree import EXECUTABLE, STORED_COUNTS, Frame

_UNKNOWN = "???"


class _NameTable:
    """The format's compression: a name is given once with a number, and by that number from then on."""

    def __init__(self) -> None:
        self._numbers: dict[str, dict[str, int]] = {"ob": {}, "fl": {}, "fn": {}}

    def lines(self, frame: Frame, prefix: str = "") -> Iterator[str]:
        function = frame.function or f"[{frame.library}]"
        for kind, name in (("ob", frame.library), ("fl", frame.file), ("fn", function)):
            numbers = self._numbers[kind]
            spelled = "" if name in numbers else f" {printable(name).strip() or _UNKNOWN}"
            yield f"{prefix}{kind}=({numbers.setdefault(name, len(numbers) + 1)}){spelled}"


def render(report: Report) -> str:
    events = [count.capitalize() for count in STORED_COUNTS]
    if len(report.call_trees) > 1:
        events += [f"Old{event}" for event in events]
    names, body, sums = _NameTable(), list[str](), [0] * len(events)
    for name, trees in report.trees_by_benchmark():
        for side, tree in enumerate(reversed(trees)):
            before = [0] * (side * len(STORED_COUNTS))
            body += _costs(tree, Frame(name, EXECUTABLE), names, before)
            for column, count in enumerate(STORED_COUNTS, len(before)):
                sums[column] += sum(tree.own(count))
    header = [
        "# callgrind format",
        "version: 1",
        f"creator: hipgauge {__version__}",
        f"cmd: {printable(report.title)}",
        "positions: line",
        f"events: {' '.join(events)}",
        f"summary: {_numbers(sums)}",
    ]
    return "\n".join([*header, "", *body, ""])


def _costs(tree: CallTree, root: Frame, names: _NameTable, before: Sequence[int]) -> Iterator[str]:
    """`before` holds a zero for each event of another tree."""
    totals = zip(*map(tree.totals, STORED_COUNTS), strict=True)
    for node, total in zip(tree.nodes, totals, strict=True):
        frame = tree.frames[node.frame]
        caller = tree.frames[tree.nodes[node.parent].frame] if node.parent >= 0 else root
        if caller[:2] != frame[:2]:  # viewers would count a recursive call's work twice
            yield from names.lines(caller)
            yield from names.lines(frame, "c")
            yield f"calls=1 {frame.line}"
            yield _numbers([caller.line, *before, *total])
        if any(own := [getattr(node, count) for count in STORED_COUNTS]):
            yield from names.lines(frame)
            yield _numbers([frame.line, *before, *own])


def _numbers(values: Sequence[int]) -> str:
    return " ".join(map(str, values))
