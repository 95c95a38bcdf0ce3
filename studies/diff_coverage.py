"""Seeded simulations: whether paired intervals cover the truth, however `ab` shares out its time."""

import math
from collections.abc import Callable
from functools import partial
from statistics import fmean, median

import numpy as np
from numpy.typing import NDArray

from hipgauge.judge.options import FALSE_DISCOVERIES, ON_ONE_MACHINE
from hipgauge.stats.discoveries import discoveries
from hipgauge.stats.estimate import Estimate
from hipgauge.stats.stopping import Doubt, Pairs, doubt, paired_change, precise_enough

SUITES, BENCHMARKS, BUDGET, SPREAD = 150, 40, 70, 0.05
TOLERANCE = math.log1p(ON_ONE_MACHINE)
Shape = tuple[int, ...]
Suite = list[Pairs]

rng = np.random.default_rng(0)


def of_any_size(shape: Shape) -> NDArray[np.float64]:
    """Each benchmark has its own spread, from 0.3% to 10%, as on a GPU."""
    return rng.standard_t(5, shape) * np.exp(rng.uniform(math.log(0.003), math.log(0.1), (shape[0], 1)))


NOISES: dict[str, Callable[[Shape], NDArray[np.float64]]] = {
    "normal": lambda shape: rng.normal(0, SPREAD, shape),
    "t(3)": lambda shape: rng.standard_t(3, shape) * SPREAD / math.sqrt(3),
    "two modes": lambda shape: rng.normal(0, SPREAD, shape)
    + math.log(2) * (rng.binomial(1, 0.1, shape) - rng.binomial(1, 0.1, shape)),
    "of any size": of_any_size,
}


def draw_suite(noise: str) -> Suite:
    """Nothing has changed, but for half of the benchmarks it matters which side starts first."""
    new_first = [bool(first) for _ in range(BUDGET // 2) for first in rng.permutation(2)]
    effects = rng.normal(0, 0.03, (BENCHMARKS, 1)) * rng.integers(2, size=(BENCHMARKS, 1))
    differences = NOISES[noise]((BENCHMARKS, BUDGET)) + effects * np.where(new_first, 1, -1)
    return [Pairs(series, new_first) for series in differences.tolist()]


def fixed(count: int, suite: Suite) -> Suite:
    return [pairs.first(count) for pairs in suite]


def stopped(precision: float, suite: Suite) -> Suite:
    def length(pairs: Pairs) -> int:
        return next((n for n in range(1, BUDGET) if precise_enough(pairs.first(n), precision)), BUDGET)

    return [pairs.first(length(pairs)) for pairs in suite]


def focused(turns: int, suite: Suite) -> Suite:
    """Three turns for all, and then these for whatever is most in doubt."""
    lengths = [3] * len(suite)
    for _ in range(turns):
        doubts = [doubt(pairs.first(n), TOLERANCE) for pairs, n in zip(suite, lengths, strict=True)]
        most = max(doubts, default=Doubt.NONE)
        lengths = [n + (level == most) for n, level in zip(lengths, doubts, strict=True)]
    return [pairs.first(n) for pairs, n in zip(suite, lengths, strict=True)]


RULES: dict[str, Callable[[Suite], Suite]] = {
    **{f"{count} pairs": partial(fixed, count) for count in (3, 6, 8)},
    **{f"stop at ±{precision:.1%}": partial(stopped, precision) for precision in (0.04, 0.025, 0.01)},
    **{f"3 for all, {turns} by doubt": partial(focused, turns) for turns in (3, 9, 20)},
}


def any_change(suite: list[Estimate]) -> bool:
    found = discoveries([one.p_value() for one in suite], FALSE_DISCOVERIES)
    return any(real and abs(one.value) > TOLERANCE for one, real in zip(suite, found, strict=True))


def main() -> None:
    print("| Noise | Rule | Mean pairs | Coverage | Median interval | Suites with a false change |")
    print("|---|---|---|---|---|---|")
    for noise in NOISES:
        suites = [draw_suite(noise) for _ in range(SUITES)]
        for name, rule in RULES.items():
            kept = list(map(rule, suites))
            estimates = [list(map(paired_change, suite)) for suite in kept]
            each = [one for suite in estimates for one in suite]
            length = fmean(len(pairs.differences) for suite in kept for pairs in suite)
            covered = fmean(abs(one.value) <= one.margin for one in each)
            print(
                f"| {noise} | {name} | {length:.0f} | {covered:.1%} "
                f"| ±{median(one.margin for one in each):.1%} | {fmean(map(any_change, estimates)):.1%} |"
            )


if __name__ == "__main__":
    main()
