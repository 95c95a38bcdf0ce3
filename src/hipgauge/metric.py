"""What is measured. A new metric needs one entry in `DECLARED`, and every command then stores and judges it.

Judges work on costs: logarithms, signed so that more is worse. A difference of costs is a ratio.
"""

import math
from functools import cache
from typing import NamedTuple

from hipgauge import units

ZERO, LARGEST = 1e-9, 1e24
"""Values are held within these, so that zero has a logarithm and every ratio is finite."""

TYPICAL_TIMES = ("p50", "real_time")
DENOMINATORS = ("window_p50", *TYPICAL_TIMES)
"""A relative metric is divided by the first of these that its process has."""

_PARTS = ("instructions_in:", "instructions_of:", "syscalls_of:")
"""Shares of a count: by library, by function and by system call."""
_LOG_ZERO = math.log(ZERO)


class Metric(NamedTuple):
    name: str
    unit: str = ""
    """`ns`, `bytes`, `bytes/s`, `/s`, or nothing for a plain number."""
    higher_is_better: bool = False
    follows_host: bool = False
    """The machine's speed moves it, so the controls may adjust it."""
    judged: bool = False
    """It is judged by default, beside the benchmark's time. Otherwise it explains, or waits for a policy."""
    tolerance: float | None = None
    """Only a steady metric has one of its own. Such a metric repeats, and so needs no model of its noise."""
    offset: float = 0.0
    """This is added before any ratio is taken, which lets a value near zero move by `tolerance * offset`."""
    relative: bool = False
    """It is held as a multiple of the typical time, which takes the host's speed out of it."""
    counted: bool = False
    """The counting processes give it."""
    nanoseconds: float = 0.0
    """For a count that stands in for time: the most that one of it is taken to cost."""
    depends_on: tuple[str, ...] = ()
    """Fields of the fingerprint that move it. It is compared only between runs that agree on them."""
    since: tuple[int, ...] = ()
    """The release that last changed its method. Runs from before are compared only with each other."""
    fallback: str = ""
    """The metric that is judged in its place where no run agrees."""
    noun: str = ""
    """What one of it is called."""

    @staticmethod
    def named(name: str, higher_is_better: bool | None = None) -> "Metric":
        """Only a policy can say which way a user's counter is better. Without one, a rate is if higher."""
        declared = DECLARED.get(name)
        if declared and higher_is_better in (None, declared.higher_is_better):
            return declared
        return _counter(name, higher_is_better)

    @property
    def is_steady(self) -> bool:
        return self.tolerance is not None

    @property
    def is_part(self) -> bool:
        """A share of a count, which is zero wherever the count does not list it."""
        return self.name.startswith(_PARTS)

    @property
    def is_typical_time(self) -> bool:
        """Interference only adds to such a time. A tail is that interference."""
        return self.unit == "ns" and self.follows_host and self.name != "p99"

    @property
    def sign(self) -> int:
        return -1 if self.higher_is_better else 1

    def cost(self, value: float) -> float:
        return self.sign * logarithm(value + self.offset)

    def value(self, cost: float) -> float:
        log = self.sign * cost
        shifted = math.exp(log) if log >= _LOG_ZERO else -math.exp(2 * _LOG_ZERO - log)
        value = float(f"{shifted:.13g}") - self.offset  # so that 40 stays 40
        return float(f"{value:.12g}") if abs(value) > max(2 * ZERO, 1e-6 * self.offset) else 0.0

    def spell(self, value: float) -> str:
        if self.relative:
            return f"{value:.3g}×"
        spellings = {"ns": units.duration, "bytes": units.size, "bytes/s": units.bandwidth}
        return spellings.get(self.unit, units.number)(value)

    def spell_change(self, change: float, old: float, new: float) -> str:
        """`+31%`, or `0 to 40` where a ratio says nothing."""
        if not self.offset and (old == new or min(old, new) > 0):
            return units.percent(change)
        return f"{self.spell(old)} to {self.spell(new)}"


@cache
def _counter(name: str, higher_is_better: bool | None) -> Metric:
    if name.startswith(_PARTS):
        return Metric(name, counted=True, tolerance=WORK_TOLERANCE)
    is_rate = name.endswith("_per_second")
    unit = "bytes/s" if name == "bytes_per_second" else "/s" if is_rate else ""
    return Metric(name, unit, is_rate if higher_is_better is None else higher_is_better, follows_host=is_rate)


WORK_TOLERANCE = 0.05
"""Of benchmarks with 3% more work under a new driver, a third were slower. With 5% more, nine in ten were."""

_LIBC = ("libc_version", "compiler")
_PROCESSOR = ("cpu_name", "cpu_family", "cpu_model", "env.GLIBC_TUNABLES")
"""libc chooses its `memcpy` by these."""

_TIME = Metric("", "ns", follows_host=True)
_COUNT = Metric("", judged=True, tolerance=WORK_TOLERANCE, counted=True)
_RELATIVE = Metric("", "ns", judged=True, tolerance=0.2, relative=True)
_RETAINED = Metric("", "bytes", judged=True, tolerance=0.8)
"""A leak that both sides had differed by up to 64% between unchanged runs of AMD's runtime."""

DECLARED = {
    metric.name: metric
    for metric in (
        *(_TIME._replace(name=name) for name in (*TYPICAL_TIMES, "cpu_time", "p99")),
        # At full speed
        _RELATIVE._replace(name="mean"),
        _RELATIVE._replace(name="other_thread_cpu", tolerance=0.5, offset=0.5),
        _RELATIVE._replace(name="stall_time", judged=False),
        Metric("stall_period", tolerance=0.25),
        _RETAINED._replace(name="retained_bytes", offset=20),
        _RETAINED._replace(name="retained_device_bytes", offset=80),
        _RETAINED._replace(name="retained_handles", unit="", offset=0.00625),
        _RETAINED._replace(name="held_device_bytes", tolerance=0.5),
        # Counted
        _COUNT._replace(
            name="instructions",
            nanoseconds=1,
            depends_on=(*_LIBC, *_PROCESSOR),
            fallback="runtime_instructions",
            noun="instruction",
        ),
        _COUNT._replace(name="runtime_instructions", judged=False, nanoseconds=1, noun="runtime instruction"),
        _COUNT._replace(name="allocator_instructions", judged=False),
        _COUNT._replace(name="syscalls", offset=1, nanoseconds=20_000, since=(0, 3), noun="system call"),
        _COUNT._replace(
            name="atomics",
            offset=10,
            nanoseconds=100,
            depends_on=("libc_version",),
            since=(0, 3),
            noun="locked instruction",
        ),
        _COUNT._replace(name="allocations", offset=1, nanoseconds=200, noun="allocation"),
        _COUNT._replace(name="packets", offset=1, nanoseconds=20_000, noun="packet"),
        _COUNT._replace(name="thread_waits", offset=1),
    )
}

MEAN, TAIL, BANDWIDTH = DECLARED["mean"], DECLARED["p99"], Metric.named("bytes_per_second")
INSTRUCTIONS, RUNTIME_INSTRUCTIONS = DECLARED["instructions"], DECLARED["runtime_instructions"]
ALLOCATIONS, ALLOCATOR_INSTRUCTIONS = DECLARED["allocations"], DECLARED["allocator_instructions"]
ON_OTHER_THREADS = (DECLARED["other_thread_cpu"], DECLARED["thread_waits"])


def logarithm(value: float) -> float:
    """A negative value has the mirror image of its size's, so that the order of any two values holds."""
    if ZERO < value < LARGEST:
        return math.log(value)
    log = math.log(min(max(abs(value), ZERO), LARGEST))
    return log if value >= 0 else 2 * _LOG_ZERO - log


def as_change(cost: float) -> float:
    """A difference of costs as a fraction: 0.31 is 31% worse. One that only a zero explains is infinite."""
    return math.expm1(cost) if cost < -_LOG_ZERO * 2 / 3 else math.inf
