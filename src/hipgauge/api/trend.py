from collections import defaultdict
from pathlib import Path

from hipgauge.api import AnyPath, Result, as_policy
from hipgauge.errors import InputError
from hipgauge.history import open_history
from hipgauge.policy import Policy
from hipgauge.policy.limits import Limits
from hipgauge.reports.dashboard import dashboard
from hipgauge.reports.trend import report_on
from hipgauge.trend.findings import analyse
from hipgauge.trend.timeline import Timeline

TOLERANCE = 0.03


def trend(
    db: AnyPath,
    policy: Policy | AnyPath | None = None,
    *,
    device: str | None = None,
    last: int | None = None,
    tolerance: float | None = None,
    check: bool = False,
    plots: bool = False,
) -> Result:
    """Find the steps and the drift in a history. Only with `check` does the exit code tell of them.

    `plots` makes the HTML a dashboard.
    """
    limits = Limits(TOLERANCE, tolerance, as_policy(policy))
    trends = [analyse(timeline, limits) for timeline in _timelines(Path(db), device, last)]
    report = report_on(trends, Path(db), limits.warnings, check=check)
    return Result(dashboard(report, trends) if plots else report)


def _timelines(db: Path, device: str | None, last: int | None) -> list[Timeline]:
    by_device = defaultdict(list)
    with open_history(db) as history:
        for entry in history.entries(device):
            if entry.excluded is None:
                by_device[entry.device].append(entry)
        if not by_device:
            raise InputError(f"{db}: holds no runs, other than excluded ones")
        chosen = [entries[-(last or 0) :] for _, entries in sorted(by_device.items())]
        return [Timeline(entries, history.grid(entries)) for entries in chosen]
