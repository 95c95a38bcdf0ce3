"""What a trend tells a job that notifies: what is new, whether it is stale, and Prometheus's samples."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hipgauge import units
from hipgauge.fingerprint import unix_time
from hipgauge.history import Entry
from hipgauge.metric import as_change
from hipgauge.policy.limits import Limits
from hipgauge.render.report import Report, Sample
from hipgauge.reports.samples import labels_of, row_samples, run_samples, timestamp_samples
from hipgauge.summary.summaries import Summaries
from hipgauge.trend.findings import Trend
from hipgauge.verdict import Row, Verdict

_HOUR, _DAY = 3600, 86400


def staleness(latest: Entry, max_age: float) -> str:
    if (age := time.time() - (unix_time(latest.date) or 0)) <= max_age:
        return ""
    said = f"{age / _DAY:.1f} days" if age > 2 * _DAY else f"{age / _HOUR:.1f} hours"
    return f"the latest run of {latest.device} (run {latest.id}) is {said} old, which is past --max-age"


def as_news(report: Report, since: int, trends: Sequence[Trend], listed: Sequence[Trend]) -> Report:
    """`listed` is what the report has of `trends`. It must not read as if nothing else were open."""
    every, new = (
        {one.key.name for trend in some for one in trend.open_slowdowns} for some in (trends, listed)
    )
    older = sorted(every - new)
    headline = f"New since run {since}: {report.headline}" if new else report.headline
    if report.data["verdict"] == "pass":
        headline = f"No new slowdown since run {since}."
    headline += f" Still open from before: {units.listed(older)}." * bool(older)
    return replace(report, headline=headline, data={**report.data, "since": since, "still_open": older})


def trend_samples(trend: Trend, limits: Limits) -> Iterator[Sample]:
    """The latest run's figures, and each benchmark's open slowdowns together."""
    labels, sizes = labels_of(trend.latest.context), defaultdict[str, float](float)
    yield from timestamp_samples(trend.latest.date, labels)
    if trend.latest_run:
        figures = run_samples(Summaries(trend.latest_run), **labels)
        yield from (sample for sample in figures if "benchmark" in sample.labels)
    slower = {one.key.name for one in trend.open_slowdowns}
    for one in trend.open_slowdowns:
        if not one.key.metric.is_work and not limits.is_extra_tail(one.key):
            sizes[one.key.name] += one.size.value
    rows = (
        Row(
            name=name,
            verdict=Verdict.REGRESSED if name in slower else Verdict.OK,
            change=as_change(sizes[name]),
        )
        for name in dict.fromkeys(track.key.name for track in trend.tracks if not track.describes_machine)
    )
    yield from row_samples(rows, **labels)
