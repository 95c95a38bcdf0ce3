"""The rules about controls: benchmarks of the machine alone, which tell a slow machine from slow code.

studies/control_rules.py measures what each rule buys.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hipgauge import fingerprint
from hipgauge.fingerprint import Context
from hipgauge.model import is_control, is_host_control
from hipgauge.reasons import Cause, Reason
from hipgauge.stats import constants as k
from hipgauge.verdict import Change

Changes = Mapping[str, Change]
"""Of one metric, by benchmark."""


class Distrust(NamedTuple):
    """Controls that must not be all that clears a slowdown."""

    controls: Sequence[str]
    cause: Cause
    excusable: float = 0.0
    """The share of the benchmarks that they may clear all the same."""


def describes_machine(name: str, old: Sequence[Context], new: Context) -> bool:
    """Any other benchmark is judged. New GPU software can move a GPU control, which then is one too."""
    if is_host_control(name) or not is_control(name):
        return is_host_control(name)
    return not all(fingerprint.gpu_software_differs(context, new) for context in old)


def adjusts(name: str, differences: Collection[str]) -> bool:
    """A runtime variable can move a GPU control, which would then excuse what it did to the rest."""
    return is_host_control(name) or not any(field.startswith("env.") for field in differences)


def distrust(moves: Mapping[str, float], old: Sequence[Context], new: Context) -> Distrust | None:
    """`moves` says how far each adjusting control moved, as a cost."""
    host = list(filter(is_host_control, moves))
    return _new_kernel(host, old, new) or _lone_control({name: moves[name] for name in host}, old, new)


def _new_kernel(host: Sequence[str], old: Sequence[Context], new: Context) -> Distrust | None:
    """A new kernel can slow the host controls along with everything else, and so adjust its harm away."""
    is_new = host and all(fingerprint.kernel_differs(context, new) for context in old)
    return Distrust(host, Cause.NEW_KERNEL) if is_new else None


def _lone_control(moves: Mapping[str, float], old: Sequence[Context], new: Context) -> Distrust | None:
    """One control that slowed alone says little about the machine's speed."""
    if len(moves) < 2:
        return None
    furthest, *others = sorted(moves, key=lambda name: -moves[name])
    if moves[furthest] < k.CLEARLY_BEYOND or moves[others[0]] > k.LONE_CONTROL_SHARE * moves[furthest]:
        return None
    # Between two machines, a few benchmarks do follow one control, as copies follow the host's memory. A
    # baseline of several has learned which.
    two_machines = len(old) == 1 and "gpu_uuid" in fingerprint.differences(old[0], new, placement=True)
    other_host = two_machines or any(abs(moves[name]) > k.STILL_CONTROL for name in others)
    return Distrust([furthest], Cause.LONE_CONTROL, k.EXCUSABLE_SHARE if other_host else 0.0)


def despite(doubt: Distrust, changes: Changes, slower: Collection[str]) -> Changes:
    """`slower` names the benchmarks that regressed unless the distrusted controls are believed."""
    cleared = {name for name in slower if not is_slower(changes[name])}
    if len(cleared) <= doubt.excusable * len(changes):
        return changes
    reason = Reason.of(doubt.cause, controls=doubt.controls)
    return {name: replace(one, reason=reason) if name in cleared else one for name, one in changes.items()}


def is_slower(change: Change) -> bool:
    return change.significant and change.size > change.tolerance


def held_to_raw(change: Change) -> Change:
    """No control alone can make a change: the measurement itself must have moved too.

    A slowdown that only the adjustment shows is not red, but a fast host must not hide it either.
    """
    raw = change.size if change.raw is None else change.raw
    if not change.significant or (raw * change.size > 0 and abs(raw) > change.tolerance):
        return change
    reason = Reason(Cause.HIDDEN_BY_FAST_HOST) if change.size > 0 and change.main else None
    return replace(change, significant=False, reason=reason)
