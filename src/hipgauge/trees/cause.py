"""Where a count changed: the innermost function that accounts for the change, and the path to it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hipgauge.trees.calls import BENCHMARK, NEW, OLD, PathCall, overlay
from hipgauge.trees.functions import Account, by_function, net_changes
from hipgauge.trees.lines import line_that_gained
from hipgauge.trees.tree import CallTree, Function, SourceLine

NEARLY_ALL = 0.9
MORE_THAN_ALL = 1.25
"""A function with more than this share of the change has taken work over from another."""
_FOLLOWED = 0.7
"""Over two thirds, which is what releasing a lock can have of the cost of using it."""
_PASSED_ON = 0.95
"""A function that passes this much of its own share on to a callee is only on the way."""
_NOISE = 0.01
_LEAST_PART = 0.15
_MOST_PARTS = 3


@dataclass(frozen=True, slots=True)
class PathStep:
    function: Function
    line: SourceLine
    """The line that makes the next call. In the last step, the line that gained, or lost, the most."""
    changed: bool
    """Whether the function's own work changed, or the calls that it makes."""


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
    """What moved the other way, where that hides a part of the gain."""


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
        parts, offset_by = self._parts(account)
        opposite = min(self._shares, key=self._shares.__getitem__)
        if share > MORE_THAN_ALL and self._shares[opposite] < -_LEAST_PART:
            offset_by = opposite.function
        return WorkCause(count, self._change, share, path, caller_share, parts, offset_by)

    def _below(self, account: Account) -> list[Account]:
        calls = (below for call in self._work[account].calls for below in call.walk())
        return [other for other in dict.fromkeys(map(Account.of, calls)) if other != account]

    def _innermost(self, account: Account) -> Account:
        """Go inward while nearly all of the change goes along, or most of it and the caller is unchanged."""
        seen, held = {account}, min(self._shares[account], 1)
        while True:
            share, is_changed = self._shares[account], self._is_changed(account)
            shares = {other: self._shares[other] for other in self._below(account) if other not in seen}
            # Where one kind of lock replaces another, neither taking it nor releasing it is the cause.
            needed = max(held, self._gained(account)) if is_changed and share <= MORE_THAN_ALL else held
            least = min(NEARLY_ALL * needed, _PASSED_ON * max(share, self._gained(account)))
            # A renamed function gains all its own work, which may hide the one below it that grew.
            fitting = [
                other
                for other, part in shares.items()
                if part >= least and (part <= MORE_THAN_ALL or part >= NEARLY_ALL * share)
            ]
            if not fitting and not is_changed:
                fitting = [other for other, part in shares.items() if part > _FOLLOWED]
                held = min(max(shares.values(), default=1), 1)
            if not fitting:
                return account
            seen.add(account := max(fitting, key=shares.__getitem__))

    def _is_changed(self, account: Account) -> bool:
        """Whether its own work changed, or the number of lines at which it makes a call that changed."""
        work = self._work[account]
        has_lines = all(any(line.number for line in lines) for lines in work.lines)

        def sites(side: int, callee: Function) -> int:
            count = sum(callee in calls for calls in work.lines[side].values())
            return count if has_lines else min(count, 1)

        moved = (callee for callee, share in self._by_callee(account).items() if abs(share) > _NOISE)
        return work.own[OLD] != work.own[NEW] or any(sites(OLD, one) != sites(NEW, one) for one in moved)

    def _gained(self, account: Account) -> float:
        """Its share of the change, before what it and its callees lost is taken off."""
        callees = self._by_callee(account).values()
        return sum(max(share, 0) for share in (*callees, self._shares[account] - sum(callees)))

    def _by_callee(self, account: Account) -> dict[Function, float]:
        shares: defaultdict[Function, float] = defaultdict(float)
        for call in self._work[account].calls:
            for function, callee in call.callees.items():
                shares[function] += self._of_call[callee]
        return shares

    def _parts(self, account: Account) -> tuple[list[tuple[Function, float]], Function | None]:
        """The callees that gained much, scaled to add up to its share at most, and one that lost much."""
        shares, gained = self._by_callee(account), self._gained(account)
        scale = min(self._shares[account], 1) / gained if gained > 0 else 0
        ranked = sorted(shares, key=shares.__getitem__, reverse=True)
        parts = [(one, min(scale * shares[one], 1)) for one in ranked if scale * shares[one] >= _LEAST_PART]
        return parts[:_MOST_PARTS], next((one for one in ranked[-1:] if shares[one] < -_LEAST_PART), None)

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
        counted: list[Function | None] = [callee]
        if callee is None:  # its own work, and the calls whose work did not only move here
            gained = [function for function, share in self._by_callee(account).items() if share > _NOISE]
            # A destructor runs at a closing brace, and its constructor's line says more.
            destructors = {f"~{_unqualified(function)}" for function in gained}
            counted += (function for function in gained if _unqualified(function) not in destructors)
        return PathStep(account.function, line_that_gained(before, after, counted), self._is_changed(account))


def _unqualified(function: Function) -> str:
    """With `-g1`, this is all that is known of an inlined function's name."""
    return function.name.rpartition("::")[2]
