"""When the controls may not be believed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hipgauge import fingerprint, remarks
from hipgauge.fingerprint import Context
from hipgauge.model import is_host_control
from hipgauge.stats.constants import CLEARLY_BEYOND, EXCUSABLE_SHARE, LONE_CONTROL_SHARE, STILL_CONTROL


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
    host = list(filter(is_host_control, moves))
    # A new kernel can slow the host controls along with everything else, and so adjust its harm away.
    if host and all(fingerprint.kernel_differs(context, new) for context in old):
        return Distrust(host, remarks.NEW_KERNEL)
    if len(host) < 2:
        return None
    furthest, *others = sorted(host, key=lambda name: -moves[name])
    if moves[furthest] < CLEARLY_BEYOND or moves[others[0]] > LONE_CONTROL_SHARE * moves[furthest]:
        return None
    # Between two machines, a few rows do follow one control, as copies follow the host's memory. A baseline
    # of several has learned which.
    two_machines = len(old) == 1 and "gpu_uuid" in fingerprint.differences(old[0], new, placement=True)
    other_host = two_machines or any(abs(moves[name]) > STILL_CONTROL for name in others)
    return Distrust([furthest], remarks.LONE_CONTROL.format(control=furthest), EXCUSABLE_SHARE * other_host)
