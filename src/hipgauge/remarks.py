"""The words that a judge must hand back itself. All its other results are data, and `reports` words them.

`Row.note`, `Conclusion.doubts` and the warnings of `gate.judge` and `policy.enforce` were released as
strings, and a judge cannot import `reports`, which lies above it.
"""

from collections.abc import Mapping, Sequence

from hipgauge import units

# Notes on a row that has nothing to be compared with
NOT_IN_RUN = "not in this run"
NO_REFERENCE = "nothing to compare it with"
NO_TIME = "no time to compare"
LEARN_AGAIN, MEASURE_BOTH_AGAIN = "learn it again", "measure both sides with one version"
NOT_COUNTED = "not counted: {reason}"
NO_BASELINE, ON_ONE_SIDE = "no baseline", "on one side"
REVISED = "method revision {new} against {old}: {remedy}"
FAILED_IN = "in {run}: {message}"
RUN_LACKS = "the run has no {metric} for it"
BASELINE_LACKS = "the baseline has no {metric} for it: " + LEARN_AGAIN
OLD_SIDE_LACKS = "no {metric} to compare with"
NEW_SIDE_LACKS = "it no longer has {metric}"

# Notes on a row's evidence
UNSEEN_CONTROL = "outside what the baseline has seen"
LEFT_BEHIND = "the controls got faster, and it did not"
TOO_ERRATIC = "slower, but this run is too erratic to tell"
FEW_SLOW_PROCESSES = "most of its processes were not slow"
FAR_SLOWER = "far slower in {slow} of {processes} processes"
UNLESS_BELIEVED = "slower, unless {controls} can be believed"
UNSTEADY_COUNT = "more work, but its count is unsteady in this run"
LESS_WORK_HERE = "less work, but another thread dispatches"
IN_NO_COUNT = "no counting process has it"
ONLY_IN = "in {metric}"
CONFIRMED, NO_SECOND_FIGURE, CLEARED = "confirmed", "no second figure", "cleared when measured again"
SECOND_IN_DOUBT = "in doubt when measured again"

# Why a measurement in turns fell short, beside the causes that its processes give
NOT_ASKED = "not asked for"
NO_TIME_FOR_A_TURN = "--time ended within the first turn"
NO_TIME_TO_COUNT = "that takes over {share:.0%} of --time: allow more, or pass --no-work"
DOES_NOT_LOAD = "it does not load: {error}"

# What a policy adds
NOTHING_TO_BUDGET = "it has no {metric} to hold to its budget"
OVER_BUDGET = "{metric} {figure} is over its budget of {limit}"
UNDER_BUDGET = "{metric} {figure} is under its budget of {limit}"
WAIVED = "{verdict}, waived until {waiver.expires}: {waiver.reason}"
EXPIRED = "the waiver for {waiver.pattern} expired on {waiver.expires} and no longer holds ({waiver.reason})"
IDLE_PATTERN = "the policy's pattern {pattern} matches no benchmark"
BUDGET_NOT_CHECKED = "the budget for {pattern} is not checked, since the run has no times"

# What keeps rows from passing. Each reads on from "3 benchmarks".
FAILED = "failed"
FIGURE_LOST = "had a figure and now have none"
COUNT_LOST = "were counted before and are not now"
STRICTLY_INCONCLUSIVE = "are inconclusive (--strict)"
SOMETIMES_FAR_SLOWER = "are far slower in several processes"
UNPROVEN = "show signs of a large slowdown, but no proof"
ONLY_ADJUSTED = "are slower than they should be on a host this fast"
WORK_MOVED = "may have moved work to another thread"
NEW_KERNEL = "are slower unless adjusted by controls that the new kernel or kernel driver may have moved"
LONE_CONTROL = "are slower unless excused by {control}, which slowed down alone"

# Doubts about the whole
OBSTRUCTED = "{some} of {all} benchmarks {obstacle}, such as {name}"
NONE_COMPARED = "no benchmark could be compared"
ONLY_WAIVED_COMPARED = NONE_COMPARED + ", other than waived ones"
NONE_HAS_METRIC = "no benchmark has {metric} on both sides"
TOO_NOISY = "{some} of {all} benchmarks are too noisy to rule out a {slowdown:.0%} slowdown"
NO_HEALTH_TIME = "{baseline} has no time for {name}: add a health run with baseline --add"

# Why a run is not whole
HOLLOW = "{some} of {all} benchmarks are absent from some processes: {process} lacks {name}"
COPIED = "{copy} is a copy of {original}"
MIXED_REVISIONS = "its processes measured {name} by method revisions {revisions}"
SOME_FAILED = "{run}: {some} failed, such as {name}: {message}"

# What a baseline lacks, or left out as it learned
FEW_RUNS = (
    "it rests on {runs}, so its limits are mostly assumed: add {more}, "
    "best from other machines or days (baseline --add)"
)
NO_CONTROLS = "it has no controls, so it cannot tell a slow machine from slow code"
PROVISIONAL = "the baseline is provisional: {reasons}"
LEARNED_BEFORE = "{run} is in the baseline already, as {twin}, and counts once"
FAILURES_LEFT_OUT = "{failures}. Those are left out"
NOT_ACCEPTED = "{some} benchmarks, such as {name}, were not measured and stay as they were"
EVIDENCE_DROPPED = (
    "{some} benchmarks, such as {name}, are no longer judged by {kind}, which the accepted runs lack: "
    "--add a run that has it"
)

# What may have distorted a run
DEBUG_BUILD = "hipgauge-bench is a debug build, which adds to every figure: build it as Release"
DISTORTING_VARIABLE = "{name}={value} {effect}: unset it, unless that is what you measure"
VARIABLE_EFFECTS = {
    "CUDA_LAUNCH_BLOCKING": "makes every launch wait for its kernel",
    "HIP_LAUNCH_BLOCKING": "makes every launch wait for its kernel",
    "AMD_SERIALIZE_KERNEL": "makes launches wait",
    "AMD_SERIALIZE_COPY": "makes copies wait",
    "AMD_LOG_LEVEL": "makes the runtime write a log",
    "HIP_TRACE_API": "makes the runtime trace its calls",
    "HSA_ENABLE_DEBUG": "turns on debugging support in the runtime",
    "HSA_TOOLS_LIB": "loads a tool into the runtime",
    "ROCP_TOOL_LIBRARIES": "loads a profiler into the runtime",
    "CUDA_INJECTION64_PATH": "loads a tool into the driver",
    "LD_PRELOAD": "loads a library that can intercept runtime calls",
}
GOVERNOR = "the CPU governor is {governor}, so the host's speed varies: set it to performance"
THROTTLED = "the GPU was throttled ({reasons}): check its cooling and power limit"
HOT = "the GPU reached {celsius:g} °C, near where it throttles: check its cooling"
SHARED_GPU = "{others:g} other {noun} used the GPU: measure when it is free"
UNSTEADY_CLOCK = (
    "the GPU's {part} clock ranged from {low:g} to {high:g} MHz between processes: "
    "lock its clocks for steadier figures"
)

# Why counts cannot be compared in full
OTHER_DISPATCH = (
    "{run} dispatches on the {thread}, unlike its reference. Only the calling thread is counted, "
    "so less work is no improvement here"
)
TIME_ALONE = "{run} has no counts of work, so only its time is judged"
WORK_ALONE = "{run} has only counts of work, and there are none to set them against"
OTHER_HOST_SOFTWARE = (
    "the host's {fields} differ from the reference's, and that changes the work: "
    "only the runtime's own ({metric}) is judged"
)

# The gate's warnings
LACKING_METRIC = "{some} benchmarks lack the policy's metric, and are judged as usual: {example}"
OTHER_SETTINGS = "the run settings changed, which can move a figure: {changes}"
SECOND_LOOK_FAILED = "the suspects could not be measured again: {error}"
SECOND_LOOK_NOT_WHOLE = "the second measurement is not whole, so the first stands: {shortfall}"
SECOND_LOOK_CLEARED = (
    "{some} of {all} suspects, such as {name}, were not slower when measured again; "
    "if that recurs, they may be slow only after other benchmarks have run"
)


def judged_as_usual(lacking: Mapping[str, str]) -> list[str]:
    """A warning, if any benchmark lacks the metric that the policy chose. `lacking` has each one's."""
    return [
        LACKING_METRIC.format(some=len(lacking), example=f"{name} has no {metric}")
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
