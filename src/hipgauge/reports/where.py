"""What the call trees say about a change in work: in words, as JSON, and as a flame graph."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from hipgauge import units
from hipgauge.render.report import Cell, FlameBox, FlameGraph, Table, Tone
from hipgauge.trees import CallTree, WorkCause, cause_of
from hipgauge.trees.calls import BENCHMARK, NEW, OLD, PathCall, overlay
from hipgauge.trees.cause import MORE_THAN_ALL, NEARLY_ALL, PathStep
from hipgauge.trees.functions import Account, FunctionWork, by_function
from hipgauge.trees.lines import line_that_gained
from hipgauge.trees.tree import KERNEL, Function, SourceLine, is_system
from hipgauge.trees.wrappers import align_wrapped

_ALL, _MOST = 0.98, 0.6
_NARROWEST_BOX = 0.002
_MOST_FUNCTIONS = 40


def where(cause: WorkCause) -> str:
    """Such as `all in getenv, called from read_debug_flags (marker.cpp:6)`."""
    if not cause.path:
        return f"{_how_much(cause.share)}in {_name(BENCHMARK)}"
    *outer, last = cause.path
    words = f"{_how_much(cause.share)}in {_step(last)}"
    callers = [step for step in outer if not is_system(step.function.library)]
    if callers:
        if cause.caller_share > _MOST:
            how = "called from" if cause.caller_share >= NEARLY_ALL else "called mostly from"
        else:
            how = "called from several places, such as"
        words += f", {how} {_step(callers[-1])}"
        # The outermost function that changed is where the edit probably is.
        if edited := next((step for step in callers[:-1] if step.changed and step.line.number), None):
            words += f", under {_step(edited)}"
    if cause.parts:
        words += ": " + ", ".join(f"{share:.0%} in {_name(function)}" for function, share in cause.parts)
    if cause.offset_by:
        words += f"; partly offset by {'less' if cause.change > 0 else 'more'} in {_name(cause.offset_by)}"
    return words


def call_path(cause: WorkCause) -> str:
    """Such as `hipEventRecord (api.cpp:40) > read_debug_flags (marker.cpp:6) > getenv`."""
    return " > ".join(map(_step, cause.path))


def cause_document(cause: WorkCause) -> dict[str, object]:
    path = [
        {
            "function": s.function.name,
            "library": s.function.library,
            "file": s.line.file,
            "line": s.line.number,
        }
        for s in cause.path
    ]
    return {"count": cause.count, "share": round(cause.share, 3), "path": path, "text": where(cause)}


def _how_much(share: float) -> str:
    if share > MORE_THAN_ALL:
        return ""
    if share >= NEARLY_ALL:
        return "all " if share >= _ALL else "nearly all "
    return "mostly " if share > _MOST else f"{share:.0%} "


def _name(function: Function) -> str:
    if function == BENCHMARK:
        return "the benchmark's own executable"
    if function.library == KERNEL:
        return f"the system call {function.name}"
    return function.name or function.library or "unknown code"


def _place(function: Function, line: SourceLine) -> str:
    """The source line, or else the library."""
    if not line.file or is_system(function.library):
        return function.library
    return PurePosixPath(line.file).name + (f":{line.number}" if line.number else "")


def _step(step: PathStep) -> str:
    if is_system(step.function.library) or not step.function.name:
        return _name(step.function)
    return f"{step.function.name} ({_place(step.function, step.line)})"


def flame_graph(name: str, old: CallTree | None, new: CallTree, count: str = "instructions") -> FlameGraph:
    """A benchmark's calls, coloured by how they changed. Without `old`, they are only shown."""
    root, unit = overlay(old, new, count), count.replace("_", " ")
    summary = f"{root.total[NEW]:,} {unit}"
    if old and (cause := cause_of([(old, new)], count)):
        summary = f"{root.total[OLD]:,} to {summary}, {where(cause)}"
    functions = _functions(root, compared=old is not None)
    align_wrapped(root)
    return FlameGraph(name, summary, unit, list(_boxes(root, compared=old is not None)), functions)


def _line(work: PathCall | FunctionWork) -> SourceLine:
    """The line that changed the most, or else only the file."""
    old, new = work.lines
    if work.change:
        return line_that_gained(old, new) if work.change > 0 else line_that_gained(new, old)
    return SourceLine(next(iter(new), SourceLine()).file)


def _label(function: Function) -> str:
    return "benchmark" if function == BENCHMARK else function.name or f"unnamed code in {_name(function)}"


def _boxes(root: PathCall, *, compared: bool) -> Iterator[FlameBox]:
    widths: dict[PathCall, int] = {}  # room for both sides, so that a call that is gone can be seen
    for call in reversed(list(root.walk())):
        widths[call] = max(call.own) + sum(widths[callee] for callee in call.callees.values())
    least = _NARROWEST_BOX * max(widths[root], 1)
    waiting = [(-1, root)]
    for index, (parent, call) in enumerate(waiting):
        old = call.total[OLD] if compared else None
        place = _place(call.function, _line(call))
        yield FlameBox(parent, _label(call.function), place, widths[call], old, call.total[NEW])
        waiting += ((index, callee) for callee in call.callees.values() if widths[callee] >= least)


def _functions(root: PathCall, *, compared: bool) -> Table:
    def number(value: int) -> Cell:
        return Cell(f"{value:,}", value)

    def change(value: int) -> Cell:
        if not value:
            return Cell("0", 0)
        return Cell(f"{value:+,}", value, Tone.BAD if value > 0 else Tone.GOOD)

    def row(account: Account, work: FunctionWork) -> list[Cell]:
        caller = f", from {_label(account.caller)}" if account.caller else ""
        named = [Cell(_label(account.function) + caller), Cell(_place(account.function, _line(work)))]
        if not compared:
            return [*named, number(work.own[NEW]), number(work.total(NEW))]
        own = change(work.own[NEW] - work.own[OLD])
        return [*named, own, change(work.change), number(work.total(OLD)), number(work.total(NEW))]

    def rank(work: FunctionWork) -> tuple[int, int, int]:
        return abs(work.own[NEW] - work.own[OLD]), abs(work.change), work.total(NEW)

    found = [pair for pair in by_function([root]).items() if pair[1].total(OLD) or pair[1].total(NEW)]
    shown = sorted(found, key=lambda pair: rank(pair[1]), reverse=True)[:_MOST_FUNCTIONS]
    counts = ("own change", "change with callees", "before", "after") if compared else ("own", "with callees")
    title = units.count(len(found), "function")
    if len(shown) < len(found):
        title = f"The {len(shown)} of {title} that {'changed' if compared else 'do'} the most"
    return Table(title, ("function", "source", *counts), [row(*pair) for pair in shown])
