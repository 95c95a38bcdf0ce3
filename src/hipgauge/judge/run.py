"""One run against a reference: the way from measurements to results that `check` and `diff` share."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hipgauge.judge import enforce, evidence
from hipgauge.judge.controls import Changes, describes_machine
from hipgauge.judge.decide import decide
from hipgauge.judge.evidence import Pairing
from hipgauge.judge.options import Options
from hipgauge.judge.reference import Contrast, Reference
from hipgauge.judge.steady import steady_change
from hipgauge.metric import Metric
from hipgauge.reasons import Cause, Reason
from hipgauge.stats.constants import LARGEST_FLICKER
from hipgauge.summary.complete import shortfalls
from hipgauge.summary.summaries import Summaries
from hipgauge.verdict import Change, Result, Verdict


class Role(NamedTuple):
    metric: Metric
    main: bool


Estimator = Callable[[Mapping[Role, Sequence[str]]], Mapping[Role, Changes]]
"""From the benchmarks of each noisy metric to their changes. Steady metrics need no command's statistics."""


class Judged(NamedTuple):
    results: list[Result]
    reasons: list[Reason]
    """About the run as a whole."""


def judge_run(
    summaries: Summaries, reference: Reference, estimate: Estimator, options: Options, tolerance: float
) -> Judged:
    """`tolerance` is the command's default for time."""
    run, contrast = summaries.run, Contrast(reference, summaries)
    pairings = evidence.pairings(reference.coverage, summaries.coverage, options)
    machine = {name for name in pairings if describes_machine(name, reference.main_contexts, run.context)}
    noisy = defaultdict(list)
    for name in sorted(pairings.keys() - machine):
        for role in _roles(pairings[name]):
            if not contrast.is_steady(name, role.metric):
                noisy[role].append(name)
    estimated = estimate(noisy)

    def change(name: str, role: Role) -> Change | None:
        if not contrast.is_steady(name, role.metric):
            return estimated[role].get(name)
        if not (found := contrast.values(name, role.metric)):
            return None
        metric, old, new = found
        tolerated, learned = (
            options.tolerated(name, metric, old, tolerance),
            reference.unsteadiness(name, metric),
        )
        runs = len(reference.level(name, metric))
        steady = replace(steady_change(metric, old, new, tolerated, learned), main=role.main, samples=runs)
        return _unless_outdated(steady, name, contrast)

    def result(name: str, pairing: Pairing) -> Result:
        if name in machine and not any(reason.blocks for reason in pairing.reasons):
            return _control(name, pairing, contrast)
        changes, reasons = (
            list(filter(None, (change(name, role) for role in _roles(pairing)))),
            [*pairing.reasons],
        )
        if pairing.main and not any(one.main for one in changes):
            reasons.append(Reason.of(Cause.METRIC_LOST, metric=pairing.main.name))
        decided = decide(
            name, changes, reasons, contrast.details(name), other_dispatch=contrast.other_dispatch(name)
        )
        return contrast.with_trees(decided)

    results = [enforce.within_budgets(result(*item), summaries, options) for item in pairings.items()]
    reasons = [Reason.of(Cause.INCOMPLETE, detail=detail) for detail in shortfalls(run)]
    reasons += evidence.about_the_run(reference.coverage, summaries.coverage, options)
    reasons += contrast.remarks
    reasons += enforce.expired_waivers(run.context, options)
    reasons += enforce.idle_patterns({*run.names, *run.omitted, *reference.coverage.benchmarks}, options)
    return Judged([enforce.waived(one, run.context, options) for one in results], reasons)


def _roles(pairing: Pairing) -> list[Role]:
    main = [Role(pairing.main, True)] if pairing.main else []
    return [*main, *(Role(metric, False) for metric in pairing.others)]


def _unless_outdated(change: Change, name: str, contrast: Contrast) -> Change:
    """An older release counts a benchmark among other neighbours, which can explain a small rise."""
    rose_a_little = change.is_work and change.significant and 0 < change.size <= LARGEST_FLICKER
    if rose_a_little and contrast.is_older_than_counts(name):
        return replace(change, significant=False, reason=Reason(Cause.COUNTED_BY_OLDER))
    return change


def _control(name: str, pairing: Pairing, contrast: Contrast) -> Result:
    """Its change is shown, and not judged."""
    found = contrast.values(name, pairing.main) if pairing.main else None
    changes = [replace(steady_change(*found, 0), main=True, limit=None, reach=0)] if found else []
    return Result(name=name, verdict=Verdict.OK, changes=changes, control=True)
