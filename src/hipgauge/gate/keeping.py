"""Letting only sound runs into a baseline. A regression that was learned would no longer be caught."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace

from hipgauge import units
from hipgauge.baseline.learn import Warn, learn, learn_summaries
from hipgauge.baseline.model import Baseline
from hipgauge.baseline.run_summary import RunSummary
from hipgauge.errors import CannotVouchError
from hipgauge.gate.look import look_at
from hipgauge.judge.options import Options
from hipgauge.model import Run, is_control
from hipgauge.summary.summaries import Summaries
from hipgauge.verdict import Result, Verdict


def add(baseline: Baseline, runs: Sequence[Run], options: Options, warn: Warn) -> Baseline:
    """A run that the gate calls red is refused. Benchmarks that are waived while red are left out."""
    summaries = list(map(RunSummary.of, runs))
    learned = learn_summaries(summaries, warn, baseline)  # first, since it refuses what cannot be compared
    known, kept = {source.digest for source in baseline.sources}, []
    for run, summary in zip(runs, summaries, strict=True):
        worse = [] if summary.source.digest in known else _worse(run, baseline, options)
        if red := [result.name for result in worse if result.verdict is not Verdict.WAIVED]:
            raise CannotVouchError(
                f"{run.path}: the gate calls this run red, in {units.listed(red)}, so the baseline "
                f"does not learn from it. If the change is intended, use --accept {shlex.quote(red[0])} in "
                "place of --add. `hipgauge check` gives the details"
            )
        waived = {result.name for result in worse}
        kept.append(
            summary._replace(benchmarks={n: one for n, one in summary.benchmarks.items() if n not in waived})
        )
    return learned if kept == summaries else learn_summaries(kept, lambda _: None, baseline)


def learn_nights(nights: Sequence[tuple[Run, Collection[str]]], options: Options, warn: Warn) -> Baseline:
    """From a history's runs, oldest first, each with the benchmarks that were accepted there."""
    baseline, waiting = None, list[Run]()
    for run, accepted in nights:
        if accepted and (waiting or baseline):
            baseline, waiting = learn(waiting, warn, baseline), []
            stepped = {result.name for result in _worse(run, baseline, options) if result.name in accepted}
            revisions = {
                name: entry.revision for name, entry in baseline.entries.items() if not is_control(name)
            }
            stepped.update(
                n for n in accepted if revisions.get(n, run.worst(n).revision) != run.worst(n).revision
            )
            baseline = learn_summaries([RunSummary.of(run)], warn, baseline, stepped)
        else:
            waiting.append(run)
    return learn(waiting, warn, baseline)


def _worse(run: Run, baseline: Baseline, options: Options) -> list[Result]:
    """Budgets play no part in what is learned."""
    look = look_at(Summaries(run), baseline, replace(options, policy=replace(options.policy, budgets=())))
    return [result for result in look.results if any(change.is_red for change in result.changes)]
