"""What can be compared between a run and its reference, and what is lost. Every command asks here."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hipgauge import fingerprint
from hipgauge.fingerprint import Context
from hipgauge.judge.options import Options
from hipgauge.metric import INSTRUCTIONS, TAIL, Metric
from hipgauge.model import MAIN_METRICS, Status, is_control
from hipgauge.reasons import Cause, Reason
from hipgauge.summary.coverage import Coverage, Measured


class Pairing(NamedTuple):
    """Of one benchmark."""

    main: Metric | None = None
    others: Sequence[Metric] = ()
    reasons: Sequence[Reason] = ()


def pairings(old: Coverage, new: Coverage, options: Options) -> dict[str, Pairing]:
    """For each benchmark of either side that the run did not leave out."""
    names = (name for name in old.benchmarks | new.benchmarks if not new.left_out(name))
    timed = old.timed and new.timed
    return {name: _pairing(name, old, new, options) for name in names if timed or not is_control(name)}


def _pairing(name: str, old: Coverage, new: Coverage, options: Options) -> Pairing:
    before, now = old.benchmarks.get(name, _ABSENT), new.benchmarks.get(name, _ABSENT)
    main = _main_metric(before, now, options.chosen(name))
    others = [metric for metric in before.judged if new.is_ours and metric != main and not is_control(name)]
    expected = [metric for metric in others if new.measures(metric)]
    if main and main.name in before.metrics and (new.timed or new.measures(main)):
        expected.insert(0, main)
    if reason := _why_not_comparable(before, now, expected=bool(expected)):
        return Pairing(reasons=[reason])

    # A run of counts alone looks for leaks only in the benchmarks that it can count.
    looked_at = new.timed or INSTRUCTIONS.name in now.metrics
    expected = [m for m in expected if looked_at or m.counted or m == main or m.name in now.metrics]
    lost = [metric for metric in expected if metric.name not in now.metrics]
    reasons = [_loss(metric, now) for metric in lost if not (metric.counted and before.sporadic)][:1]
    if main and main.name in now.metrics and main.name not in before.metrics and before.main:
        reasons.append(Reason.of(Cause.REFERENCE_LACKS, metric=main.name))
    shared = [metric for metric in expected if metric not in lost]
    if main in shared and main != TAIL and (before.gate_p99 or now.gate_p99):
        shared += [TAIL] if TAIL.name in before.metrics & now.metrics else []
    if not shared and not reasons:
        uncounted = Reason.of(Cause.NOT_COUNTED, message=now.message or before.message)
        reasons = [Reason(Cause.NEW) if now.main or not now.message else uncounted]
    return Pairing(main if main in shared else None, [m for m in shared if m != main], reasons)


_ABSENT = Measured(frozenset())


def _main_metric(before: Measured, now: Measured, chosen: Metric | None) -> Metric | None:
    """The user's, else the best time that both sides have: a median is never set against a mean."""
    if chosen and (chosen.name in before.metrics or chosen.name in now.metrics):
        return chosen
    if not before.main:
        return None
    return Metric.named(max(before.main, now.main or before.main, key=MAIN_METRICS.index))


def _why_not_comparable(before: Measured, now: Measured, *, expected: bool) -> Reason | None:
    if now.status is Status.ERROR:
        return Reason.of(Cause.FAILED, message=now.message)
    if before.status is Status.ERROR:
        return Reason.of(Cause.FAILED_BEFORE, message=before.message)
    if now is _ABSENT:
        return Reason(Cause.MISSING) if expected else Reason.of(Cause.NEVER_MEASURED, message=before.message)
    if now.status is Status.SKIPPED:
        return Reason.of(Cause.SKIPPED if expected else Cause.NEVER_MEASURED, message=now.message)
    if expected and before.revision != now.revision:
        return Reason.of(Cause.REVISED, old=before.revision, new=now.revision)
    return None


def _loss(metric: Metric, now: Measured) -> Reason:
    if metric == INSTRUCTIONS:
        return Reason.of(Cause.COUNT_LOST, message=now.message)
    return Reason.of(Cause.METRIC_LOST, metric=metric.name)


def about_the_run(old: Coverage, new: Coverage, options: Options) -> Iterator[Reason]:
    """The kinds of evidence that only one side has, and the user's metrics that no benchmark has."""
    if unmeasured := sorted(m.name for m in old.judged if new.is_ours and not new.measures(m)):
        yield Reason.of(Cause.NOT_MEASURED_BY_RUN, metrics=unmeasured)
    if unknown := sorted(m.name for m in new.judged if new.is_ours and m.name not in old.metrics):
        yield Reason.of(Cause.NOT_IN_REFERENCE, metrics=unknown)

    wanted: dict[Metric, list[str]] = {}
    for name, now in new.benchmarks.items():
        if (metric := options.chosen(name)) and now.status is Status.OK:
            wanted.setdefault(metric, []).append(name)
    for metric, names in wanted.items():
        if metric.follows_host and not (options.metric or (old.timed and new.timed)):
            continue
        sides = [(old.benchmarks.get(name, _ABSENT), new.benchmarks[name]) for name in names]
        lacking = [
            n for n, both in zip(names, sides, strict=True) if all(metric.name not in s.metrics for s in both)
        ]
        if lacking:
            cause = Cause.IDLE_METRIC if lacking == names else Cause.JUDGED_AS_USUAL
            yield Reason.of(cause, metric=metric.name, some=len(lacking), name=lacking[0])


def conditions(metric: Metric, context: Context) -> dict[str, object]:
    """What moves this metric, as far as the run recorded it. An absent variable is recorded: it was unset."""
    found: dict[str, object] = {
        key.removeprefix("env."): context.get(key)
        for key in metric.depends_on
        if key in context or key.startswith("env.")
    }
    return (
        found | {"method": fingerprint.executable_version(context) >= metric.since} if metric.since else found
    )


def unlike(metric: Metric, old: Context, new: Context) -> list[str]:
    """The conditions in which two runs are known to differ."""
    if metric.fallback and fingerprint.device_of(new).emulator:  # which shares the heap and the thread
        return ["emulator"]
    before, now = conditions(metric, old), conditions(metric, new)
    return [key for key in before if key in now and before[key] != now[key]]
