"""The verdict on a benchmark, from its changes, and the exit code, from the verdicts."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import median_low

from hipgauge.errors import ExitCode
from hipgauge.judge.options import Options
from hipgauge.metric import (
    ALLOCATIONS,
    ALLOCATOR_INSTRUCTIONS,
    INSTRUCTIONS,
    ON_OTHER_THREADS,
    RUNTIME_INSTRUCTIONS,
)
from hipgauge.reasons import Cause, Reason
from hipgauge.stats import constants as k
from hipgauge.verdict import Change, Conclusion, Details, Result, Verdict

_STATUSES = {
    **dict.fromkeys((Cause.FAILED, Cause.FAILED_BEFORE, Cause.REVISED), Verdict.ERROR),
    **dict.fromkeys((Cause.METRIC_LOST, Cause.REFERENCE_LACKS, Cause.NOTHING_TO_BUDGET), Verdict.ERROR),
    **dict.fromkeys((Cause.SKIPPED, Cause.NEVER_MEASURED, Cause.NOT_COUNTED), Verdict.SKIPPED),
    Cause.MISSING: Verdict.MISSING,
    Cause.NEW: Verdict.NEW,
}


def decide(
    name: str,
    changes: Sequence[Change] = (),
    reasons: Sequence[Reason] = (),
    details: Details | None = None,
    *,
    other_dispatch: bool = False,
) -> Result:
    """A benchmark regresses if any of its metrics does, unless that change is excused.

    `other_dispatch` says that one side dispatches on a thread whose work is not counted.
    """
    details = details or {}
    alone = Result(
        name=name,
        verdict=Verdict.OK,
        changes=[_on_its_own(_beside_allocator(change, details, changes)) for change in changes],
        own_reasons=reasons,
        details=details,
    )
    weighed = [_weighed(change, alone, other_dispatch) for change in alone.changes]
    return revised(alone, changes=weighed)


def revised(result: Result, *reasons: Reason, changes: Sequence[Change] | None = None) -> Result:
    """With further reasons, or with other changes that have their verdicts."""
    changes = result.changes if changes is None else changes
    result = replace(result, verdict=Verdict.OK, changes=changes, own_reasons=[*result.own_reasons, *reasons])
    return replace(result, verdict=_verdict(result))


def _verdict(result: Result) -> Verdict:
    if any(one.is_red for one in result.changes) or any(one.is_red for one in result.own_reasons):
        return Verdict.REGRESSED
    if obstacle := result.obstacle:
        return _STATUSES.get(obstacle.cause, Verdict.INCONCLUSIVE)
    if statuses := [_STATUSES[reason.cause] for reason in result.own_reasons if reason.cause in _STATUSES]:
        return statuses[0]
    if any(one.verdict is Verdict.IMPROVED for one in result.changes if one.main or one.metric.is_steady):
        return Verdict.IMPROVED
    deciding = [result.main] if result.main else [one for one in result.changes if one.is_work]
    return (
        Verdict.INCONCLUSIVE if any(one.verdict is Verdict.INCONCLUSIVE for one in deciding) else Verdict.OK
    )


def _on_its_own(change: Change) -> Change:
    if change.metric == INSTRUCTIONS and not change.new:
        return _in_doubt(change, Cause.ZERO_COUNT)
    beyond = change.significant and abs(change.size) > change.tolerance
    if beyond and change.size > 0:
        return replace(change, verdict=Verdict.REGRESSED)
    if doubted := despite_scatter(change):
        return doubted
    if change.reason and change.reason.blocks:
        return replace(change, verdict=Verdict.INCONCLUSIVE)
    if beyond:
        return replace(change, verdict=Verdict.IMPROVED)
    least = change.size if change.raw is None else min(change.size, change.raw)
    if (
        (change.main or change.is_work)
        and not change.reason
        and least > max(k.NEARLY_DOUBLE, change.tolerance)
    ):
        return _in_doubt(change, Cause.UNPROVEN)
    return replace(
        change, verdict=Verdict.OK if change.precise and not change.too_noisy else Verdict.INCONCLUSIVE
    )


def despite_scatter(change: Change) -> Change | None:
    """A run's own scatter widens its limit, and so may cast doubt. It must never make a slowdown pass."""
    count = len(change.excesses)
    few = count < k.FEWEST_TO_SINGLE_ONE_OUT  # and so easily disturbed together
    bars = (k.GROSSLY_BEYOND if few else k.CLEARLY_BEYOND, k.GROSSLY_BEYOND)
    clear, gross = (sum(excess > bar for excess in change.excesses) for bar in bars)
    if 2 * clear > count:
        reason = Reason.of(Cause.MOSTLY_FAR_SLOWER, slow=clear, processes=count)
        return replace(change, verdict=Verdict.REGRESSED, reason=reason)
    if not change.main or change.reason:
        return None
    if gross > 1 or 2 * clear >= max(count, k.FEWEST_TO_SINGLE_ONE_OUT):
        cause = Cause.UNPROVEN if change.single_shot else Cause.SOMETIMES_FAR_SLOWER
        return _in_doubt(change, cause, slow=clear, processes=count)
    # Interference only adds time. If any repetition was as fast as ever, the code still can be.
    if not few and median_low(change.excesses) > 0 and change.best > change.tolerance:
        return _in_doubt(change, Cause.TOO_ERRATIC)
    return None


def _beside_allocator(change: Change, details: Details, changes: Sequence[Change]) -> Change:
    """What `malloc` executes depends on the heap, so it may move while the calls of it stay the same."""
    if change.metric != INSTRUCTIONS or not (change.old and change.new and change.significant):
        return change
    if all(allocator := details.get(ALLOCATOR_INSTRUCTIONS.name, (0, 0))):
        same_calls = not any(one.significant for one in changes if one.metric == ALLOCATIONS)
        without = max(change.new - (allocator[1] - allocator[0]), 1) / change.old
        is_explained = same_calls and abs(math.log(without)) <= (change.limit or change.tolerance)
        return replace(change, significant=False) if is_explained else change
    # A run that does not count the allocator apart: all that lies outside the runtime may be the allocator's.
    old, new = details.get(RUNTIME_INSTRUCTIONS.name, (0, 0))
    if (
        ALLOCATOR_INSTRUCTIONS.name in details
        or not old
        or abs(new / old - 1) > math.expm1(change.tolerance) / 2
    ):
        return change
    limit = math.log1p(k.ALLOCATOR_NOISE * max(change.old - old, 0) / change.old)
    return replace(change, significant=False, limit=limit) if abs(change.size) <= limit else change


def _weighed(change: Change, result: Result, other_dispatch: bool) -> Change:
    """A change in the light of its benchmark's other metrics."""
    time = result.main if result.main and result.main.metric.follows_host else None
    faster = time if time and time.verdict is Verdict.IMPROVED else None
    if change.main or not change.moved:
        return change
    if change.verdict is Verdict.IMPROVED:
        return _as_saving(change, result, time, other_dispatch) if change.metric.nanoseconds else change
    if faster and (change.metric.nanoseconds or _only_beside_time(change, faster)):
        return replace(change, reason=Reason(Cause.OFFSET_BY_TIME))
    if _is_negligible(change, result):
        return replace(change, reason=Reason(Cause.TOO_SMALL_TO_MATTER))
    return change


def _only_beside_time(change: Change, time: Change) -> bool:
    """Whether a multiple of the typical time rose only because that time fell."""
    metric = change.metric
    size = metric.cost(change.new * math.exp(time.size)) - metric.cost(change.old)
    return metric.relative and size <= (change.limit or change.tolerance)


def _is_negligible(change: Change, result: Result) -> bool:
    """It goes by the old time, so that a slower run earns no larger allowance."""
    cost = abs(change.new - change.old) * change.metric.nanoseconds
    return bool(cost and result.typical_times and cost < k.NEGLIGIBLE_SHARE * result.typical_times[0])


def _as_saving(change: Change, result: Result, time: Change | None, other_dispatch: bool) -> Change:
    """Less work is an improvement only if it is really gone."""
    if other_dispatch and not time:
        return _in_doubt(change, Cause.WORK_MAY_HAVE_MOVED)
    if other_dispatch or any(one.is_red for one in result.changes if one.metric in ON_OTHER_THREADS):
        return _in_doubt(change, Cause.NO_SAVING)
    if change.is_work and change.size < -k.COLLAPSE and time and time.verdict is not Verdict.IMPROVED:
        return _in_doubt(change, Cause.COLLAPSED, old=change.old, new=change.new)
    return replace(change, verdict=Verdict.OK) if _is_negligible(change, result) else change


def _in_doubt(change: Change, cause: Cause, **facts: object) -> Change:
    return replace(change, verdict=Verdict.INCONCLUSIVE, reason=Reason(cause, facts))


def obstacle_of(result: Result, options: Options) -> Reason | None:
    """With `--strict`, that includes a benchmark that is merely inconclusive."""
    verdicts = (result.verdict, result.main.verdict if result.main else None)
    unsure = result.verdict not in (Verdict.REGRESSED, Verdict.WAIVED) and Verdict.INCONCLUSIVE in verdicts
    return result.obstacle or (Reason(Cause.STRICT) if options.strict and unsure else None)


def obstacles(results: Iterable[Result], options: Options) -> Iterator[Reason]:
    """One for each cause, which names all the benchmarks that have it."""
    by_cause = defaultdict(list)
    for result in results:
        if obstacle := obstacle_of(result, options):
            by_cause[obstacle.cause].append((result, obstacle))
    for cause, found in by_cause.items():
        names, (first, obstacle) = [result.name for result, _ in found], found[0]
        yield Reason(cause, {**obstacle.facts, "benchmarks": names, "verdict": first.verdict})


def conclude(results: Sequence[Result], reasons: Sequence[Reason], options: Options) -> Conclusion:
    """The exit code is 0 only with evidence for all that was asked. `reasons` concern the run as a whole."""
    judged = [result for result in results if not result.control]
    doubts = [*(reason for reason in reasons if reason.blocks), *obstacles(judged, options)]
    compared = [result for result in judged if result.changes and result.verdict is not Verdict.WAIVED]
    if not compared:
        waived = any(result.verdict is Verdict.WAIVED for result in judged)
        doubts.append(Reason(Cause.ONLY_WAIVED if waived else Cause.NOTHING_COMPARED))
    noisy = sum(not any(result.covered_by) and not result.obstacle for result in compared)
    if noisy > options.policy.blind_share * len(compared):
        doubts.append(Reason.of(Cause.TOO_NOISY, some=noisy, all=len(compared)))
    red = any(r.verdict is Verdict.REGRESSED for r in judged) or any(reason.is_red for reason in reasons)
    remarks = [reason for reason in reasons if not reason.blocks and not reason.is_red]
    return Conclusion(_exit_code(red, bool(doubts)), doubts, remarks)


def worst_of(conclusions: Sequence[Conclusion], reasons: Sequence[Reason] = ()) -> Conclusion:
    """For several sides, devices or GPUs together. `reasons` concern them all."""
    red = any(one.exit_code is ExitCode.REGRESSION for one in conclusions) or any(r.is_red for r in reasons)
    doubts = [*(r for r in reasons if r.blocks), *(doubt for one in conclusions for doubt in one.doubts)]
    remarks = [
        *(r for r in reasons if not r.blocks and not r.is_red),
        *(r for one in conclusions for r in one.remarks),
    ]
    return Conclusion(_exit_code(red, bool(doubts)), doubts, remarks)


def _exit_code(red: bool, in_doubt: bool) -> ExitCode:
    if red:
        return ExitCode.REGRESSION
    return ExitCode.CANNOT_VOUCH if in_doubt else ExitCode.PASS
