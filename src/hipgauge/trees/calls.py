"""An old and a new tree laid over each other, by the path of functions, so that moved lines are no change."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from hipgauge.trees.tree import EXECUTABLE, CallTree, Frame, Function, SourceLine, is_system

OLD, NEW = 0, 1
"""The indexes of every pair here."""
BENCHMARK = Function("", EXECUTABLE)
"""The root, which stands for the harness and the benchmark's loop."""
MAX_DEPTH = 150
"""Deeper calls are folded into their caller, so that code may recurse over calls."""

_HARNESS = re.compile(r"hipgauge::|benchmark::|_Z.*8hipgauge|$")
"""With names that could not be demangled, and with none."""
_STANDARD_HEADERS = ("std::", "__gnu_cxx::", "__gthread_", "_ZNSt", "_ZNKSt", "_ZSt")

WorkByLine = defaultdict[SourceLine, Counter[Function | None]]
"""For each line, the work in each function that it calls, and its own under None."""


def no_lines() -> tuple[WorkByLine, WorkByLine]:
    return defaultdict(Counter), defaultdict(Counter)


@dataclass(eq=False, slots=True)
class PathCall:
    """A function, as reached by one path."""

    function: Function
    caller: "PathCall | None" = field(default=None, repr=False)
    depth: int = 0
    callees: dict[Function, "PathCall"] = field(default_factory=dict, repr=False)
    own: list[int] = field(default_factory=lambda: [0, 0])
    total: list[int] = field(default_factory=lambda: [0, 0])
    lines: tuple[WorkByLine, WorkByLine] = field(default_factory=no_lines, repr=False)

    @property
    def change(self) -> int:
        return self.total[NEW] - self.total[OLD]

    def walk(self) -> Iterator["PathCall"]:
        """This call and all below it, each before its callees."""
        waiting = [self]
        while waiting:
            yield (call := waiting.pop())
            waiting += reversed(call.callees.values())


class _Symbols(NamedTuple):
    """How much a library tells of itself."""

    names: bool
    files: bool


def overlay(old: CallTree | None, new: CallTree, count: str) -> PathCall:
    """The root of both trees' calls, for one of `TREE_COUNTS`."""
    root = PathCall(BENCHMARK)
    sides = {NEW: new} if old is None else {OLD: old, NEW: new}
    symbols = {side: _symbols(tree) for side, tree in sides.items()}
    # Symbols that only one side has would look like new functions.
    uneven = {name for name, own in symbols[NEW].items() if symbols.get(OLD, {}).get(name, own) != own}
    shared = set.intersection(*({tree.frames[n.frame][:2] for n in tree.nodes} for tree in sides.values()))
    for side, tree in sides.items():
        named = {library for library, own in symbols[side].items() if own.names} | uneven

        def is_told_apart(frame: Frame, named: set[str] = named) -> bool:
            if not frame.function:  # a stub, in a library that names the rest
                return frame.library not in named
            return frame.library not in uneven or frame[:2] in shared

        _add(root, side, tree, count, is_told_apart)
    for side, tree in sides.items():
        if tree.least_share and old is not None:
            _fold_unlisted(root, side, tree.least_share * max(root.total[side], 1))
    return root


def _symbols(tree: CallTree) -> Mapping[str, _Symbols]:
    lead, with_files = Counter[str](), set()
    for node in tree.nodes:
        frame = tree.frames[node.frame]
        lead[frame.library] += node.instructions if frame.function else -3 * node.instructions
        if frame.file:
            with_files.add(frame.library)
    return {
        library: _Symbols(names=named >= 0, files=library in with_files)
        for library, named in lead.items()
        if not is_system(library)
    }


def _is_from_standard_headers(frame: Frame) -> bool:
    if frame.function.startswith(_STANDARD_HEADERS):
        return True
    # With -g1, an inlined function has no namespace, and only its line tells whose it is.
    return "::" not in frame.function and frame.line > 0 and "/include/c++/" in frame.file


def _function_of(frame: Frame, caller: Function, is_told_apart: Callable[[Frame], bool]) -> Function | None:
    """None where the frame's work belongs to the line that called it."""
    name, library = frame.function, frame.library
    if is_system(library):
        return Function(name, library)
    if library == EXECUTABLE and (_HARNESS.match(name) or not is_told_apart(frame)):
        return None
    if _is_from_standard_headers(frame) or not is_told_apart(frame):
        return None if caller.library == library else Function("", library)
    return Function(name, library)


def _add(
    root: PathCall, side: int, tree: CallTree, count: str, is_told_apart: Callable[[Frame], bool]
) -> None:
    places: list[tuple[PathCall, SourceLine]] = []
    for node, own, total in zip(tree.nodes, tree.own(count), tree.totals(count), strict=True):
        frame = tree.frames[node.frame]
        call, line = places[node.parent] if node.parent >= 0 else (root, SourceLine())
        if node.parent < 0:
            root.total[side] += total
        function = _function_of(frame, call.function, is_told_apart)
        if function == call.function:  # recursion, or one unnamed function after another
            line = SourceLine(frame.file, frame.line)
        elif function is not None and call.depth < MAX_DEPTH:
            call.lines[side][line][function] += total
            if function not in call.callees:
                call.callees[function] = PathCall(function, call, call.depth + 1)
            call, line = call.callees[function], SourceLine(frame.file, frame.line)
            call.total[side] += total
        call.own[side] += own
        call.lines[side][line][None] += own
        places.append((call, line))


def _fold_unlisted(root: PathCall, compact_side: int, least: float) -> None:
    """Fold the other side's small calls just as the compact side's were, or they would look new."""
    other = 1 - compact_side
    for call in root.walk():
        small = {
            function
            for function, callee in call.callees.items()
            if not callee.lines[compact_side] and callee.total[other] < least
        }
        for function in small:
            call.own[other] += call.callees.pop(function).total[other]
        for work in call.lines[other].values():
            work[None] += sum(work.pop(function) for function in work.keys() & small)
