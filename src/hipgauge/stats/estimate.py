"""An estimate with its uncertainty, and the robust average that comparisons are built from.

Plain Python, with SciPy only for Student's t: a comparison of two files is mostly start-up time.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

from hipgauge.stats.constants import AS_GOOD_AS_NORMAL, CONFIDENCE, FEWEST_TO_TRIM, TRIMMED_SHARE


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    error: float = 0.0
    """The standard error. Infinite where nothing is known about it."""
    dof: float = math.inf

    def __add__(self, other: "Estimate") -> "Estimate":
        """The sum of independent estimates, with Welch and Satterthwaite's degrees of freedom."""
        error = math.hypot(self.error, other.error)
        if not 0 < error < math.inf:
            return Estimate(self.value + other.value, error)
        inverse_dof = sum((part.error / error) ** 4 / part.dof for part in (self, other))
        return Estimate(self.value + other.value, error, 1 / inverse_dof if inverse_dof else math.inf)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + Estimate(-other.value, other.error, other.dof)

    @property
    def margin(self) -> float:
        """Half the width of the confidence interval."""
        level = (1 + CONFIDENCE) / 2
        if self.dof > AS_GOOD_AS_NORMAL:
            return self.error * NormalDist().inv_cdf(level)
        from scipy.special import stdtrit

        return self.error * float(stdtrit(self.dof, level))

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - (margin := self.margin), self.value + margin

    def p_value(self, low: float = 0.0, high: float = 0.0) -> float:
        """Two-sided, against a truth that lies anywhere from `low` to `high`."""
        excess = max(low - self.value, self.value - high, 0.0)
        if self.error == 0:
            return 0.0 if excess else 1.0
        if self.dof > AS_GOOD_AS_NORMAL:
            return 2 * NormalDist().cdf(-excess / self.error)
        from scipy.special import stdtr

        return 2 * float(stdtr(self.dof, -excess / self.error))


def typical(values: Sequence[float]) -> Estimate:
    """The trimmed mean of independent values, with Tukey and McLaughlin's standard error."""
    count = len(values)
    if count == 1:
        return Estimate(values[0], math.inf)
    cut = int(count * TRIMMED_SHARE) if count >= FEWEST_TO_TRIM else 0
    kept = sorted(values)[cut : count - cut]
    winsorised = kept + [kept[0], kept[-1]] * cut
    centre = fmean(winsorised)
    squares = sum((value - centre) ** 2 for value in winsorised)
    return Estimate(fmean(kept), math.sqrt(squares / (len(kept) * (len(kept) - 1))), len(kept) - 1)
