"""What a trend tells a job that notifies: what is new, and Prometheus's samples."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hipgauge import units
from hipgauge.render.report import Report, Sample
from hipgauge.reports.samples import labels_of, result_samples, run_samples, timestamp_samples
from hipgauge.summary.summaries import Summaries
from hipgauge.trend.findings import Trend
from hipgauge.trend.results import Standing


def as_news(report: Report, since: int, trends: Sequence[Trend], listed: Sequence[Trend]) -> Report:
    """`listed` is what the report has of `trends`. It must not read as if nothing else were open."""
    every, new = (
        {one.key.name for trend in some for one in trend.open_slowdowns} for some in (trends, listed)
    )
    older = sorted(every - new)
    headline = f"New since run {since}: {report.headline}" if new else report.headline
    if report.data["verdict"] == "pass":
        headline = f"No new slowdown since run {since}."
    headline += f" Still open from before: {units.listed(older)}." if older else ""
    return replace(report, headline=headline, data={**report.data, "since": since, "still_open": older})


def trend_samples(found: Standing) -> Iterator[Sample]:
    """The latest run's measurements, and where each benchmark stands."""
    latest, run = found.trend.latest, found.trend.latest_run
    labels = labels_of(latest.context)
    yield from timestamp_samples(latest.date, labels)
    if run:
        yield from (
            sample for sample in run_samples(Summaries(run), **labels) if "benchmark" in sample.labels
        )
    yield from result_samples(found.results, **labels)
