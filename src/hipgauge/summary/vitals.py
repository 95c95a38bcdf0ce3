"""The health suite: the few benchmarks that tell a sick node, and what each one speaks for."""

from typing import NamedTuple

from hipgauge.model import Run

SUITE = "health"
PROCESSES = 3
"""The fewest among which one that was disturbed is outvoted."""


class Part(NamedTuple):
    name: str
    tolerance: float
    """How much slower than the median machine a sound one may be. Hosts differ more than GPUs."""


_LINK, _GPU, _HOST = Part("link", 0.2), Part("GPU", 0.2), Part("host", 0.5)

VITALS = {
    "memcpy/h2d/pinned/async/on_device/bytes:67108864": _LINK,
    "memcpy/d2h/pinned/async/on_device/bytes:67108864": _LINK,
    "memcpy/d2d/device/async/on_device/bytes:67108864": _GPU,  # the memory clock
    "launch/device_gap": _GPU,  # the core clock
    "launch/enqueue/args:0": _HOST,
    "launch/round_trip": _HOST,
    "control/cpu_chain": _HOST,
    "control/cpu_mixed": _HOST,
    "control/syscall": _HOST,
    "control/host_memcpy": Part("host", 1.0),
}


def is_health_run(run: Run) -> bool:
    return run.plan is not None and run.plan.suite == SUITE
