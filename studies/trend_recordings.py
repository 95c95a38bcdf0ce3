"""How `trend` does on recorded nights, and on longer histories simulated in their likeness.

usage: trend_recordings.py FOLDER, which holds night-*/driver-580 and night-*/driver-595
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
from trend_simulation import trend_of

from hipgauge.model import is_control
from hipgauge.read import load_run
from hipgauge.stats.arrays import Floats
from hipgauge.summary.grid import Grid, grid_of, readings_of
from hipgauge.summary.summaries import Summaries
from hipgauge.trend.findings import ChangeStatus, Trend

TRIALS, BEFORE, AFTER = 100, 12, 8
WATCHED = ("stream/create/", "launch/enqueue/")

rng = np.random.default_rng(0)


def any_finding(trend: Trend) -> bool:
    return any(finding.status is not ChangeStatus.MACHINE for finding in (*trend.steps, *trend.drifts))


class Likeness:
    """The recordings' host states, driver effect and correlated noise, with t(5) tails between nights."""

    def __init__(self, grid: Grid) -> None:
        runs = len(grid.costs)
        self.controls = np.array([is_control(key.name) for key in grid.keys])
        self.states = grid.costs[:, self.controls] - grid.costs[:, self.controls].mean(axis=0)
        design = np.column_stack([np.ones(runs), np.arange(runs) >= runs // 2, self.states])
        self.coefficients = np.linalg.lstsq(design, grid.costs)[0]
        self.residuals = (grid.costs - design @ self.coefficients) / np.sqrt(runs - design.shape[1])

    def nights(self, new_driver: Floats) -> Floats:
        count, (recorded, rows) = len(new_driver), self.residuals.shape
        blend = rng.normal(size=(count, recorded)) @ self.states / np.sqrt(recorded)
        states = 0.9 * self.states[rng.integers(0, recorded, count)] + 0.44 * blend
        shared = rng.normal(size=(count, recorded)) @ self.residuals
        own = rng.normal(size=(count, rows)) * np.linalg.norm(self.residuals, axis=0)
        noise = (0.9 * shared + 0.44 * own) * np.sqrt(3 / rng.chisquare(5, (count, 1)))
        return np.asarray(np.column_stack([np.ones(count), new_driver, states]) @ self.coefficients + noise)


def main(folder: Path) -> None:
    runs = [path for driver in ("580", "595") for path in sorted(folder.glob(f"night-*/driver-{driver}"))]
    grid = grid_of([readings_of(Summaries(load_run(path))) for path in runs])
    nights, errors = len(runs) // 2, np.median(grid.errors, axis=0)

    orders = [rng.permutation(nights) + nights * (trial % 2) for trial in range(TRIALS)]
    alarms = sum(any_finding(trend_of(grid.keys, grid.costs[order], errors)) for order in orders)
    print(f"one driver's nights, shuffled: {alarms} of {TRIALS} histories have a finding")

    likeness, new_driver = Likeness(grid), np.repeat([0.0, 1.0], [BEFORE, AFTER])
    unchanged = (trend_of(grid.keys, likeness.nights(0 * new_driver), errors, BEFORE) for _ in range(TRIALS))
    print(f"simulated, a new driver with no effect: {sum(map(any_finding, unchanged))} of {TRIALS}")

    placed: Counter[str] = Counter()
    pinned = 0
    for _ in range(TRIALS):
        steps = trend_of(grid.keys, likeness.nights(new_driver), errors, BEFORE).steps
        placed.update(step.key.name for step in steps if abs(step.first - BEFORE) <= 1)
        pinned += any("/pinned/" in step.key.name for step in steps)
    print(f"simulated, {BEFORE} nights and then {AFTER} under the new driver, of {TRIALS} histories:")
    for name in (key.name for key in grid.keys if key.name.startswith(WATCHED)):
        print(f"  {name} placed within one night: {placed[name]}")
    print(f"  a step in any pinned copy: {pinned}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
