"""The gate's false alarms and detection on seeded simulations of 300 benchmarks."""

import math
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
from gate_splits import outcomes_of, print_header, print_row

from hipgauge.judge.options import Options
from hipgauge.model import Measurement, Process, Run
from hipgauge.policy import Policy
from hipgauge.stats.arrays import Floats

BASELINES, JUDGED, PROCESSES, GROUP, CONTROLS = 20, 10, 6, 10, 4

_serial = count()


@dataclass(frozen=True)
class Fleet:
    """Machines of one kind. Each figure is the standard deviation of a logarithm."""

    noise: float = 0.03
    """Between runs, and again between processes."""
    tail_dof: float = 1e6
    unevenness: float = 0.0
    """Of the noise, from benchmark to benchmark."""
    group_noise: float = 0.0
    host_noise: float = 0.0
    rows: int = 300

    def runs(self, number: int, seed: int) -> list[Run]:
        rng = np.random.default_rng(seed)
        names = [f"family{i // 50}/op{i // GROUP}/size:{i % GROUP}" for i in range(self.rows)]
        names += [f"control/host{i}" for i in range(CONTROLS)]
        scale = self.noise * rng.lognormal(0, self.unevenness, len(names))
        elasticity = np.append(rng.uniform(0, 1.4, self.rows), np.ones(CONTROLS))
        runs = []
        for _ in range(number):
            level = elasticity * rng.normal(0, self.host_noise) + scale * self._draw(rng, len(names))
            level[: self.rows] += np.repeat(self.group_noise * self._draw(rng, self.rows // GROUP), GROUP)
            times = 1000 * np.exp(level + scale * self._draw(rng, PROCESSES, len(names)))
            runs.append(_run(names, times.tolist()))
        return runs

    def _draw(self, rng: np.random.Generator, *shape: int) -> Floats:
        return rng.standard_t(self.tail_dof, shape) * math.sqrt(1 - 2 / self.tail_dof)


def _run(names: list[str], times: list[list[float]]) -> Run:
    path = Path(f"run-{next(_serial)}")
    measured = (
        {n: Measurement(metrics={"p50": (t,)}) for n, t in zip(names, row, strict=True)} for row in times
    )
    return Run(path, tuple(Process(path, {}, measurements) for measurements in measured))


STUDIES = (
    ("normal, 3%", Fleet(), 10, 0.05),
    ("normal, 3%", Fleet(), 5, 0.05),
    ("normal, 3%", Fleet(), 10, 0.01),
    ("t(5), 3%", Fleet(tail_dof=5), 10, 0.05),
    ("t(5), 3%", Fleet(tail_dof=5), 5, 0.05),
    ("t(5), 3%", Fleet(tail_dof=5), 10, 0.01),
    ("normal, uneven", Fleet(noise=0.02, unevenness=0.6), 5, 0.05),
    ("normal, by group and host", Fleet(noise=0.01, group_noise=0.025, host_noise=0.12), 5, 0.05),
    ("normal, 0.5%", Fleet(noise=0.005), 10, 0.05),
    ("normal, 0.5%", Fleet(noise=0.005), 5, 0.05),
)


def main() -> None:
    print_header("Noise", "Runs", "Rate set")
    for label, fleet, learned, rate in STUDIES:
        options, outcomes = Options(Policy(false_alarm_rate=rate)), []
        for seed in range(BASELINES):
            runs = fleet.runs(learned + JUDGED, seed)
            outcomes += outcomes_of(runs[:learned], runs[learned:], options)
        print_row(outcomes, label, learned, f"{rate:.0%}")


if __name__ == "__main__":
    main()
