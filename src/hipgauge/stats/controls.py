"""What is believed of how a value follows the controls, before any runs have shown it."""

from collections.abc import Sequence
from math import hypot
from typing import NamedTuple

from hipgauge.stats import constants as k
from hipgauge.stats.estimate import Estimate


class SlopePrior(NamedTuple):
    """Independent normal slopes: about `slope` on what shows the host's speed, and about 0 on the rest."""

    slope: float
    spread: float

    def slopes(self, host: Sequence[bool]) -> list[float]:
        return [self.slope * one for one in host]

    def effect(self, moves: Sequence[float]) -> Estimate:
        """Of these moves in the host's speed."""
        return Estimate(self.slope * sum(moves), self.spread * hypot(*moves))


ON_EACH_CONTROL = SlopePrior(k.HOST_SLOPE, k.SLOPE_SPREAD)
"""Where runs will correct it. It must leave room to learn that a value follows any one control in full."""

ON_THEIR_MEAN = SlopePrior(k.BLIND_SLOPE, k.BLIND_SLOPE_ERROR)
"""Where nothing will, as between two runs, so that its spread goes whole into every interval.

Room for each control would there double the intervals between machines, and buy nothing: such a comparison
already calls no change that any one control could explain.
"""
