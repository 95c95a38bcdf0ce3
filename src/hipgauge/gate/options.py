"""What a user can choose about the gate."""

from dataclasses import dataclass, field
from datetime import date

from hipgauge.policy import Policy


@dataclass(frozen=True, slots=True)
class Options:
    policy: Policy = field(default_factory=Policy)
    tolerance: float | None = None
    controls: bool = True
    strict: bool = False
    today: date | None = None
    """The day on which waivers are tested for expiry. None is the real one."""
    work_tolerance: float | None = None
