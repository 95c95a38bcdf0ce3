from dataclasses import replace
from pathlib import Path

from hipgauge.api import AnyPath, Result, as_policy
from hipgauge.errors import InputError
from hipgauge.history import open_history
from hipgauge.policy import Policy
from hipgauge.policy.limits import Limits
from hipgauge.reports.dashboard import dashboard
from hipgauge.reports.trend import report_on
from hipgauge.reports.trend_alerts import as_news, trend_samples
from hipgauge.trend.findings import analyse
from hipgauge.trend.news import news, trends_at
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
    since: int | AnyPath | None = None,
    max_age: float | None = None,
) -> Result:
    """Find the steps and the drift in a history. Only with `check` does the exit code tell of them.

    `plots` makes the HTML a dashboard. `since` is a stored run, by its number or path: what showed by then
    is left out. A device whose latest run is over `max_age` seconds old cannot be vouched for.
    """
    limits = Limits(TOLERANCE, tolerance, as_policy(policy), work_tolerance, filter)
    with open_history(Path(db)) as history:
        if not (found := timelines(history, entries := history.entries(device), limits, last)):
            raise InputError(f"{db}: holds no runs, other than excluded ones")
        trends = [analyse(timeline, limits) for timeline in found]
        number = None if since is None else history.find(str(since))
        earlier = {} if number is None else trends_at(number, history, entries, limits, last)
    named = [key.name for timeline in found for key in timeline.grid.keys]
    limits.require_match([*named, *(name for trend in trends for gap in trend.gaps for name in gap.names)])
    listed = [news(one, earlier.get(one.latest.device)) for one in trends]
    report = report_on(listed, Path(db), limits.warnings, check=check, max_age=max_age)
    report = replace(report, samples=[sample for one in trends for sample in trend_samples(one, limits)])
    if number is not None:
        report = as_news(report, number, trends, listed)
    return Result(dashboard(report, trends) if plots else report)
