"""A GPU that stays far behind the others of its node. It never steps, so only they can show it."""

import math
from collections.abc import Mapping, Sequence

from hipgauge.model import is_host_control

_FAR_BEHIND = math.log(1.4)
"""GPUs on different sockets differ, so this is wide, and is taken from the slower siblings."""

Times = Mapping[str, Sequence[float]]
"""One GPU's times by benchmark, as costs, over some runs. NaN stands where a run has none."""


def slower_than_siblings(own: Times, siblings: Sequence[Times]) -> dict[str, float]:
    """By what ratio, for each benchmark on which even its best of two or more runs is far behind."""
    found = {}
    for name in (name for name in own if not is_host_control(name)):
        ours, theirs = _known(own, name), [known for other in siblings if (known := _known(other, name))]
        if len(ours) > 1 and theirs:
            levels = sorted(known[len(known) // 2] for known in theirs)
            if (gap := ours[0] - levels[3 * (len(levels) - 1) // 4]) > _FAR_BEHIND:
                found[name] = math.exp(gap)
    return found


def _known(times: Times, name: str) -> list[float]:
    return sorted(filter(math.isfinite, times.get(name, ())))
