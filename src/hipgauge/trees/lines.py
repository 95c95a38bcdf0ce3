"""The line of a function that gained the most, though an edit may have moved every line."""

from collections import Counter
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from itertools import zip_longest

from hipgauge.trees.calls import WorkByLine
from hipgauge.trees.tree import Function, SourceLine

_MOST_ALIGNED = 2000
"""Aligning takes time by the square of the lines."""
_TELLING_SHARE = 1 / 3
_AS_MUCH = 0.75
"""Of lines that gained about as much, the first is named: where a lock is taken, not the closing brace."""


def line_that_gained(
    before: WorkByLine, after: WorkByLine, counted: Collection[Function | None] = ()
) -> SourceLine:
    """The line of `after` that gained the most, in all or in the `counted` callees (None is its own work).

    Where that cannot be told, it has only a file.
    """

    def amount(work: Counter[Function | None]) -> int:
        return sum(work[callee] for callee in counted) if counted else work.total()

    if any(line.number for line in before) and max(len(before), len(after)) <= _MOST_ALIGNED:
        pairs = _aligned(before, after)
        gains = {new: amount(after[new]) - (amount(before[old]) if old else 0) for old, new in pairs}
        least = 0.0
    else:
        # A line has gained at least what it has beyond the whole function's earlier work.
        earlier = Counter[Function | None]()
        for work in before.values():
            earlier.update(work)
        gains = {line: amount(work - earlier) for line, work in after.items()}
        least = _TELLING_SHARE * (sum(map(amount, after.values())) - amount(earlier)) if before else 0.0
    most = max(gains.values(), default=0)
    leading = [line for line, gain in gains.items() if gain >= min(_AS_MUCH * most, most)]
    # Code that the compiler has merged from several lines has no number.
    best = min(leading, key=lambda line: (not line.number, line), default=SourceLine())
    return best if gains.get(best, 0) > max(least, 0) else SourceLine(best.file)


def _aligned(before: WorkByLine, after: WorkByLine) -> Iterator[tuple[SourceLine | None, SourceLine]]:
    """Each line of `after`, with the line that it was. A line is known by its work and its neighbours'."""
    old, new = sorted(before), sorted(after)
    matcher = SequenceMatcher(
        a=[frozenset(before[line].items()) for line in old],
        b=[frozenset(after[line].items()) for line in new],
        autojunk=False,
    )
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        olds, news = old[old_start:old_end], new[new_start:new_end]
        if kind != "equal":  # among lines that all changed, the heaviest was probably the heaviest
            olds.sort(key=lambda line: -before[line].total())
            news.sort(key=lambda line: -after[line].total())
        yield from ((was, line) for was, line in zip_longest(olds, news) if line)
