"""The words that a judge must hand back itself. All its other results are data, and `reports` words them.

`Row.note`, `Conclusion.doubts` and `Judgement.warnings` were released as strings, and a judge cannot import
`reports`, which lies above it.
"""

from collections.abc import Mapping, Sequence

from hipgauge import units

# Notes on a row
NO_TIME = "no time to compare"
UNSEEN_CONTROL = "outside what the baseline has seen"
LEFT_BEHIND = "the controls got faster, and it did not"
TOO_ERRATIC = "slower, but this run is too erratic to tell"
FEW_SLOW_PROCESSES = "most of its processes were not slow"
CONFIRMED, NO_SECOND_FIGURE, CLEARED = "confirmed", "no second figure", "cleared when measured again"
MEASURE_BOTH_AGAIN = "measure both sides with one version"


def joined(*notes: str) -> str:
    return "; ".join(filter(None, notes))


def not_counted(reason: str, *, by_baseline: bool) -> str:
    return f"not counted: {reason or ('no baseline' if by_baseline else 'on one side')}"


def run_lacks(metric: str) -> str:
    return f"the run has no {metric} for it"


def baseline_lacks(metric: str) -> str:
    return f"the baseline has no {metric} for it: learn it again"


def old_side_lacks(metric: str) -> str:
    return f"no {metric} to compare with"


def new_side_lacks(metric: str) -> str:
    return f"it no longer has {metric}"


def only_in(metric: str) -> str:
    return f"in {metric}"


def failed_in(run: str, message: str) -> str:
    return f"in {run}: {message}"


# Doubts and warnings
def no_health_time(baseline: object, name: str) -> str:
    return f"{baseline} has no time for {name}: add a health run with baseline --add"


def judged_as_usual(lacking: Mapping[str, str]) -> list[str]:
    """A warning, if any benchmark lacks the metric that the policy chose. `lacking` has each one's."""
    return [
        f"{len(lacking)} benchmarks lack the policy's metric, and are judged as usual: {name} has no {metric}"
        for name, metric in list(lacking.items())[:1]
    ]


def older_executable(version: str, unknown: Sequence[str]) -> str:
    return (
        f"not judged: {units.count(len(unknown), 'benchmark')} that the baseline has from later versions "
        f"than this run's hipgauge {version}, such as {unknown[0]}. Measure with the newer executable"
    )


def unseen_machine(changes: Mapping[str, float], *, adjusted: bool) -> str:
    listed = ", ".join(f"{name} {units.percent(change)}" for name, change in changes.items())
    widened = ", so small changes in time can hide" * adjusted
    return f"the machine differs from those that the baseline has seen ({listed}){widened}"


def second_look_failed(error: Exception) -> str:
    return f"the suspects could not be measured again: {error}"


def second_look_not_whole(shortfall: str) -> str:
    return f"the second measurement is not whole, so the first stands: {shortfall}"


def second_look_cleared(cleared: Sequence[str], suspects: int) -> str:
    return (
        f"{len(cleared)} of {suspects} suspects, such as {cleared[0]}, were not slower when "
        "measured again; if that recurs, they may be slow only after other benchmarks have run"
    )
