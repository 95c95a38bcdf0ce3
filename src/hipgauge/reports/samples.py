"""A run's figures and their changes, as Prometheus's samples."""

from collections.abc import Iterable, Iterator, Mapping

from hipgauge import fingerprint
from hipgauge.fingerprint import Context
from hipgauge.metric import BANDWIDTH, INSTRUCTIONS
from hipgauge.render.report import Sample
from hipgauge.summary.summaries import Summaries
from hipgauge.verdict import Row, Verdict


def labels_of(context: Context) -> dict[str, str]:
    gpu = fingerprint.gpu_identity(context) or context.get("gpu_index", "")
    return {
        "host": context.get("host_name", ""),
        "gpu": gpu,
        "device": fingerprint.device_of(context).product,
    }


def timestamp_samples(date: str, labels: Mapping[str, str]) -> Iterator[Sample]:
    if (moment := fingerprint.unix_time(date)) is not None:
        yield Sample("run_timestamp_seconds", "When the run began.", labels, moment)


def run_samples(figures: Summaries, **labels: str) -> Iterator[Sample]:
    run = figures.run
    yield from timestamp_samples(run.context.get("date", ""), labels)
    for name in run.names:
        own = labels | {"benchmark": name}
        if figure := figures.time(name):
            yield Sample("time_seconds", "The time of one operation.", own, figure.value / 1e9)
        if figure := figures.of(name, BANDWIDTH):
            yield Sample("bandwidth_bytes_per_second", "The rate of a transfer.", own, figure.value)
        if figure := figures.of(name, INSTRUCTIONS):
            yield Sample("instructions", "The instructions of one operation.", own, figure.value)


def row_samples(rows: Iterable[Row], **labels: str) -> Iterator[Sample]:
    for row in rows:
        own = labels | {"benchmark": row.name}
        yield Sample("regressed", "Whether the benchmark regressed.", own, row.verdict is Verdict.REGRESSED)
        if row.change is not None:
            yield Sample("change_ratio", "Its change in time: 0.31 is 31% slower.", own, row.change)
        if row.work and row.work.change is not None:
            yield Sample("work_change_ratio", "Its change in instructions.", own, row.work.change)
