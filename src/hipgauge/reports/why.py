"""A benchmark's changes in words: what kind each is, how large, and where in the code it lies."""

from collections.abc import Iterator, Mapping, Sequence

from hipgauge import units
from hipgauge.metric import INSTRUCTIONS, MEAN, Metric
from hipgauge.reports.where import where
from hipgauge.trees import TREE_COUNTS, WorkCause, cause_of
from hipgauge.verdict import Change, Details, Result, Verdict

_TITLES = {
    "retained_bytes": ("A leak", "A smaller leak"),
    "retained_device_bytes": ("A leak", "A smaller leak"),
    "retained_handles": ("A leak", "A smaller leak"),
    "mean": ("Stalls", "Fewer stalls"),
    "other_thread_cpu": ("Work on another thread", "Less work on other threads"),
    "thread_waits": ("A wait for another thread", "No wait for another thread"),
    "syscalls": ("More system calls", "Fewer system calls"),
    "packets": ("More packets", "Fewer packets"),
    "instructions": ("More work", "Less work"),
    "runtime_instructions": ("More work", "Less work"),
    "atomics": ("More locking", "Less locking"),
    "allocations": ("More allocations", "Fewer allocations"),
}
"""For worse and for better. Where several metrics moved, the first here says most about the cause."""
_UNMOVED = 0.01
"""Counts of instructions differ by half of this between machines."""
_MOST_NAMED = 3
_NAMED_SHARE = 0.1
"""A smaller share of the change is not worth a name."""


def telling_first(change: Change) -> tuple[bool, bool, int]:
    """A sort key. Time comes last, since it says only that something happened, and gains after losses."""
    order, name = list(_TITLES), change.metric.name
    return (
        not change.metric.is_steady,
        not change.is_red,
        order.index(name) if name in order else not change.main,
    )


def title(change: Change) -> str:
    usual = ("Slower", "Faster") if change.metric.is_typical_time else ("Worse", "Better")
    return _TITLES.get(change.metric.name, usual)[change.size < 0]


def amount(change: Change) -> str:
    """`+31%`, or `0 to 40`."""
    return change.metric.spell_change(change.fraction, change.old, change.new)


def cause(metric: Metric, results: Sequence[Result]) -> WorkCause | None:
    """Where a count changed, over benchmarks that moved together."""
    pairs = [result.trees for result in results if result.trees]
    return cause_of(pairs, metric.name) if pairs and metric.name in TREE_COUNTS else None


def phrase(change: Change, result: Result, place: WorkCause | None = None) -> str:
    """Such as `leaks 512 bytes a call`, or `+430 instructions (+7.9%), all in getenv, called from ...`."""
    metric, gain = change.metric, change.new - change.old
    place = place if place and place.change * gain > 0 else None
    if metric.is_typical_time:
        return f"{amount(change)} time"
    if change.is_work:
        found = where(place) if place else _by_shares(result.details, gain)
        return ", ".join(filter(None, (f"{gain:+,.0f} {metric.noun}s ({amount(change)})", found)))
    if metric.noun:
        return _count(change, result.details, place)
    if change.size > 0 and (said := symptom(metric, change.new, result.details, _time(result), change.old)):
        return said
    return f"{metric.name} {amount(change)}" + (" of the typical time" if metric.relative else "")


def symptom(metric: Metric, value: float, details: Details, time: float | None, usual: float = 0.0) -> str:
    """What a value that is too high means for each call. Empty for a metric that has no words of its own."""
    gain = value - usual
    if metric == MEAN and time:
        mean = f"its mean is {units.duration(value * time)}, {value:.2f} times its typical time"
        length, period = (details.get(name, (0, 0))[1] for name in ("stall_time", "stall_period"))
        if length and period:
            calls = float(f"{period:.2g}")
            return f"stalls for {units.duration(length * time)} about once in {calls:,.0f} calls, so {mean}"
        return mean
    if metric.name == "other_thread_cpu" and time:
        more = " more" if usual > 0.1 else ""
        return f"keeps another thread busy for {units.duration(gain * time)}{more} a call"
    size = f"{gain:,.0f} bytes" if gain < 10_000 else units.size(gain)
    more = " more" if usual > metric.offset else ""
    return {
        "retained_bytes": f"leaks {size}{more} a call",
        "retained_device_bytes": f"leaks {size}{more} of device memory a call",
        "retained_handles": f"leaks descriptors or threads, {gain:.2g} a call",
        "thread_waits": "waits for one of the runtime's own threads",
    }.get(metric.name, "")


def _time(result: Result) -> float | None:
    return result.typical_times[1] if result.typical_times else None


def _count(change: Change, details: Details, place: WorkCause | None) -> str:
    named = _gains(details, "syscalls_of:", both=False) if change.metric.name == "syscalls" else {}
    if calls := [_more_or_fewer(gain, name) for name, gain in named.items() if gain]:
        caller = where(place).partition(", ")[2] if place else ""
        return ", ".join(filter(None, (units.listed(calls, most=8), caller)))
    gain = change.new - change.old
    said = f"{_more_or_fewer(gain, change.metric.noun + ('' if abs(gain) == 1 else 's'))} ({amount(change)})"
    return f"{said}, {where(place)}" if place else said


def _more_or_fewer(gain: float, what: str) -> str:
    return f"{'one' if abs(gain) == 1 else units.number(abs(gain))} {'more' if gain > 0 else 'fewer'} {what}"


def reasons_for(result: Result, together: Sequence[Result] = ()) -> list[str]:
    """All that the steady metrics say about it. `together` holds the benchmarks that moved with it."""
    moved = [change for change in result.changes if change.moved and change.metric.is_steady]
    said = [
        phrase(c, result, cause(c.metric, together or [result])) for c in sorted(moved, key=telling_first)
    ]
    if not any(change.is_work for change in moved):
        said += _about_the_work(result, alone=not moved)
    return said


def _about_the_work(result: Result, *, alone: bool) -> Iterator[str]:
    """Where the time moved, even work that stayed says something."""
    work, main = result.work, result.main
    old, new = (work.old, work.new) if work else result.details.get(INSTRUCTIONS.name, (0, 0))
    if not (old and main and main.moved and not main.metric.is_steady):
        return
    if abs(new / old - 1) >= _UNMOVED:
        yield f"{new - old:+,.0f} instructions ({units.percent(new / old - 1)})"
    elif alone:
        yield f"the same {units.number(old)} instructions, so the cause is not in this thread's code"


def unmoved_time(result: Result) -> list[str]:
    """Noise is never stated as a change."""
    main = result.main
    is_unmoved = (
        main and main.metric.is_typical_time and not main.moved and result.verdict is not Verdict.INCONCLUSIVE
    )
    if main and main.reason and main.reason.blocks and main.metric.is_typical_time:
        return [f"{units.percent(main.fraction)} time, unproven"]
    return ["time: no clear change"] if is_unmoved else []


def _by_shares(details: Details, gain: float) -> str:
    """For a run with no call trees: by library, and by function where it lists any."""
    said = []
    for prefix in ("instructions_in:", "instructions_of:"):
        largest = _largest(_gains(details, prefix), gain)
        if len(largest) == 1 and (share := largest[0][1] / gain) > 0.6:
            said.append(f"{'all' if share > 0.98 else 'mostly'} in {largest[0][0]}")
        elif largest:
            said.append(" and ".join(f"{more:+,.0f} in {name}" for name, more in largest))
    return ", ".join(said)


def _gains(details: Details, prefix: str, *, both: bool = True) -> dict[str, float]:
    """With `both`, nothing where one side has no such shares: a stripped library lists no functions."""
    pairs = {key.removeprefix(prefix): pair for key, pair in details.items() if key.startswith(prefix)}
    listed = not both or all(any(pair[side] for pair in pairs.values()) for side in (0, 1))
    return {name: new - old for name, (old, new) in pairs.items() if listed}


def _largest(gains: Mapping[str, float], total: float) -> list[tuple[str, float]]:
    notable = [(name, gain) for name, gain in gains.items() if gain * total > _NAMED_SHARE * total**2]
    return sorted(notable, key=lambda pair: -abs(pair[1]))[:_MOST_NAMED]
