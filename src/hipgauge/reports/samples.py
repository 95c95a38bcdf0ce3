"""A run's measurements and their changes, as Prometheus's samples."""

from collections.abc import Iterable, Iterator, Mapping

from hipgauge import fingerprint
from hipgauge.fingerprint import Context
from hipgauge.metric import BANDWIDTH, INSTRUCTIONS
from hipgauge.render.report import Sample
from hipgauge.reports.tables import shown_change
from hipgauge.summary.summaries import Summaries
from hipgauge.verdict import Result, Verdict


def labels_of(context: Context) -> dict[str, str]:
    gpu = fingerprint.gpu_identity(context) or context.get("gpu_index", "")
    return {
        "host": context.get("host_name", ""),
        "suite": context.get("hipgauge_suite", ""),
        "gpu": gpu,
        "device": fingerprint.device_of(context).product,
    }


def timestamp_samples(date: str, labels: Mapping[str, str]) -> Iterator[Sample]:
    if (moment := fingerprint.unix_time(date)) is not None:
        yield Sample("run_timestamp_seconds", "When the run began.", labels, moment)


def run_samples(summaries: Summaries, **labels: str) -> Iterator[Sample]:
    run = summaries.run
    yield from timestamp_samples(run.context.get("date", ""), labels)
    for name in run.names:
        own = labels | {"benchmark": name}
        if summary := summaries.time(name):
            yield Sample("time_seconds", "The time of one operation.", own, summary.value / 1e9)
        if summary := summaries.of(name, BANDWIDTH):
            yield Sample("bandwidth_bytes_per_second", "The rate of a transfer.", own, summary.value)
        if summary := summaries.of(name, INSTRUCTIONS):
            yield Sample("instructions", "The instructions of one operation.", own, summary.value)


def result_samples(results: Iterable[Result], **labels: str) -> Iterator[Sample]:
    for result in (result for result in results if not result.control):
        own = labels | {"benchmark": result.name}
        yield Sample(
            "regressed", "Whether the benchmark regressed.", own, result.verdict is Verdict.REGRESSED
        )
        if time := shown_change(result):
            yield Sample("change_ratio", "Its change in time: 0.31 is 31% slower.", own, time.fraction)
        if result.work:
            yield Sample("work_change_ratio", "Its change in instructions.", own, result.work.fraction)
        for change in (change for change in result.changes if change.is_red):
            yield Sample(
                "metric_regressed",
                "1 for each metric that regressed.",
                own | {"metric": change.metric.name},
                1,
            )
