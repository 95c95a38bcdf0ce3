"""Why something could not be judged, or needs a remark. These are data: `reports.sentences` words them."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, NamedTuple


class Cause(Enum):
    # A benchmark cannot be compared.
    FAILED = auto()
    FAILED_BEFORE = auto()
    REVISED = auto()
    MISSING = auto()
    SKIPPED = auto()
    METRIC_LOST = auto()
    COUNT_LOST = auto()
    REFERENCE_LACKS = auto()
    NEVER_MEASURED = auto()
    NOT_COUNTED = auto()
    NEW = auto()

    # A change is in doubt.
    SOMETIMES_FAR_SLOWER = auto()
    TOO_ERRATIC = auto()
    UNPROVEN = auto()
    HIDDEN_BY_FAST_HOST = auto()
    NEW_KERNEL = auto()
    LONE_CONTROL = auto()
    ZERO_COUNT = auto()
    COLLAPSED = auto()
    WORK_MAY_HAVE_MOVED = auto()
    COUNTED_BY_OLDER = auto()
    STRICT = auto()

    # Remarks on a change
    MOSTLY_FAR_SLOWER = auto()
    FEW_SLOW_PROCESSES = auto()
    NO_SAVING = auto()
    OFFSET_BY_TIME = auto()
    TOO_SMALL_TO_MATTER = auto()
    CONFIRMED = auto()
    NOT_MEASURED_AGAIN = auto()
    IN_DOUBT_AGAIN = auto()
    CLEARED = auto()

    # The policy
    OVER_BUDGET = auto()
    UNDER_BUDGET = auto()
    NOTHING_TO_BUDGET = auto()
    IDLE_BUDGET = auto()
    IDLE_METRIC = auto()
    IDLE_PATTERN = auto()
    JUDGED_AS_USUAL = auto()
    WAIVED = auto()
    EXPIRED = auto()

    # A run
    INCOMPLETE = auto()
    NOTHING_COMPARED = auto()
    ONLY_WAIVED = auto()
    TOO_NOISY = auto()
    THROTTLED = auto()
    NO_HEALTH_TIME = auto()
    NOT_MEASURED_BY_RUN = auto()
    NOT_IN_REFERENCE = auto()
    OTHER_CONDITIONS = auto()
    OTHER_DISPATCH = auto()
    OLDER_EXECUTABLE = auto()
    UNREADABLE_TREES = auto()
    SECOND_LOOK_FAILED = auto()
    SECOND_LOOK_CLEARED = auto()

    # A history
    TOO_FEW_RUNS = auto()
    RECENT_JUMP = auto()
    STALE = auto()
    IN_THE_FUTURE = auto()
    GPU_STOPPED = auto()
    BEHIND_SIBLINGS = auto()
    FILES_LOST = auto()

    # A GPU of a fleet
    UNREADABLE = auto()
    FILTERED = auto()
    ALONE = auto()
    DUPLICATE = auto()
    OTHER_DEVICE = auto()
    UNPAIRED = auto()
    ABSENT = auto()
    FEWER_GPUS = auto()
    FAR_FASTER = auto()
    NOT_UPGRADED = auto()
    NOTHING_CHANGED = auto()
    OTHER_SOFTWARE = auto()
    FARED_WORSE = auto()
    THROTTLED_ONCE = auto()
    BREAKS_BUDGET = auto()


RED = frozenset(
    {Cause.OVER_BUDGET, Cause.UNDER_BUDGET, Cause.BREAKS_BUDGET}
    | {Cause.THROTTLED, Cause.OTHER_SOFTWARE, Cause.FARED_WORSE}
)
"""These give exit code 1."""

REMARKS = frozenset(
    {Cause.NEVER_MEASURED, Cause.NOT_COUNTED, Cause.NEW}
    | {Cause.MOSTLY_FAR_SLOWER, Cause.FEW_SLOW_PROCESSES}
    | {Cause.NO_SAVING, Cause.OFFSET_BY_TIME, Cause.TOO_SMALL_TO_MATTER}
    | {Cause.CONFIRMED, Cause.NOT_MEASURED_AGAIN, Cause.IN_DOUBT_AGAIN, Cause.CLEARED}
    | {Cause.IDLE_PATTERN, Cause.JUDGED_AS_USUAL, Cause.WAIVED, Cause.EXPIRED}
    | {Cause.NOT_MEASURED_BY_RUN, Cause.NOT_IN_REFERENCE, Cause.OTHER_CONDITIONS, Cause.OTHER_DISPATCH}
    | {Cause.OLDER_EXECUTABLE, Cause.UNREADABLE_TREES, Cause.SECOND_LOOK_FAILED, Cause.SECOND_LOOK_CLEARED}
)
"""These leave the exit code alone. Every other cause gives exit code 3, so a new one is safe by default."""


class Reason(NamedTuple):
    cause: Cause
    facts: Mapping[str, Any] = {}

    @classmethod
    def of(cls, cause: Cause, **facts: object) -> "Reason":
        return cls(cause, facts)

    @property
    def is_red(self) -> bool:
        return self.cause in RED

    @property
    def blocks(self) -> bool:
        """Whether it withholds a pass, short of a regression."""
        return self.cause not in REMARKS and self.cause not in RED
