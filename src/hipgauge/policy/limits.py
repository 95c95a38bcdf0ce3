"""What is too small to matter, and what is waived, for the commands that judge many runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from hipgauge.figures.summary import TAIL, Key
from hipgauge.fingerprint import Context
from hipgauge.policy.rules import Policy, Waiver
from hipgauge.stats.arrays import Floats


@dataclass(frozen=True, slots=True)
class Limits:
    default: float
    flag: float | None = None
    policy: Policy = field(default_factory=Policy)
    today: date = field(default_factory=date.today)

    def tolerances(self, keys: Sequence[Key], costs: Floats) -> Floats:
        """As differences of costs. `costs` has a column for each key."""
        return np.array(list(map(self._tolerance, keys, np.nanmedian(costs, axis=0))))

    def _tolerance(self, key: Key, cost: float) -> float:
        settings = self.policy.settings(key.name)
        usual = key.metric.value(cost) if key.metric.unit == (settings.chosen_metric or TAIL).unit else 0.0
        return math.log1p(settings.tolerated(usual, flag=self.flag, default=self.default))

    def waiver(self, name: str, context: Context) -> Waiver | None:
        return self.policy.waiver(name, context, self.today)

    @property
    def warnings(self) -> list[str]:
        return [one.expiry_warning for one in self.policy.waivers if one.expires < self.today]
