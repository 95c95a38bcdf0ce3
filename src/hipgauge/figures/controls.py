"""When the controls may not be believed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from hipgauge import fingerprint
from hipgauge.fingerprint import Context
from hipgauge.model import is_host_control
from hipgauge.stats.constants import CLEARLY_BEYOND, LONE_CONTROL_SHARE, STILL_CONTROL

_NEW_KERNEL = "are slower unless adjusted by controls that the new kernel or kernel driver may have moved"


def doubted_controls(controls: Collection[str], old: Sequence[Context], new: Context) -> list[str]:
    """A new kernel can slow the host controls along with everything else, and so adjust its harm away."""
    new_kernel = all(fingerprint.kernel_differs(context, new) for context in old)
    return [name for name in controls if new_kernel and is_host_control(name)]


@dataclass(frozen=True, slots=True)
class Distrust:
    """Controls that must not be all that clears a slowdown."""

    controls: Sequence[str]
    cause: str
    """It reads on from "3 benchmarks"."""
    excusable: float = 0.0
    """The share of the rows that they may clear all the same."""


def distrust(moves: Mapping[str, float], old: Sequence[Context], new: Context) -> Distrust | None:
    """`moves` says how far each adjusting control moved, as a cost."""
    if doubted := doubted_controls(moves, old, new):
        return Distrust(doubted, _NEW_KERNEL)
    furthest, *others = sorted(filter(is_host_control, moves), key=lambda name: -moves[name]) or [""]
    if (
        not others
        or moves[furthest] < CLEARLY_BEYOND
        or moves[others[0]] > LONE_CONTROL_SHARE * moves[furthest]
    ):
        return None
    # Between two machines, a few rows do follow one control, as copies follow the host's memory. A baseline
    # of several has learned which.
    two_machines = len(old) == 1 and "gpu_uuid" in fingerprint.differences(old[0], new, placement=True)
    other_host = two_machines or any(abs(moves[name]) > STILL_CONTROL for name in others)
    cause = f"are slower unless excused by {furthest}, which slowed down alone"
    return Distrust([furthest], cause, 0.5 if other_host else 0.0)
