"""A jump at the very end of a series. The search for steps needs three runs, and so cannot see it."""

import numpy as np

from hipgauge.stats import constants as k
from hipgauge.stats.arrays import Floats


def last_jump(values: Floats, controls: Floats, runs: int, error: float = 0.0) -> float:
    """How far the last one or two `runs` lie from those before. It is 0 unless that is beyond doubt.

    `values` has no gaps, and `controls` a row for each of them. `error` is a run's own standard error.
    """
    if len(values) <= runs:
        return 0.0
    earlier = slice(max(len(values) - runs - k.RUNS_BEFORE_A_JUMP, 0), -runs)
    level = np.median(values[earlier])
    sign = np.sign(values[-1] - level)
    before, after = sign * (values[earlier] - level), sign * (values[-runs:] - level)
    host = sign * (controls[-runs:] - np.median(controls[earlier], axis=0))
    unexplained = (after - k.STRANGE_SLOPE * host.max(axis=1, initial=0)).min()
    spread = max(k.MAD_TO_DEVIATION * np.median(np.abs(before)), error)
    is_new = np.count_nonzero(before > after.min() / 2) < runs  # or else it is a second mode
    return (
        float(sign * after.min())
        if is_new and unexplained > max(k.JUMPS[runs], k.JUMP_SIGMAS * spread)
        else 0.0
    )
