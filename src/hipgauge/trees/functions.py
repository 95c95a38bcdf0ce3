"""Each function's work, over all the paths that reach it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from hipgauge.trees.calls import NEW, OLD, PathCall, WorkByLine, no_lines
from hipgauge.trees.tree import Function, is_system


class Account(NamedTuple):
    """Work in libc is its caller's doing, so libc's functions are kept apart by caller."""

    function: Function
    caller: Function | None = None

    @classmethod
    def of(cls, call: PathCall) -> "Account":
        caller = call
        while is_system(caller.function.library) and caller.caller:
            caller = caller.caller
        return cls(call.function, None if caller is call else caller.function)


@dataclass(slots=True)
class FunctionWork:
    calls: list[PathCall] = field(default_factory=list)
    """Without those that lie within another of them."""
    own: list[int] = field(default_factory=lambda: [0, 0])
    lines: tuple[WorkByLine, WorkByLine] = field(default_factory=no_lines)

    def total(self, side: int) -> int:
        return sum(call.total[side] for call in self.calls)

    @property
    def change(self) -> int:
        return self.total(NEW) - self.total(OLD)


def by_function(roots: Iterable[PathCall]) -> dict[Account, FunctionWork]:
    found: dict[Account, FunctionWork] = {}

    def visit(call: PathCall, above: frozenset[Account]) -> None:
        work = found.setdefault(account := Account.of(call), FunctionWork())
        if account not in above:
            work.calls.append(call)
        for side in (OLD, NEW):
            work.own[side] += call.own[side]
            for line, counts in call.lines[side].items():
                work.lines[side][line].update(counts)
        above |= {account}
        for callee in call.callees.values():
            visit(callee, above)

    for root in roots:
        visit(root, frozenset())
    return found
