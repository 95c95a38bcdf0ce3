"""Learning a baseline: from runs, by adding runs to one, or by accepting a change into one."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from hipgauge import remarks
from hipgauge.baseline.fitting import DEFAULT_TOLERANCE, controls_of, rate_per_row, sample_of
from hipgauge.baseline.model import MAX_RUNS, Baseline, Learned
from hipgauge.baseline.run_summary import RunSummary
from hipgauge.baseline.work import counted_runs
from hipgauge.errors import CannotVouchError, InputError
from hipgauge.fingerprint import device_of
from hipgauge.metric import Metric
from hipgauge.model import Run, Status, is_control, is_host_control
from hipgauge.policy.rules import DEFAULT_FALSE_ALARM_RATE, matches
from hipgauge.stats.outlying_runs import find_wild
from hipgauge.summary.summaries import Summary, is_measured

Warn = Callable[[str], object]


def learn(runs: Sequence[Run], warn: Warn, start: Baseline | None = None) -> Baseline:
    """A baseline of these runs, on top of those in `start`. Their order does not matter."""
    return learn_lessons(list(map(RunSummary.of, runs)), warn, start)


def learn_lessons(lessons: Sequence[RunSummary], warn: Warn, start: Baseline | None = None) -> Baseline:
    baseline = start or Baseline()
    for lesson in sorted(lessons, key=lambda one: (one.source.date, one.source.name)):
        if _admits(baseline, lesson, warn):
            baseline = _with_run(baseline, lesson)
    return _mark_wild(baseline)


def accept(
    baseline: Baseline, runs: Sequence[Run], patterns: Sequence[str], warn: Warn, reason: str = ""
) -> Baseline:
    """Let these runs set a new level for the benchmarks that match. Older runs still show their noise."""
    known = set(baseline.entries).union(*(run.names for run in runs))
    for pattern in patterns:
        if not any(matches(pattern, name) for name in known):
            raise InputError(f"--accept {pattern} matches no benchmark (quote it, and use * for any text)")
    chosen = {name for name in known if any(matches(pattern, name) for pattern in patterns)}
    pending = {name for name in chosen if not is_host_control(name)}
    before = _judged_by(baseline)
    for run in sorted(runs, key=lambda run: run.context.get("date", "")):
        if failed := sorted(n for n in chosen if n in run.names and run.worst(n).status is Status.ERROR):
            raise CannotVouchError(f"{run.path}: {failed[0]} failed, so it has no figure to accept")
        lesson = RunSummary.of(run, chosen | set(filter(is_control, run.benchmarks)))
        # A run may be added first and accepted later, or accepted for more benchmarks later.
        baseline = _without_figures(baseline, lesson.source.digest, chosen)
        _check(baseline, lesson)
        baseline = _with_run(_without_outdated_controls(baseline, run), lesson, pending, reason)
        pending -= {name for name in pending if is_measured(run, name)}
    gone = {name for name in chosen if all(_vanished(run, name) for run in runs)}
    if untouched := sorted(pending - gone):
        warn(remarks.NOT_ACCEPTED.format(some=len(untouched), name=untouched[0]))
    entries = {name: entry for name, entry in baseline.entries.items() if name not in gone}
    after = _mark_wild(replace(baseline, entries=entries))
    for kind, names in _judged_by(after).items():
        if dropped := sorted(before[kind].intersection(entries) - names):
            warn(remarks.EVIDENCE_DROPPED.format(some=len(dropped), name=dropped[0], kind=kind))
    return after


def _judged_by(baseline: Baseline) -> dict[str, set[str]]:
    """The benchmarks that have each kind of evidence."""
    return {
        "time": {name for name in baseline.benchmarks if baseline.entries[name].is_timed},
        "work": {name for name in baseline.benchmarks if counted_runs(baseline, name)},
    }


def without_run(baseline: Baseline, index: int) -> Baseline:
    """What the other runs alone would have taught. For a baseline with no accepted changes."""
    entries = {}
    for name, entry in baseline.entries.items():
        metrics = {
            metric: kept
            for metric, figures in entry.metrics.items()
            if (kept := {run - (run > index): figure for run, figure in figures.items() if run != index})
        }
        if metrics:
            entries[name] = Learned(metrics, entry.revision, entry.gate_p99, settings=entry.settings)
    return _mark_wild(Baseline(baseline.sources[:index] + baseline.sources[index + 1 :], entries))


def _vanished(run: Run, name: str) -> bool:
    return not (is_measured(run, name) or run.left_out(name) or (is_control(name) and not run.processes))


def _check(baseline: Baseline, lesson: RunSummary) -> None:
    path, device = lesson.source.name, device_of(lesson.source.context)
    if lesson.shortfalls:
        raise CannotVouchError(f"{path}: cannot learn from a run that is not whole: {lesson.shortfalls[0]}")
    if len(baseline.sources) >= MAX_RUNS:
        raise InputError(f"a baseline holds at most {MAX_RUNS} runs: learn a new one from the latest")
    if baseline.sources and not baseline.fits(device):
        raise InputError(
            f"{path} is from {device}, but {baseline.sources[0].name} is from {baseline.device}: "
            "a baseline is for one kind of device"
        )


def _admits(baseline: Baseline, lesson: RunSummary, warn: Warn) -> bool:
    _check(baseline, lesson)
    if twin := next((source for source in baseline.sources if source.digest == lesson.source.digest), None):
        warn(remarks.LEARNED_BEFORE.format(run=lesson.source.name, twin=twin.name))
        return False
    for failure in lesson.failures:
        warn(remarks.FAILURES_LEFT_OUT.format(failures=failure))
    return True


def _without_figures(baseline: Baseline, digest: str, names: Collection[str]) -> Baseline:
    """Forget what these benchmarks learned from this same run, so that it does not count twice."""
    twins = {index for index, source in enumerate(baseline.sources) if source.digest == digest}
    entries = dict(baseline.entries)
    for name in (name for name in names if name in entries and not is_control(name)):
        metrics = {
            metric: {index: figure for index, figure in figures.items() if index not in twins}
            for metric, figures in entries[name].metrics.items()
        }
        entries[name] = replace(entries[name], metrics=metrics)
    return replace(baseline, entries=entries)


def _without_outdated_controls(baseline: Baseline, run: Run) -> Baseline:
    """A control that is now measured another way starts afresh."""
    entries = {
        name: entry
        for name, entry in baseline.entries.items()
        if not (is_control(name) and is_measured(run, name) and run.worst(name).revision != entry.revision)
    }
    return replace(baseline, entries=entries)


def _with_run(
    baseline: Baseline, lesson: RunSummary, stepped: Collection[str] = (), reason: str = ""
) -> Baseline:
    index, entries = len(baseline.sources), dict(baseline.entries)
    for name, taught in lesson.benchmarks.items():
        entry = entries.get(name) or Learned({}, taught.revision)
        if entry.revision != taught.revision and name not in stepped:
            raise InputError(
                f"{lesson.source.name}: {name} has method revision {taught.revision}, but earlier runs have "
                f"{entry.revision}: leave those out, or take this run in with --accept"
            )
        metrics: dict[str, Mapping[int, Summary]] = {
            m: {**entry.metrics.get(m, {}), index: figure} for m, figure in taught.figures.items()
        }
        step = (index,) if name in stepped and name in entries else ()
        kept = metrics if step else {**entry.metrics, **metrics}
        gate_p99 = entry.gate_p99 if taught.gate_p99 is None else taught.gate_p99
        entries[name] = Learned(
            kept, taught.revision, gate_p99, entry.steps + step, entry.wild, taught.settings
        )
    return replace(
        baseline, sources=(*baseline.sources, replace(lesson.source, reason=reason)), entries=entries
    )


def _mark_wild(baseline: Baseline) -> Baseline:
    """Decide afresh what is wild: a second run like a wild one shows that neither is."""
    if not baseline.benchmarks:
        raise CannotVouchError("no benchmark has a figure to learn from")
    # What came before an accepted change can no longer be tested, and keeps its mark.
    last_step = max((step for entry in baseline.entries.values() for step in entry.steps), default=0)
    sources = [replace(s, wild=s.wild and index < last_step) for index, s in enumerate(baseline.sources)]
    entries = {
        name: replace(entry, wild=tuple(run for run in entry.wild if entry.era(run) > 0))
        for name, entry in baseline.entries.items()
    }
    plain = replace(baseline, sources=tuple(sources), entries=dict(entries))
    metric = "p50" if all(entries[n].judged_metric != "real_time" for n in plain.benchmarks) else "real_time"
    names, sample = sample_of(plain, Metric.named(metric), controls_of(plain))
    if not names:
        return plain
    run, levels = find_wild(
        sample, rate_per_row(plain, DEFAULT_FALSE_ALARM_RATE), math.log1p(DEFAULT_TOLERANCE)
    )
    if run is not None:
        sources[run] = replace(sources[run], wild=True)
    for row, column in zip(*levels.nonzero(), strict=True):
        entries[names[row]] = replace(entries[names[row]], wild=(*entries[names[row]].wild, int(column)))
    return replace(baseline, sources=tuple(sources), entries=entries)
