"""What is measured: times, rates, counts of work and users' counters.

Judges work on costs: logarithms, signed so that more is worse. A difference of costs is a ratio.
"""

import math
from functools import cache
from typing import NamedTuple

from hipgauge import units
from hipgauge.model import TIME_METRICS

ZERO, LARGEST = 1e-9, 1e24
"""Figures are held within these, so that zero has a logarithm and every ratio is finite."""

_WORK = ("instructions", "runtime_instructions", "syscalls", "atomics")
_PARTS_OF_WORK = ("instructions_in:", "instructions_of:", "syscalls_of:")
"""By library, by function and by system call."""


class Metric(NamedTuple):
    name: str
    unit: str = ""
    """`ns`, `bytes/s`, `/s`, or nothing for a count."""
    higher_is_better: bool = False

    @staticmethod
    @cache
    def named(name: str, higher_is_better: bool | None = None) -> "Metric":
        """Only a policy can say which way a user's counter is better. Without one, a rate is if higher."""
        is_rate = name.endswith("_per_second")
        unit = "ns" if name in TIME_METRICS else "bytes/s" if name == "bytes_per_second" else "/s" * is_rate
        return Metric(name, unit, is_rate if higher_is_better is None else higher_is_better)

    @property
    def follows_host(self) -> bool:
        """Whether the machine's speed bears on it, so that the controls may adjust it."""
        return bool(self.unit)

    @property
    def is_work(self) -> bool:
        """Whether counting processes give it."""
        return self.name in _WORK or self.is_part

    @property
    def is_part(self) -> bool:
        """A share of a count, which is zero wherever the count does not list it."""
        return self.name.startswith(_PARTS_OF_WORK)

    @property
    def only_disturbed_upward(self) -> bool:
        """Interference only adds time. A tail is that interference, and a counter has no such side."""
        return self.unit == "ns" and self.name != "p99"

    @property
    def sign(self) -> int:
        return -1 if self.higher_is_better else 1

    def cost(self, value: float) -> float:
        return self.sign * logarithm(value)

    def value(self, cost: float) -> float:
        value = float(f"{math.exp(self.sign * cost):.13g}")  # so that 40 stays 40
        return value if value > 2 * ZERO else 0.0

    def spell(self, value: float) -> str:
        return {"ns": units.duration, "bytes/s": units.bandwidth}.get(self.unit, units.number)(value)

    def spell_change(self, change: float, old: float | None, new: float | None) -> str:
        """`+31%`, or `0 to 40` where there is no ratio."""
        if old is None or new is None or (old == 0) == (new == 0):
            return units.percent(change)
        return f"{self.spell(old)} to {self.spell(new)}"


INSTRUCTIONS, RUNTIME_INSTRUCTIONS = Metric.named("instructions"), Metric.named("runtime_instructions")
COUNTS = (INSTRUCTIONS, RUNTIME_INSTRUCTIONS)
TAIL, BANDWIDTH = Metric.named("p99"), Metric.named("bytes_per_second")
TYPICAL_TIMES = ("p50", "real_time")


def logarithm(value: float) -> float:
    return math.log(value if ZERO < value < LARGEST else min(max(value, ZERO), LARGEST))


def as_change(cost: float) -> float:
    """A difference of costs as a fraction: 0.31 is 31% worse. One that only a zero explains is infinite."""
    return math.expm1(cost) if cost < -math.log(ZERO) * 2 / 3 else math.inf
