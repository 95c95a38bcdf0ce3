"""Comparing two runs: whether they can meet, the change in each benchmark, and the verdict on the whole."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from hipgauge import fingerprint
from hipgauge.baseline import Baseline
from hipgauge.baseline.flicker import with_known_flicker
from hipgauge.compare.estimators import Paired, Sides, Subject, Unpaired
from hipgauge.compare.learned import baseline_for, learned_noise
from hipgauge.errors import CannotVouchError, InputError
from hipgauge.judge import controls
from hipgauge.judge.controls import Changes
from hipgauge.judge.decide import conclude
from hipgauge.judge.evidence import pairings
from hipgauge.judge.options import ON_ONE_MACHINE, Options
from hipgauge.judge.reference import Reference
from hipgauge.judge.run import Role, judge_run
from hipgauge.model import Run, is_control, is_host_control
from hipgauge.reasons import Cause, Reason
from hipgauge.stats.constants import RUN_NOISE
from hipgauge.stats.discoveries import discoveries
from hipgauge.summary.complete import shortfalls
from hipgauge.summary.summaries import Summaries
from hipgauge.verdict import Change, Conclusion, Result

Wanted = Mapping[Role, Sequence[str]]


@dataclass(frozen=True, slots=True)
class Comparison:
    sides: Sides
    results: Sequence[Result]
    options: Options
    estimator: Paired | Unpaired
    conclusion: Conclusion

    @property
    def old(self) -> Run:
        return self.sides.old.run

    @property
    def new(self) -> Run:
        return self.sides.new.run


def compare_all(runs: Sequence[Run], options: Options) -> list[Comparison]:
    """Each later run against the first. The comparisons share the allowance for false discoveries."""
    first, *others = runs
    shared = replace(options, false_discoveries=options.false_discoveries / len(others))
    return [compare(first, other, shared) for other in others]


def compare(old: Run, new: Run, options: Options) -> Comparison:
    require_one_kind_of_device(old, new, options)
    if options.paired:
        _require_pairs(old, new)
    sides = Sides(Summaries(old), Summaries(new))
    names = [name for name in old.names if not (is_control(name) or new.left_out(name))]
    baseline = None if options.run_noise is not None else baseline_for(old, names, options.baseline)
    options = with_known_flicker(options, new.context, baseline)
    estimator = Paired() if options.paired else _unpaired(sides, baseline, options)

    def estimate(wanted: Wanted) -> dict[Role, Changes]:
        found = _changes(wanted, sides, estimator, options)
        return (
            _despite_controls(found, sides, estimator, options) if isinstance(estimator, Unpaired) else found
        )

    results, reasons = judge_run(
        sides.new, _reference(sides.old, baseline), estimate, options, ON_ONE_MACHINE
    )
    reasons[:0] = [Reason.of(Cause.INCOMPLETE, detail=detail) for detail in shortfalls(old)]
    return Comparison(sides, results, options, estimator, conclude(results, reasons, options))


def require_one_kind_of_device(old: Run, new: Run, options: Options) -> None:
    before, after = fingerprint.device_of(old.context), fingerprint.device_of(new.context)
    if before.known and after.known and not before.fits(after):
        sides = f"{old.path} is from {before}, and {new.path} from {after}"
        if before.stand_in != after.stand_in:
            raise CannotVouchError(
                f"{sides}: {before.stand_in or after.stand_in} measurements say nothing about a GPU"
            )
        if not options.any_device:
            raise CannotVouchError(f"{sides}: pass --any-device to compare different GPUs on purpose")


def _require_pairs(old: Run, new: Run) -> None:
    complete = not old.shortfalls and not new.shortfalls and old.processes and new.processes
    if complete and len(old.processes) != len(new.processes):
        raise InputError(
            f"--paired needs as many processes on each side, but {old.path} has {len(old.processes)} "
            f"and {new.path} has {len(new.processes)}"
        )


def _reference(old: Summaries, baseline: Baseline | None) -> Reference:
    """A baseline knows which benchmarks' steady metrics are not so steady."""
    own = Reference.of(old)
    if baseline is None:
        return own
    return replace(own, unsteadiness=lambda *key: max(own.unsteadiness(*key), baseline.unsteadiness(*key)))


def _unpaired(sides: Sides, baseline: Baseline | None, options: Options) -> Unpaired:
    found = pairings(sides.old.coverage, sides.new.coverage, options)
    metrics = {name: pairing.main for name, pairing in found.items() if pairing.main}
    host = (sides.subject(name, metrics[name]) for name in sorted(metrics) if is_host_control(name))
    moves = {one.name: math.log(one.new.value / one.old.value) for one in host if one and options.controls}
    learned = learned_noise(baseline, sides.old.run, metrics, moves) if baseline else {}
    return Unpaired(moves, RUN_NOISE if options.run_noise is None else options.run_noise, learned)


def _changes(
    wanted: Wanted, sides: Sides, estimator: Paired | Unpaired, options: Options
) -> dict[Role, Changes]:
    # A tail varies between runs by far more than is allowed for, so only pairs can judge it.
    estimated = {
        (role, name): change
        for role, names in wanted.items()
        for name in (names if role.main or options.paired else ())
        if (subject := sides.subject(name, role.metric))
        and (change := _change(subject, role, estimator, options))
    }
    believed = discoveries([one.p_value or 0.0 for one in estimated.values()], options.false_discoveries)
    found: dict[Role, dict[str, Change]] = {role: {} for role in wanted}
    for ((role, name), change), significant in zip(estimated.items(), believed, strict=True):
        found[role][name] = replace(change, significant=significant)
    return {**found}


def _change(subject: Subject, role: Role, estimator: Paired | Unpaired, options: Options) -> Change | None:
    """As it stands until it proves significant."""
    if not (shift := estimator.shift(subject)):
        return None
    tolerance = options.tolerated(subject.name, role.metric, subject.old.value, ON_ONE_MACHINE)
    low, high = shift.change.interval
    return Change(
        metric=role.metric,
        main=role.main,
        old=subject.old.value,
        new=subject.new.value,
        size=shift.change.value,
        raw=shift.raw,
        tolerance=tolerance,
        interval=(low, high),
        p_value=shift.p_value,
        significant=False,
        reach=max(high, tolerance),
        precise=-tolerance <= low and high <= tolerance,
        samples=shift.processes,
        excesses=[excess - tolerance for excess in shift.excesses],
    )


def _despite_controls(
    found: dict[Role, Changes], sides: Sides, estimator: Unpaired, options: Options
) -> dict[Role, Changes]:
    if not (doubt := controls.distrust(estimator.controls, [sides.old.run.context], sides.new.run.context)):
        return found
    trusted = {name: move for name, move in estimator.controls.items() if name not in doubt.controls}
    wanted = {role: list(changes) for role, changes in found.items()}
    retried = _changes(wanted, sides, replace(estimator, controls=trusted), options)
    return {
        role: controls.despite(
            doubt, changes, [n for n, one in retried[role].items() if controls.is_slower(one)]
        )
        for role, changes in found.items()
    }
