"""Seeded histories with known truth: how often `trend` is right. Nothing here was measured.

usage: trend_simulation.py [HISTORIES]
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hipgauge.history import Entry
from hipgauge.judge.options import Options
from hipgauge.metric import Metric
from hipgauge.stats.arrays import Floats
from hipgauge.summary.grid import Grid, Key
from hipgauge.trend.findings import ChangeStatus, Trend, analyse
from hipgauge.trend.timeline import Timeline

CONTROLS, GROUP = 4, 4
HOST_NOISE, ROW_NOISE = 0.10, 0.03


def trend_of(keys: Sequence[Key], logs: Floats, errors: Floats, new_driver_at: int | None = None) -> Trend:
    def entry(run: int) -> Entry:
        driver = "new" if new_driver_at is not None and run >= new_driver_at else "old"
        return Entry(run, str(run), "simulated", "", {"driver_version": driver}, {}, True, None, None, ())

    grid = Grid(keys, logs, np.broadcast_to(errors, logs.shape), np.ones_like(logs))
    return analyse(Timeline([entry(run) for run in range(len(logs))], grid), Options())


@dataclass(frozen=True)
class Scenario:
    title: str
    runs: int
    shape: Callable[[Floats], ArrayLike] = np.zeros_like
    """What is added to the logarithms of the first group, by run."""
    steps: tuple[int, ...] = ()
    drift: bool = False
    rows: int = 36
    new_driver_at: int | None = None
    tail_dof: float = 1e6
    memory: float = 0.0

    def simulate(self, rng: np.random.Generator) -> Trend:
        host = rng.normal(0, HOST_NOISE, (self.runs, 1))
        noise = rng.standard_t(self.tail_dof, (self.runs, self.rows)) * np.sqrt(1 - 2 / self.tail_dof)
        for run in range(1, self.runs):
            noise[run] = self.memory * noise[run - 1] + np.sqrt(1 - self.memory**2) * noise[run]
        rows = host * rng.uniform(0.3, 1.3, self.rows) + ROW_NOISE * noise
        rows[:, :GROUP] += np.reshape(self.shape(np.arange(float(self.runs))), (-1, 1))
        controls = host + rng.normal(0, 0.02, (self.runs, CONTROLS))
        names = [f"family/op{row // GROUP}/size:{row % GROUP}" for row in range(self.rows)]
        keys = [
            Key(name, Metric.named("p50")) for name in (*names, *(f"control/{n}" for n in range(CONTROLS)))
        ]
        return trend_of(keys, 8 + np.hstack([rows, controls]), np.array(ROW_NOISE / 2), self.new_driver_at)

    def score(self, trend: Trend) -> tuple[float, bool]:
        """The share of the true changes that were found, and whether anything else was."""
        steps, drifts = (
            [f for f in all_ if f.status is not ChangeStatus.MACHINE] for all_ in (trend.steps, trend.drifts)
        )
        right = [f for f in steps if "/op0/" in f.key.name and any(abs(f.first - s) <= 1 for s in self.steps)]
        right += [f for f in drifts if "/op0/" in f.key.name and self.drift]
        true = GROUP * (len(self.steps) + self.drift)
        return len(right) / true if true else np.nan, len(right) < len(steps) + len(drifts)


SCENARIOS = (
    Scenario("No change", 20),
    Scenario("No change, 300 benchmarks", 20, rows=300),
    Scenario("No change", 200),
    Scenario("No change, t(5) noise", 20, tail_dof=5),
    Scenario("No change, t(5) noise", 200, tail_dof=5),
    Scenario("No change, runs correlated by 0.5", 200, memory=0.5),
    Scenario("One run at +100%", 20, lambda t: 0.7 * (t == 11)),
    Scenario("The last two runs at +100%", 20, lambda t: 0.7 * (t >= 18)),
    Scenario("+10% with a new driver", 20, lambda t: 0.095 * (t >= 12), (12,), new_driver_at=12),
    Scenario("+10%, no known cause", 20, lambda t: 0.095 * (t >= 12), (12,)),
    Scenario("+20% in the last three runs", 30, lambda t: 0.18 * (t >= 27), (27,)),
    Scenario("+20% for five runs", 200, lambda t: 0.18 * ((t >= 90) & (t < 95)), (90, 95)),
    Scenario("+15% twice", 60, lambda t: 0.14 * (t >= 20) + 0.14 * (t >= 40), (20, 40)),
    Scenario("Drift of +15%", 60, lambda t: 0.14 * t / 60, drift=True),
    Scenario("Drift of +15%, and +20%", 60, lambda t: 0.14 * t / 60 + 0.18 * (t >= 40), (40,), drift=True),
)


def main(histories: int) -> None:
    print("| Truth | Runs | True changes found | Histories with a false one |\n|---|---|---|---|")
    for seed, scenario in enumerate(SCENARIOS):
        rng = np.random.default_rng(seed)
        found, false = np.array([scenario.score(scenario.simulate(rng)) for _ in range(histories)]).T
        share = "" if np.isnan(found[0]) else f"{found.mean():.0%}"
        print(
            f"| {scenario.title} | {scenario.runs} | {share} | {false.sum():.0f} of {histories} |", flush=True
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
