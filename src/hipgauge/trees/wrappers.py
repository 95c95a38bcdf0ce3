"""Lining two trees up where one side reaches a function by way of a wrapper, and the other calls it."""

from hipgauge.trees.calls import NEW, OLD, PathCall


def align_wrapped(root: PathCall) -> None:
    """Move each such direct call below the wrapper, which then differs only by what it adds."""
    for call in root.walk():
        for side, other in ((OLD, NEW), (NEW, OLD)):
            direct = [callee for callee in call.callees.values() if not callee.lines[other]]
            wrappers = (
                [callee for callee in call.callees.values() if not callee.lines[side]] if direct else []
            )
            wrapped = sorted(
                (below for one in wrappers for below in one.walk()), key=lambda c: c.total[other]
            )
            largest = {below.function: below for below in wrapped}
            for callee in direct:
                target = largest.get(callee.function)
                # A small function that both sides use for different things has not moved.
                if target and callee.total[side] <= 2 * target.total[other] <= 4 * callee.total[side]:
                    _merge(call.callees.pop(callee.function), target, side)
                    above = target.caller
                    while above and above is not call:
                        above.total[side] += callee.total[side]
                        above = above.caller


def _merge(source: PathCall, target: PathCall, side: int) -> None:
    target.own[side] += source.own[side]
    target.total[side] += source.total[side]
    target.lines[side].update(source.lines[side])
    for function, callee in source.callees.items():
        if function in target.callees:
            _merge(callee, target.callees[function], side)
        else:
            target.callees[function], callee.caller = callee, target
