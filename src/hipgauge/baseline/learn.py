"""Learning a baseline: from runs, by adding runs to one, or by accepting a change into one."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from hipgauge import units
from hipgauge.baseline.levels import with_levels
from hipgauge.baseline.model import MAX_RUNS, Baseline, Learned
from hipgauge.baseline.run_summary import RunSummary
from hipgauge.errors import CannotVouchError, InputError
from hipgauge.fingerprint import device_of, gpu_identity, unix_time
from hipgauge.metric import INSTRUCTIONS, TYPICAL_TIMES, Metric, logarithm
from hipgauge.model import Run, Status, is_control, is_host_control
from hipgauge.policy.rules import matches
from hipgauge.summary.siblings import slower_than_siblings
from hipgauge.summary.summaries import Summary, is_measured
from hipgauge.trees import CallTree

Warn = Callable[[str], object]


def learn(runs: Sequence[Run], warn: Warn, start: Baseline | None = None) -> Baseline:
    return learn_summaries(list(map(RunSummary.of, runs)), warn, start)


def learn_summaries(
    runs: Sequence[RunSummary], warn: Warn, start: Baseline | None = None, stepped: Collection[str] = ()
) -> Baseline:
    """A baseline of these runs, on top of those in `start`. Their dates set their order.

    The benchmarks in `stepped` begin a new level at the first of them.
    """
    baseline, fresh = start or Baseline(), []
    runs = _without_slow_gpus(runs, warn)
    for run in sorted(runs, key=lambda one: (unix_time(one.source.date) or 0, one.source.digest)):
        if _admits(baseline, run, warn):
            run = _without_superseded(baseline, run, warn)
            baseline, stepped = _with_run(baseline, run, stepped), ()
            fresh.append((len(baseline.sources) - 1, run))
    return _with_trees(with_levels(baseline), fresh)


def accept(
    baseline: Baseline, runs: Sequence[Run], patterns: Sequence[str], warn: Warn, reason: str = ""
) -> Baseline:
    """Let these runs set a new level for the benchmarks that match. Older runs still show their noise."""
    known = set(baseline.entries).union(*(run.names for run in runs))
    for pattern in patterns:
        if not any(matches(pattern, name) for name in known):
            raise InputError(f"--accept {pattern} matches no benchmark (quote it, and use * for any text)")
    chosen = {name for name in known if any(matches(pattern, name) for pattern in patterns)}
    pending, fresh = {name for name in chosen if not is_host_control(name)}, []
    for run in sorted(runs, key=lambda run: unix_time(run.context.get("date", "")) or 0):
        if failed := sorted(n for n in chosen if n in run.names and run.worst(n).status is Status.ERROR):
            raise CannotVouchError(f"{run.path}: {failed[0]} failed, so it has no measurement to accept")
        summary = RunSummary.of(run, chosen | set(filter(is_control, run.benchmarks)))
        _check(baseline, summary)
        for warning in summary.warnings:
            warn(warning)
        # A run may be added first and accepted later, or accepted for more benchmarks later.
        baseline = _without_values(baseline, summary.source.digest, chosen)
        baseline = _with_run(_without_outdated_controls(baseline, run), summary, pending, reason)
        pending -= {name for name in pending if is_measured(run, name)}
        fresh.append((len(baseline.sources) - 1, summary))
    gone = {name for name in chosen if all(_vanished(run, name) for run in runs)}
    if untouched := sorted(pending - gone):
        warn(f"{len(untouched)} benchmarks, such as {untouched[0]}, were not measured and stay as they were")
    entries = {name: entry for name, entry in baseline.entries.items() if name not in gone}
    # Several runs may come from both sides of the change.
    return _with_trees(with_levels(replace(baseline, entries=entries), find_steps=len(runs) > 1), fresh)


def without_run(baseline: Baseline, index: int) -> Baseline:
    """What the other runs alone would have taught, with the same steps."""
    entries = {}
    for name, entry in baseline.entries.items():
        metrics = {
            metric: kept
            for metric, values in entry.metrics.items()
            if (kept := {run - (run > index): one for run, one in values.items() if run != index})
        }
        if metrics:
            steps = tuple(step - (step > index) for step in entry.steps)
            entries[name] = replace(entry, metrics=metrics, steps=steps, outliers=())
    sources = baseline.sources[:index] + baseline.sources[index + 1 :]
    return with_levels(Baseline(sources, entries), find_steps=False)


def _without_slow_gpus(runs: Sequence[RunSummary], warn: Warn) -> list[RunSummary]:
    """A GPU that is far behind its node's others in every run is sick, and would be learned as noise."""
    times = defaultdict[tuple[str, str], defaultdict[str, list[float]]](lambda: defaultdict(list))
    places = [(run.source.context.get("host_name", ""), gpu_identity(run.source.context)) for run in runs]
    recurring = {place for place, count in Counter(places).items() if all(place) and count > 1}
    for place, run in zip(places, runs, strict=True):
        for name, one in run.benchmarks.items() if place in recurring else ():
            if time := next((one.metrics[key] for key in TYPICAL_TIMES if key in one.metrics), None):
                times[place][name].append(logarithm(time.value))
    behind = {}
    for (host, gpu), own in times.items():
        others = [theirs for place, theirs in times.items() if place[0] == host and place[1] != gpu]
        if names := slower_than_siblings(own, others):
            behind[host, gpu] = names
            warn(
                f"{gpu} is far slower than the other GPUs of {host} in {units.listed(list(names))}: "
                "those are left out"
            )
    return [_without(run, behind.get(place, ())) for place, run in zip(places, runs, strict=True)]


def _without_superseded(baseline: Baseline, run: RunSummary, warn: Warn) -> RunSummary:
    """A run from before a benchmark's last step says nothing about its present level."""
    when, dates = (
        unix_time(run.source.date) or math.inf,
        [unix_time(one.date) or 0 for one in baseline.sources],
    )
    names = [
        name
        for name, entry in baseline.entries.items()
        if name in run.benchmarks and entry.steps and when < dates[max(entry.steps)]
    ]
    if names:
        warn(f"{run.source.name} is from before the last step in {units.listed(names)}: those are left out")
    return _without(run, names)


def _without(run: RunSummary, names: Collection[str]) -> RunSummary:
    return run._replace(benchmarks={name: one for name, one in run.benchmarks.items() if name not in names})


def _vanished(run: Run, name: str) -> bool:
    return not (is_measured(run, name) or run.left_out(name) or (is_control(name) and not run.processes))


def _check(baseline: Baseline, run: RunSummary) -> None:
    path, device = run.source.name, device_of(run.source.context)
    if run.shortfalls:
        raise CannotVouchError(f"{path}: cannot learn from a run that is not complete: {run.shortfalls[0]}")
    if len(baseline.sources) >= MAX_RUNS:
        raise InputError(f"a baseline holds at most {MAX_RUNS} runs: learn a new one from the latest")
    if baseline.sources and not baseline.fits(device):
        raise InputError(
            f"{path} is from {device}, but {baseline.sources[0].name} is from {baseline.device}: "
            "a baseline is for one kind of device"
        )


def _admits(baseline: Baseline, run: RunSummary, warn: Warn) -> bool:
    _check(baseline, run)
    if twin := next((source for source in baseline.sources if source.digest == run.source.digest), None):
        warn(f"{run.source.name} is in the baseline already, as {twin.name}, and counts once")
        return False
    for warning in run.warnings:
        warn(warning)
    return True


def _without_values(baseline: Baseline, digest: str, names: Collection[str]) -> Baseline:
    """Forget what these benchmarks learned from this same run, so that it does not count twice."""
    twins = {index for index, source in enumerate(baseline.sources) if source.digest == digest}
    entries = dict(baseline.entries)
    for name in (name for name in names if name in entries and not is_control(name)):
        metrics = {
            metric: {index: one for index, one in values.items() if index not in twins}
            for metric, values in entries[name].metrics.items()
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


def _with_run(baseline: Baseline, run: RunSummary, stepped: Collection[str], reason: str = "") -> Baseline:
    index, entries = len(baseline.sources), dict(baseline.entries)
    for name, new in run.benchmarks.items():
        entry = entries.get(name) or Learned({}, new.revision)
        is_step = name in stepped and name in entries
        if entry.revision != new.revision and not is_step:
            raise InputError(
                f"{run.source.name}: {name} has method revision {new.revision}, but earlier runs have "
                f"{entry.revision}: leave those out, or take this run in with --accept"
            )
        kept = _of_other_kinds(name, entry, run) if is_step else entry.metrics
        added = {metric: {**entry.metrics.get(metric, {}), index: one} for metric, one in new.metrics.items()}
        gate_p99 = entry.gate_p99 if new.gate_p99 is None else new.gate_p99
        steps = (*entry.steps, index) if is_step else entry.steps
        entries[name] = Learned(
            {**kept, **added}, new.revision, gate_p99, steps, entry.outliers, new.settings
        )
    return replace(
        baseline, sources=(*baseline.sources, structs.replace(run.source, reason=reason)), entries=entries
    )


def _of_other_kinds(name: str, entry: Learned, run: RunSummary) -> Mapping[str, Mapping[int, Summary]]:
    """A run says nothing about evidence that it lacks: it only timed or counted, or is of an old release."""
    new = run.benchmarks[name]
    kept = {
        metric: values
        for metric, values in entry.metrics.items()
        if metric not in new.metrics and not (run.counted if Metric.named(metric).counted else run.timed)
    }
    if kept and entry.revision != new.revision:
        lacking = "counts" if run.timed else "times"
        raise CannotVouchError(
            f"{run.source.name}: {name} has a new method revision, and the run has no {lacking} "
            "to replace the baseline's: accept a run that has both"
        )
    for metric in map(Metric.named, entry.metrics.keys() - new.metrics.keys()):
        is_unmeasured = metric.judged and not any(
            metric.name in one.metrics for one in run.benchmarks.values()
        )
        if is_unmeasured and entry.revision == new.revision:
            kept[metric.name] = entry.metrics[metric.name]
    return kept


def _with_trees(baseline: Baseline, fresh: Sequence[tuple[int, RunSummary]]) -> Baseline:
    """A benchmark keeps its call tree until its level changes, so that the file changes little."""
    trees: dict[str, CallTree] = {}
    for name in baseline.benchmarks:
        level = baseline.current(name, INSTRUCTIONS.name)
        candidates = [(index, run) for index, run in fresh if index in level and name in run.trees]
        if candidates and (name not in baseline.trees or min(level) >= fresh[0][0]):
            candidates.sort(key=lambda pair: level[pair[0]].value)
            trees[name] = candidates[(len(candidates) - 1) // 2][1].trees[name]
        elif level and name in baseline.trees and not (fresh and min(level) >= fresh[0][0]):
            trees[name] = baseline.trees[name]
    return replace(baseline, trees=trees)
