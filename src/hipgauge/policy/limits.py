"""What is too small to matter, and what is waived, for the commands that judge many runs."""

import math
from dataclasses import dataclass, field
from datetime import date

from hipgauge.fingerprint import Context
from hipgauge.policy.rules import Policy, Waiver


@dataclass(frozen=True, slots=True)
class Limits:
    default: float
    flag: float | None = None
    policy: Policy = field(default_factory=Policy)
    today: date = field(default_factory=date.today)

    def tolerance(self, name: str, log_level: float) -> float:
        """As a difference of logarithms."""
        settings = self.policy.settings(name)
        reference = 0.0 if settings.higher_is_better else math.exp(log_level)  # a rate's amount is no time
        return math.log1p(settings.tolerated(reference, flag=self.flag, default=self.default))

    def waiver(self, name: str, context: Context) -> Waiver | None:
        return self.policy.waiver(name, context, self.today)

    @property
    def warnings(self) -> list[str]:
        return [one.expiry_warning for one in self.policy.waivers if one.expires < self.today]
