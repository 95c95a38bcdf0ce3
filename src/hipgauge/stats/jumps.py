"""Jumps that are plain to see. The search for steps needs three runs at a level, and these need only one."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from hipgauge.stats import constants as k
from hipgauge.stats.arrays import Floats

_QUARTILE_OF_UNIT_NOISE = 0.45


class Stretches(NamedTuple):
    """Runs, by their place in the series."""

    levels: Sequence[Sequence[int]]
    """The runs of each level, in order."""
    excursions: Sequence[Sequence[int]]
    """One or two runs that left a level, to which the next returned."""

    def last_jump(self, values: Floats) -> float:
        before, after = (float(np.median(values[list(runs)])) for runs in (self.levels[0], *self.levels)[-2:])
        return after - before

    def returns(self, values: Floats, within: float) -> int:
        """How often the series came back to where it had been, as noise does."""
        heights = [float(np.median(values[list(runs)])) for runs in self.levels]
        revisits = sum(any(abs(now - old) <= within for old in heights[:i]) for i, now in enumerate(heights))
        return len(self.excursions) + revisits


def calm_noise(values: Floats) -> float:
    """A standard deviation from the smallest successive differences, which even many jumps do not upset."""
    gaps = np.abs(np.diff(values))
    return float(np.sort(gaps)[(len(gaps) - 1) // 4]) / _QUARTILE_OF_UNIT_NOISE if len(gaps) > 1 else 0.0


def stretches(values: Floats, controls: Floats, noise: float, least: float) -> Stretches:
    """Split a series that has no gaps wherever it jumps by `least` or more, and no control moved with it."""
    bar, costs = max(least, k.JUMP_SIGMAS * noise), values.tolist()

    def is_apart(run: int, level: Sequence[int]) -> bool:
        recent = level[-k.RUNS_BEFORE_A_JUMP :]
        size = costs[run] - median(costs[other] for other in recent)
        if abs(size) <= bar:
            return False
        host = np.sign(size) * (controls[run] - np.median(controls[list(recent)], axis=0))
        return bool(abs(size) - k.STRANGE_SLOPE * host.max(initial=0) > bar)

    levels, excursions, run = [[0]], [], 1
    while run < len(costs):
        if not is_apart(run, levels[-1]):
            levels[-1].append(run)
        elif back := next((r for r in range(run + 1, len(costs))[:2] if not is_apart(r, levels[-1])), 0):
            excursions.append(range(run, back))
            run = back - 1
        else:
            levels.append([run])
        run += 1
    return Stretches(levels, excursions)
