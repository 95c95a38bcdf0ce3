from dataclasses import replace
from pathlib import Path

from hipgauge.api import AnyPath, Response, as_policy
from hipgauge.errors import InputError
from hipgauge.history import open_history
from hipgauge.judge.options import Options
from hipgauge.policy import Policy
from hipgauge.reports.dashboard import dashboard
from hipgauge.reports.trend import report_on
from hipgauge.reports.trend_alerts import as_news, trend_samples
from hipgauge.reports.trend_findings import HistoryCommands
from hipgauge.trend.findings import analyse
from hipgauge.trend.news import news, trends_at
from hipgauge.trend.reading import timelines
from hipgauge.trend.results import standing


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
) -> Response:
    """Find the steps and the drift in a history. Only with `check` does the exit code tell of them.

    `plots` makes the HTML a dashboard. `since` is a stored run, by its number or path: what showed by then
    is left out. A device whose latest run is over `max_age` seconds old gets no verdict.
    """
    options = Options(as_policy(policy), tolerance, work_tolerance, filter=filter)
    with open_history(Path(db)) as history:
        if not (found := timelines(history, entries := history.entries(device), options, last)):
            raise InputError(f"{db}: holds no runs, other than excluded ones")
        trends = [analyse(timeline, options) for timeline in found]
        number = None if since is None else history.find(str(since))
        earlier = {} if number is None else trends_at(number, history, entries, options, last)
    standings = [standing(one, options, max_age) for one in trends]
    options.require_match(result.name for one in standings for result in one.results)
    listed = [news(one, earlier.get(one.timeline.name)) for one in trends]
    policy_file = None if isinstance(policy, Policy) else policy
    limits = {"--policy": policy_file, "--tolerance": tolerance, "--work-tolerance": work_tolerance}
    commands = HistoryCommands(Path(db), [f"{flag}={one}" for flag, one in limits.items() if one is not None])
    report = report_on(
        [standing(one, options, max_age) for one in listed] if earlier else standings, commands, check=check
    )
    report = replace(report, samples=[sample for one in standings for sample in trend_samples(one)])
    if number is not None:
        report = as_news(report, number, trends, listed)
    return Response(replace(report, dashboard=dashboard(standings, commands)) if plots else report)
