"""What one run teaches a baseline. Working it out is the slow part, and needs no other run."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from hipgauge.baseline.digest import digest_of
from hipgauge.baseline.model import Source
from hipgauge.fingerprint import stable_fields
from hipgauge.metric import ZERO, Metric
from hipgauge.model import Run
from hipgauge.summary import complete, health
from hipgauge.summary.summaries import Summaries, Summary, is_measured


class BenchmarkSummary(NamedTuple):
    """Of one benchmark."""

    figures: Mapping[str, Summary]
    revision: int
    gate_p99: bool | None
    """None if the run timed nothing."""
    settings: str | None


class RunSummary(NamedTuple):
    source: Source
    benchmarks: Mapping[str, BenchmarkSummary]
    shortfalls: Sequence[str]
    failures: Sequence[str]
    symptoms: Sequence[str]
    warnings: Sequence[str]

    @classmethod
    def of(cls, run: Run, names: Collection[str] | None = None) -> "RunSummary":
        processes = len(run.parts[0].processes) if run.parts else 0
        context = stable_fields(run.context, placement=True)
        figures, names = Summaries(run), run.names if names is None else names
        taught, date = dict(_taught(figures, names)), run.context.get("date", "")
        tried = (name for name in names if is_measured(run, name) and figures.why_not_counted(name))
        uncounted = tuple(sorted(name for name in tried if not figures.counts(name)))
        source = Source(str(run.path), digest_of(run), date, processes, context, uncounted=uncounted)
        return cls(
            source,
            taught,
            complete.shortfalls(run),
            complete.failures(run),
            health.warnings(run),
            run.warnings,
        )


def _taught(figures: Summaries, names: Collection[str]) -> Iterator[tuple[str, BenchmarkSummary]]:
    run, settings = figures.run, complete.settings_of(figures.run)
    default = None if "hipgauge_version" in run.context else ""  # its own have no settings that could change
    for name in names:
        timed = {metric for one in run.benchmarks.get(name, ()) for metric in one.metrics}
        metrics = map(Metric.named, timed.union(figures.counts(name)))
        if found := {m.name: _rounded(figure) for m in metrics if (figure := figures.of(name, m))}:
            worst = run.worst(name)
            gate_p99 = worst.gate_p99 if run.processes else None
            yield name, BenchmarkSummary(found, worst.revision, gate_p99, settings.get(name, default))


def _rounded(figure: Summary) -> Summary:
    """As the file holds it, so that a baseline judges alike before and after it is saved."""
    value = float(f"{max(figure.value, ZERO):.5g}")
    return Summary(value, figure.error and round(figure.error, 4), round(figure.scatter, 3))
