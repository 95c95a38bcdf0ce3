"""A report's call trees as folded stacks, which speedscope and flamegraph.pl read.

A line has a stack and its own instructions: in a comparison, the old count and then the new.
"""

from collections.abc import Iterator

from hipgauge.render.printable import printable
from hipgauge.render.report import Report
from hipgauge.trees.calls import NEW, PathCall, overlay


def render(report: Report) -> str:
    lines: list[str] = []
    for name, (*old, new) in report.trees_by_benchmark():
        root = overlay(old[0] if old else None, new, "instructions")
        lines += _stacks(root, _word(name), compared=bool(old))
    return "".join(lines)


def _stacks(call: PathCall, stack: str, *, compared: bool) -> Iterator[str]:
    if any(call.own):
        yield f"{stack} {' '.join(map(str, call.own)) if compared else call.own[NEW]}\n"
    for (name, library), callee in call.callees.items():
        yield from _stacks(callee, f"{stack};{_word(name or f'[{library}]')}", compared=compared)


def _word(name: str) -> str:
    return printable(name).replace(";", ",")
