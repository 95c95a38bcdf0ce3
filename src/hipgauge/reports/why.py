"""What the counts of work say about a change."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import median

from hipgauge import units
from hipgauge.metric import Metric
from hipgauge.render.report import CHANGE_TONES, Cell, Tone
from hipgauge.verdict import Row, Verdict, WorkChange

_UNMOVED = 0.01
"""Counts differ by half of this between machines."""
_MOST_NAMED = 3
_NAMED_SHARE = 0.1
"""A smaller share of the change is not worth a name."""


def why(changes: Sequence[WorkChange], *, time_moved: bool = False) -> str:
    """For rows that moved together, such as `+430 instructions (+7.9%), all in libcuda; still 1 ioctl`."""
    if not (counted := [one for one in changes if one.change is not None]):
        return "; ".join(dict.fromkeys(f"no longer counted: {one.note}" for one in changes))
    typical = sorted(counted, key=lambda one: one.change or 0)[len(counted) // 2]
    change, gain = typical.change or 0, (typical.new or 0) - typical.old
    calls = list(_system_calls(typical.counts))
    if abs(change) < _UNMOVED and typical.verdict is Verdict.OK:
        elsewhere = ", so the cause lies outside this thread's instructions" * time_moved
        return "; ".join([f"the same {units.number(typical.old)} instructions{elsewhere}", *calls])
    ratio = Metric.named(typical.metric).spell_change(change, typical.old, typical.new)
    noun = "instructions" if typical.metric == "instructions" else "runtime instructions"
    total = ", ".join(filter(None, (f"{gain:+,.0f} {noun} ({ratio})", _libraries(typical.counts, gain))))
    functions = _largest(_median_gains(counted, "instructions_of:"), gain)
    named = [f"mostly in {', '.join(f'{name} ({more:+,.0f})' for name, more in functions)}"] * bool(functions)
    return "; ".join([total, *named, *calls, *_locked(typical.counts)])


def with_work_document(record: dict[str, object], row: Row) -> dict[str, object]:
    """A row's JSON, with `work` if it was counted."""
    if (work := row.work) is None:
        return record
    fields = {key: getattr(work, key) for key in ("verdict", "change", "old", "new", "band", "metric")}
    moved = {key: pair for key, pair in work.counts.items() if pair[0] != pair[1] and key != work.metric}
    said = why(
        [work], time_moved=row.change is not None and row.verdict in (Verdict.REGRESSED, Verdict.IMPROVED)
    )
    return record | {"work": fields | {"why": said, "counts": moved}}


def flat_work(row: Row) -> dict[str, object]:
    return {f"work_{key}": getattr(row.work, key) for key in ("verdict", "change", "old", "new") if row.work}


def work_cell(row: Row) -> Cell:
    if row.work is None or row.work.change is None:
        return Cell("")
    text = Metric.named(row.work.metric).spell_change(row.work.change, row.work.old, row.work.new)
    return Cell(text, row.work.change, CHANGE_TONES.get(row.work.verdict, Tone.PLAIN))


def _gains(counts: Mapping[str, tuple[float, float]], prefix: str) -> dict[str, float]:
    """Nothing where one side has no such shares: a library without symbols lists no functions."""
    pairs = {key.removeprefix(prefix): pair for key, pair in counts.items() if key.startswith(prefix)}
    both = all(any(pair[side] for pair in pairs.values()) for side in (0, 1))
    return {name: new - old for name, (old, new) in pairs.items() if both}


def _median_gains(changes: Sequence[WorkChange], prefix: str) -> dict[str, float]:
    each = [_gains(one.counts, prefix) for one in changes]
    return {name: median(gains.get(name, 0) for gains in each) for name in sorted(set().union(*each))}


def _largest(gains: Mapping[str, float], total: float) -> list[tuple[str, float]]:
    notable = [(name, gain) for name, gain in gains.items() if gain * total > _NAMED_SHARE * total**2]
    return sorted(notable, key=lambda pair: -abs(pair[1]))[:_MOST_NAMED]


def _libraries(counts: Mapping[str, tuple[float, float]], gain: float) -> str:
    largest = _largest(_gains(counts, "instructions_in:"), gain)
    if len(largest) == 1:
        return f"{'all' if largest[0][1] / gain > 0.98 else 'mostly'} in {largest[0][0]}"
    return " and ".join(f"{more:+,.0f} in {name}" for name, more in largest)


def _system_calls(counts: Mapping[str, tuple[float, float]]) -> Iterator[str]:
    named = {key.partition(":")[2]: pair for key, pair in counts.items() if key.startswith("syscalls_of:")}
    for name, pair in (named or {"system calls": counts.get("syscalls", (0, 0))}).items():
        old, new = map(units.number, pair)
        if any(pair):
            yield f"still {new} {name}" if old == new else f"{name} {old} to {new}"


def _locked(counts: Mapping[str, tuple[float, float]]) -> Iterator[str]:
    old, new = counts.get("atomics", (0, 0))
    if abs(new - old) >= max(1, _NAMED_SHARE * old):
        yield f"locked instructions {units.number(old)} to {units.number(new)}"
