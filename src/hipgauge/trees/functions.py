"""Each function's work, over all the paths that reach it."""

from collections import Counter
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


def net_changes(roots: Iterable[PathCall]) -> dict[PathCall, float]:
    """Each call's change, with its callees', but without the work that only moved from one path to another.

    So a new wrapper is charged with what it adds, and not with all that it wraps.
    """
    accounts = {call: Account.of(call) for root in roots for call in root.walk()}
    gained, lost = Counter[Account](), Counter[Account]()
    for call, account in accounts.items():
        own = call.own[NEW] - call.own[OLD]
        (gained if own > 0 else lost)[account] += abs(own)
    changes: dict[PathCall, float] = {}
    for call, account in reversed(accounts.items()):
        own, moved = call.own[NEW] - call.own[OLD], min(gained[account], lost[account])
        net = own * (1 - moved / (gained if own > 0 else lost)[account]) if own else 0
        changes[call] = net + sum(changes[callee] for callee in call.callees.values())
    return changes
