"""Where a count changed: the innermost function that accounts for the change, and the path to it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hipgauge.trees.calls import BENCHMARK, NEW, OLD, PathCall, overlay
from hipgauge.trees.functions import Account, by_function, net_changes
from hipgauge.trees.lines import line_that_gained
from hipgauge.trees.tree import CallTree, Function, SourceLine

NEARLY_ALL, MOST = 0.9, 0.6
MORE_THAN_ALL = 1.25
"""A function with more than this share of the change has taken work over from another."""
_LEAST_PART = 0.15
_MOST_PARTS = 3


@dataclass(frozen=True, slots=True)
class PathStep:
    function: Function
    line: SourceLine
    """The line that makes the next call. In the last step, the line that gained, or lost, the most."""
    changed: bool
    """Whether the function's own work changed, or only one side makes the next call."""


@dataclass(frozen=True, slots=True)
class WorkCause:
    """Lines are those of the new code where the count rose, and of the old code where it fell."""

    count: str
    change: int
    """Of the whole count, summed over the benchmarks."""
    share: float
    """Of the change, in the path's last function and all that it calls. It may be more than 1."""
    path: Sequence[PathStep]
    """From the outermost call. It is empty where the change lies in the benchmark's own loop."""
    caller_share: float = 1
    """How much of the function's change came by way of the caller that the path names."""
    parts: Sequence[tuple[Function, float]] = ()
    """The callees with a large share of the change, where that is divided."""
    offset_by: Function | None = None
    """What moved the other way, where the share is well over 1."""


def cause_of(pairs: Iterable[tuple[CallTree, CallTree]], count: str = "instructions") -> WorkCause | None:
    """For the old and new trees of one benchmark, or of several that moved together. None if nothing moved.

    `count` is one of `TREE_COUNTS`.
    """
    roots = [overlay(old, new, count) for old, new in pairs]
    change = sum(root.change for root in roots)
    return _CauseSearch(roots, change).cause(count) if change else None


class _CauseSearch:
    def __init__(self, roots: Sequence[PathCall], change: int) -> None:
        self._change = change
        self._work = by_function(roots)
        self._of_call = {call: net / change for call, net in net_changes(roots).items()}
        self._shares = {key: sum(map(self._of_call.__getitem__, w.calls)) for key, w in self._work.items()}
        self._before, self._after = (OLD, NEW) if change > 0 else (NEW, OLD)

    def cause(self, count: str) -> WorkCause:
        root = Account(BENCHMARK)
        in_loop = (self._work[root].own[NEW] - self._work[root].own[OLD]) / self._change
        largest = max(self._below(root), key=self._shares.__getitem__, default=root)
        if largest == root or in_loop > self._shares[largest]:
            return WorkCause(count, self._change, in_loop, ())
        account = self._innermost(largest)
        share = self._shares[account]
        path, caller_share = self._path(account)
        opposite = min(self._shares, key=self._shares.__getitem__)
        is_offset = share > MORE_THAN_ALL and self._shares[opposite] < -_LEAST_PART
        offset_by = opposite.function if is_offset else None
        return WorkCause(count, self._change, share, path, caller_share, self._parts(account), offset_by)

    def _below(self, account: Account) -> list[Account]:
        calls = (below for call in self._work[account].calls for below in call.walk())
        return [other for other in dict.fromkeys(map(Account.of, calls)) if other != account]

    def _innermost(self, account: Account) -> Account:
        """Go inward while nearly all of the change goes along, or most of it and the caller is unchanged."""
        seen, held = {account}, min(self._shares[account], 1)
        while True:
            share, own = self._shares[account], self._work[account].own
            shares = {other: self._shares[other] for other in self._below(account) if other not in seen}
            # A renamed function gains all its own work, which may hide the one below it that grew.
            fitting = [
                other
                for other, part in shares.items()
                if part >= NEARLY_ALL * held and (part <= MORE_THAN_ALL or part >= NEARLY_ALL * share)
            ]
            if not fitting and own[OLD] == own[NEW] and self._work[account].total(self._before):
                fitting = [other for other, part in shares.items() if part > MOST]
                held = min(max(shares.values(), default=1), 1)
            if not fitting:
                return account
            seen.add(account := max(fitting, key=shares.__getitem__))

    def _by_callee(self, account: Account) -> dict[Function, float]:
        shares: defaultdict[Function, float] = defaultdict(float)
        for call in self._work[account].calls:
            for function, callee in call.callees.items():
                shares[function] += self._of_call[callee]
        return shares

    def _parts(self, account: Account) -> list[tuple[Function, float]]:
        shares = self._by_callee(account)
        most = min(self._shares[account], MORE_THAN_ALL) + 1e-9
        large = [(function, share) for function, share in shares.items() if _LEAST_PART <= share <= most]
        return sorted(large, key=lambda part: -part[1])[:_MOST_PARTS]

    def _path(self, account: Account) -> tuple[list[PathStep], float]:
        """Outward, each time to the caller by way of which the most changed."""
        steps = [self._step(account, None)]
        ways = [(call, self._of_call[call]) for call in self._work[account].calls]
        caller_shares = []
        while True:
            callers: defaultdict[Account, list[tuple[PathCall, float]]] = defaultdict(list)
            for call, share in ways:
                if call.caller:
                    callers[Account.of(call.caller)].append((call.caller, share))
            shares = {caller: sum(share for _, share in own) for caller, own in callers.items()}
            caller = max(shares, key=shares.__getitem__)
            caller_shares.append(min(shares[caller] / self._shares[account], 1))
            if caller.function == BENCHMARK:
                return steps[::-1], caller_shares[0]
            steps.append(self._step(caller, steps[-1].function))
            ways = callers[caller]

    def _step(self, account: Account, callee: Function | None) -> PathStep:
        work = self._work[account]
        before, after = work.lines[self._before], work.lines[self._after]
        is_new_call = callee is not None and not any(callee in calls for calls in before.values())
        changed = is_new_call or work.own[OLD] != work.own[NEW]
        counted: list[Function | None] = [callee]
        if callee is None:  # its own work, and the calls whose work did not only move here
            counted += (function for function, share in self._by_callee(account).items() if share > 0.01)
        return PathStep(account.function, line_that_gained(before, after, counted), changed)
