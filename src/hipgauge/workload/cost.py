"""From the change in each benchmark to the change in a profile's time."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hipgauge.workload.calls import CallRule, choose, hip_name, rule_for
from hipgauge.workload.profile import Profile, Tally

_UNLIKE = 10
"""Where a benchmark's time and its calls' are this many times apart, they do different work."""


class RowShift(NamedTuple):
    """A benchmark's old time for one operation, and its change with an interval, as fractions."""

    benchmark: str
    old_ns: float
    change: float
    low: float
    high: float


@dataclass(slots=True)
class Charge:
    """The uses of one call that one benchmark stands for."""

    call: str
    benchmark: str
    kind: str
    count: int = 0
    time_ns: float = 0.0
    change_ns: float = 0.0
    low_ns: float = 0.0
    high_ns: float = 0.0
    by_share: bool = False
    """The benchmark is far slower than these calls were, so its change applies to their own time."""
    unexplained_ns: float = 0.0
    """The time of those that took far longer than the benchmark, though they do not wait."""


@dataclass(slots=True)
class UnpricedCall:
    """A call that the estimate leaves out."""

    call: str
    wanted: str
    """The benchmark that the runs lack, if there is one for this call."""
    tally: Tally = field(default_factory=Tally)


@dataclass(frozen=True, slots=True)
class Cost:
    """The interval adds up the benchmarks' bounds: on one host, their errors need not cancel."""

    profile: Profile
    charges: Sequence[Charge]
    gaps: Sequence[UnpricedCall]
    waiting_ns: float
    """In calls that may mostly wait for the GPU."""
    coverage: float
    coverage_without_waits: float

    @property
    def change_ns(self) -> float:
        return sum(charge.change_ns for charge in self.charges)

    @property
    def low_ns(self) -> float:
        return sum(charge.low_ns for charge in self.charges)

    @property
    def high_ns(self) -> float:
        return sum(charge.high_ns for charge in self.charges)

    @property
    def by_kind(self) -> Mapping[str, float]:
        """The largest change first."""
        found = defaultdict[str, float](float)
        for charge in self.charges:
            found[charge.kind] += charge.change_ns
        return dict(sorted(found.items(), key=lambda item: -abs(item[1])))


def cost_of(profile: Profile, rows: Iterable[tuple[str, float, float, float, float]]) -> Cost:
    """`rows` are `RowShift`s, or plain tuples of the same."""
    shifts = {row[0]: RowShift(*row) for row in rows if all(map(math.isfinite, row[1:]))}
    charges: dict[tuple[str, str], Charge] = {}
    gaps: dict[str, UnpricedCall] = {}
    times = defaultdict[tuple[bool, bool], float](float)  # by whether they wait, and are covered
    for call, tally in profile.calls.items():
        rule, name = rule_for(call, tally), hip_name(call.name)
        chosen = choose(rule, call, shifts) if rule else None
        times[bool(rule and rule.waits), bool(chosen)] += tally.time_ns
        if rule and chosen:
            benchmark, operations = chosen
            charge = charges.setdefault((name, benchmark), Charge(name, benchmark, rule.kind))
            _add(charge, rule, tally, shifts[benchmark], operations)
        else:
            gap = gaps.setdefault(call.name, UnpricedCall(call.name, rule.benchmarks[0] if rule else ""))
            gap.tally.add(tally.count, tally.time_ns)
    nothing_to_cover = float(bool(charges) and not gaps)

    def share(part: float, whole: float) -> float:
        return min(part / whole, 1.0) if whole else nothing_to_cover

    return Cost(
        profile,
        sorted(charges.values(), key=lambda charge: (-abs(charge.change_ns), -charge.time_ns)),
        sorted(gaps.values(), key=lambda gap: -gap.tally.time_ns),
        times[True, True] + times[True, False],
        share(times[True, True] + times[False, True], profile.time_ns),
        share(times[False, True], times[False, True] + times[False, False]),
    )


def _add(charge: Charge, rule: CallRule, tally: Tally, shift: RowShift, operations: float) -> None:
    base = shift.old_ns * operations * (1 if rule.once else tally.count)
    if base > _UNLIKE * tally.time_ns > 0:
        base, charge.by_share = tally.time_ns, True
    elif tally.time_ns > _UNLIKE * base > 0 and not rule.waits:
        charge.unexplained_ns += tally.time_ns
    charge.count += tally.count
    charge.time_ns += tally.time_ns
    charge.change_ns += base * shift.change
    charge.low_ns += base * shift.low
    charge.high_ns += base * shift.high


def needed(profile: Profile, offered: Collection[str]) -> list[str]:
    """Those of an executable's benchmarks that the estimate would use."""
    # The extensions are listed everywhere, and skipped on NVIDIA.
    portable = {name for name in offered if "/call:ext" not in name}
    return sorted({*_chosen(profile, set(offered)), *_chosen(profile, portable)})


def _chosen(profile: Profile, offered: Collection[str]) -> Iterator[str]:
    for call, tally in profile.calls.items():
        if (rule := rule_for(call, tally)) and (chosen := choose(rule, call, offered)):
            yield chosen[0]
