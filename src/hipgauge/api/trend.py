from pathlib import Path

from hipgauge.api import AnyPath, Result, as_policy
from hipgauge.errors import InputError
from hipgauge.history import open_history
from hipgauge.policy import Policy
from hipgauge.policy.limits import Limits
from hipgauge.reports.dashboard import dashboard
from hipgauge.reports.trend import report_on
from hipgauge.trend.findings import analyse
from hipgauge.trend.reading import timelines

TOLERANCE = 0.03


def trend(
    db: AnyPath,
    policy: Policy | AnyPath | None = None,
    *,
    device: str | None = None,
    last: int | None = None,
    tolerance: float | None = None,
    work_tolerance: float | None = None,
    filter: str = "",
    check: bool = False,
    plots: bool = False,
) -> Result:
    """Find the steps and the drift in a history. Only with `check` does the exit code tell of them.

    `plots` makes the HTML a dashboard.
    """
    limits = Limits(TOLERANCE, tolerance, as_policy(policy), work_tolerance, filter)
    with open_history(Path(db)) as history:
        if not (found := timelines(history, history.entries(device), limits, last)):
            raise InputError(f"{db}: holds no runs, other than excluded ones")
        trends = [analyse(timeline, limits) for timeline in found]
    named = [key.name for timeline in found for key in timeline.grid.keys]
    limits.require_match([*named, *(name for trend in trends for gap in trend.gaps for name in gap.names)])
    report = report_on(trends, Path(db), limits.warnings, check=check)
    return Result(dashboard(report, trends) if plots else report)
