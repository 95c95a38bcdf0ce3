"""What a baseline takes from one run. Working it out is the slow part, and needs no other run."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from hipgauge.baseline.digest import digest_of
from hipgauge.baseline.model import Source
from hipgauge.fingerprint import stable_fields
from hipgauge.metric import INSTRUCTIONS
from hipgauge.model import Run
from hipgauge.summary import complete, health
from hipgauge.summary.summaries import Summaries, Summary, is_measured
from hipgauge.trees import CallTrees


class BenchmarkSummary(NamedTuple):
    metrics: Mapping[str, Summary]
    revision: int
    gate_p99: bool | None
    """None if the run timed nothing."""
    settings: str | None


class RunSummary(NamedTuple):
    source: Source
    benchmarks: Mapping[str, BenchmarkSummary]
    timed: bool
    counted: bool
    trees: CallTrees
    shortfalls: Sequence[str]
    warnings: Sequence[str]

    @classmethod
    def of(cls, run: Run, names: Collection[str] | None = None) -> "RunSummary":
        summaries, settings = Summaries(run), complete.settings_of(run)
        usual_settings = (
            None if "hipgauge_version" in run.context else ""
        )  # its own have none that could change
        benchmarks, uncounted = {}, []
        for name in (name for name in (run.names if names is None else names) if is_measured(run, name)):
            measured = summaries.coverage.benchmarks[name]
            if metrics := {metric.name: _rounded(one) for metric, one in summaries.all_of(name).items()}:
                gate_p99 = measured.gate_p99 if run.processes else None
                benchmarks[name] = BenchmarkSummary(
                    metrics, measured.revision, gate_p99, settings.get(name, usual_settings)
                )
            if measured.message and INSTRUCTIONS.name not in metrics:
                uncounted.append(name)
        processes = len(run.parts[0].processes) if run.parts else 0
        facts = str(run.path), digest_of(run), run.context.get("date", ""), processes
        source = Source(
            *facts, stable_fields(run.context, placement=True), uncounted=tuple(sorted(uncounted))
        )
        warnings = [f"{run.path}: {symptom}" for symptom in health.warnings(run)]
        warnings += (f"{failure}. Those are left out" for failure in complete.failures(run))
        kinds = bool(run.processes), bool(run.work)
        return cls(
            source, benchmarks, *kinds, summaries.trees, complete.shortfalls(run), [*warnings, *run.warnings]
        )


def _rounded(summary: Summary) -> Summary:
    """As the file holds it, so that a baseline judges alike before and after it is saved."""
    return Summary(
        float(f"{summary.value:.5g}"), summary.error and round(summary.error, 4), round(summary.scatter, 3)
    )
