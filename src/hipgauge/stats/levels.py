"""From repetitions to one level per run, with its standard error. Levels are logarithms."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_LONE_PROCESS_REACH = math.log(1.5)
_STEEPEST_HOST_SLOPE = 2.0


def fastest(logs: Sequence[float]) -> float:
    """The mean of the fastest two thirds.

    Interference only adds time, so the slowest are left out. A host can flip between two speeds, and a mean
    follows the mix smoothly, where a minimum or a median would jump.
    """
    return fmean(sorted(logs)[: round(2 * len(logs) / 3)])


def scatter(logs: Sequence[float]) -> float:
    """How erratic repetitions are: the distance from the fastest to the upper quartile."""
    return sorted(logs)[3 * (len(logs) - 1) // 4] - min(logs)


def tame(processes: Floats) -> Floats:
    """Pull a lone wild process in. Two that agree stay as they are: they may be a second mode.

    `processes` has a row per series and a column per process, with NaN for a gap.
    """
    counts = np.isfinite(processes).sum(axis=1, keepdims=True)
    if processes.shape[1] < 4:
        return processes
    ordered = np.sort(processes, axis=1)
    low, high = ordered[:, 1:2], np.take_along_axis(ordered, np.maximum(counts - 2, 0), axis=1)
    tamed = np.clip(processes, low - _LONE_PROCESS_REACH, high + _LONE_PROCESS_REACH)
    return np.where(counts >= 4, tamed, processes)


def level_and_error(processes: Floats, host: Floats) -> tuple[Floats, Floats]:
    """Each series' mean over processes, and its standard error (NaN from a single process).

    `host` is the machine's state in each process. The error leaves out what follows that state, since
    the controls move with it and the adjustment takes it away.
    """
    seen = np.isfinite(processes)
    counts = seen.sum(axis=1)
    level = np.nansum(processes, axis=1) / counts
    spread = np.where(seen, processes - level[:, None], 0.0)
    state = np.where(seen, host - (seen @ host / counts)[:, None], 0.0)
    moved = (state**2).sum(axis=1)
    fitted = (counts >= 4) & (moved > 1e-12)
    slope = np.clip((state * spread).sum(axis=1) / np.where(fitted, moved, np.inf), 0, _STEEPEST_HOST_SLOPE)
    squares = ((spread - slope[:, None] * state) ** 2).sum(axis=1)
    dof = np.where(counts > 1, counts - 1 - fitted, np.nan)
    return level, np.sqrt(squares / dof / counts)
