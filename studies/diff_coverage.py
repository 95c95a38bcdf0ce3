"""Seeded simulations: whether paired intervals cover the truth, with and without early stopping."""

import math
from collections.abc import Callable
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from hipgauge.judge.options import FALSE_DISCOVERIES, ON_ONE_MACHINE
from hipgauge.stats.constants import FEWEST_PAIRS
from hipgauge.stats.discoveries import discoveries
from hipgauge.stats.estimate import Estimate
from hipgauge.stats.stopping import paired_change, precise_enough

SUITES, ROWS, BUDGET, SPREAD = 150, 40, 70, 0.05
Shape = tuple[int, ...]

rng = np.random.default_rng(0)
NOISES: dict[str, Callable[[Shape], NDArray[np.float64]]] = {
    "normal": lambda shape: rng.normal(0, SPREAD, shape),
    "t(3)": lambda shape: rng.standard_t(3, shape) * SPREAD / math.sqrt(3),
    "two modes": lambda shape: rng.normal(0, SPREAD, shape)
    + math.log(2) * (rng.binomial(1, 0.1, shape) - rng.binomial(1, 0.1, shape)),
}


def stopped(series: list[float], precision: float) -> list[float]:
    ends = (n for n in range(FEWEST_PAIRS, BUDGET, 2) if precise_enough(series[:n], precision))
    return series[: next(ends, BUDGET)]


def any_change(suite: list[Estimate]) -> bool:
    found = discoveries([row.p_value() for row in suite], FALSE_DISCOVERIES)
    return any(
        real and abs(math.expm1(row.value)) > ON_ONE_MACHINE for row, real in zip(suite, found, strict=True)
    )


def main() -> None:
    print("| Noise | Rule | Mean pairs | Coverage | Median interval | Suites with a false change |")
    print("|---|---|---|---|---|---|")
    for noise, draw in NOISES.items():
        suites: list[list[list[float]]] = draw((SUITES, ROWS, BUDGET)).tolist()
        rules = {"6 pairs": [[row[:6] for row in suite] for suite in suites]}
        for precision in (0.04, 0.025, 0.01):
            rules[f"stop at ±{precision:.1%}"] = [
                [stopped(row, precision) for row in suite] for suite in suites
            ]
        for rule, kept in rules.items():
            estimates = [[paired_change(row) for row in suite] for suite in kept]
            rows = [row for suite in estimates for row in suite]
            margin, alarms = np.median([row.margin for row in rows]), fmean(map(any_change, estimates))
            print(
                f"| {noise} | {rule} | {fmean(len(row) for suite in kept for row in suite):.0f} "
                f"| {fmean(abs(row.value) <= row.margin for row in rows):.1%} "
                f"| ±{margin:.1%} | {alarms:.1%} |"
            )


if __name__ == "__main__":
    main()
