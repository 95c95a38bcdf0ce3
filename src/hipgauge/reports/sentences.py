"""Each reason in words. A phrase about one benchmark or GPU follows its name."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from hipgauge import units
from hipgauge.reasons import Cause, Reason
from hipgauge.verdict import GROSS_SLOWDOWN, Result, Verdict

_HOUR, _DAY = 3600, 86400


def _age(seconds: float) -> str:
    return f"{seconds / _DAY:.1f} days" if seconds > 2 * _DAY else f"{seconds / _HOUR:.1f} hours"


_PHRASES: dict[Cause, str | Callable[[Mapping[str, Any]], str]] = {
    # A benchmark cannot be compared.
    Cause.FAILED: "{message}",
    Cause.FAILED_BEFORE: "in the earlier run: {message}",
    Cause.REVISED: "method revision {new} against {old}: accept the new one, or measure both sides alike",
    Cause.MISSING: "not in this run",
    Cause.SKIPPED: "{message}",
    Cause.METRIC_LOST: "this run has no {metric} for it",
    Cause.COUNT_LOST: lambda facts: facts["message"] or "no counting process has it",
    Cause.REFERENCE_LACKS: "there is no earlier {metric} to compare with",
    Cause.NEVER_MEASURED: lambda facts: facts["message"] or "not in this run",
    Cause.NOT_COUNTED: "not counted: {message}",
    Cause.NEW: "nothing to compare it with",
    # A change is in doubt.
    Cause.SOMETIMES_FAR_SLOWER: "far slower in {slow} of {processes} processes",
    Cause.TOO_ERRATIC: "slower in most processes, but this run is too erratic to prove it",
    Cause.UNPROVEN: "signs of a large slowdown, but no proof",
    Cause.HIDDEN_BY_FAST_HOST: "slower than it should be on a host this fast",
    Cause.NEW_KERNEL: "slower, unless adjusted by controls that a new kernel or kernel driver may have moved",
    Cause.LONE_CONTROL: "slower, unless excused by {controls[0]}, which slowed down alone",
    Cause.ZERO_COUNT: "its count of instructions is zero",
    Cause.COLLAPSED: "its count collapsed from {old:,.0f} to {new:,.0f} instructions, while its time stayed",
    Cause.WORK_MAY_HAVE_MOVED: "less work, but it may have moved to the thread that now dispatches",
    Cause.COUNTED_BY_OLDER: "a little more work, but an older hipgauge counted it: use the newer executable",
    Cause.STRICT: "inconclusive, which --strict does not let pass",
    # Remarks on a change
    Cause.MOSTLY_FAR_SLOWER: "far slower in {slow} of {processes} processes",
    Cause.FEW_SLOW_PROCESSES: "most of its processes were not slow",
    Cause.NO_SAVING: "less work here is no saving, since another thread has a part in the call",
    Cause.OFFSET_BY_TIME: "excused by the gain in time",
    Cause.TOO_SMALL_TO_MATTER: "excused, since that cannot be 1% of its time",
    Cause.CONFIRMED: "confirmed when measured again",
    Cause.NOT_MEASURED_AGAIN: "no second measurement",
    Cause.IN_DOUBT_AGAIN: "in doubt when measured again",
    Cause.CLEARED: "cleared when measured again",
    # The policy
    Cause.OVER_BUDGET: "{metric} {value} is over its budget of {limit}",
    Cause.UNDER_BUDGET: "{metric} {value} is under its budget of {limit}",
    Cause.NOTHING_TO_BUDGET: "it has no {metric} to hold to its budget",
    Cause.IDLE_BUDGET: "the budget for {pattern} matches no benchmark",
    Cause.IDLE_METRIC: "{metric} is to be judged, but none of the benchmarks has it, such as {name}",
    Cause.IDLE_PATTERN: "the policy's pattern {pattern} matches no benchmark",
    Cause.JUDGED_AS_USUAL: "{some} benchmarks have no {metric}, and are judged as usual, such as {name}",
    Cause.WAIVED: "{verdict}, waived until {waiver.expires}: {waiver.reason}",
    Cause.EXPIRED: (
        "the waiver for {waiver.pattern} expired on {waiver.expires} and no longer holds ({waiver.reason})"
    ),
    # A run
    Cause.INCOMPLETE: "{detail}",
    Cause.NOTHING_COMPARED: "no benchmark could be compared",
    Cause.ONLY_WAIVED: "no benchmark could be compared, other than waived ones",
    Cause.TOO_NOISY: (
        "{some} of {all} benchmarks are too noisy, or too new, to rule out a "
        f"{GROSS_SLOWDOWN:.0%} slowdown"
    ),
    Cause.THROTTLED: "throttled",
    Cause.NO_HEALTH_TIME: "{baseline} has no time for {name}: add a health run with baseline --add",
    Cause.NOT_MEASURED_BY_RUN: lambda facts: (
        f"not judged, since this run lacks them: {', '.join(facts['metrics'])}"
    ),
    Cause.NOT_IN_REFERENCE: lambda facts: (
        f"not judged, since there is nothing to compare them with: {', '.join(facts['metrics'])}"
    ),
    Cause.OTHER_CONDITIONS: lambda facts: (
        f"{facts['metric'].name} is not judged where no earlier run has the same "
        + " and ".join(facts["fields"])
        + (f": {facts['metric'].fallback} stands in for it" if facts["metric"].fallback else "")
    ),
    Cause.OTHER_DISPATCH: (
        "this run dispatches on the {thread}, unlike its reference. Only the calling thread is counted, so "
        "less work is no improvement here"
    ),
    Cause.OLDER_EXECUTABLE: lambda facts: (
        f"not judged: {units.count(facts['some'], 'benchmark')} that the baseline has from later versions "
        f"than this run's hipgauge {facts['version']}, such as {facts['name']}. Use the newer executable"
    ),
    Cause.UNREADABLE_TREES: "no call paths are given: {detail}",
    Cause.SECOND_LOOK_FAILED: "the suspects could not be measured again, so they stay red: {detail}",
    Cause.SECOND_LOOK_CLEARED: (
        "{some} of {all} suspects, such as {name}, were not worse when measured again; if that recurs, they "
        "may be slow only after other benchmarks have run"
    ),
    # A history
    Cause.TOO_FEW_RUNS: lambda facts: (
        f"too early to tell, with {units.count(facts['runs'], 'run')}: a step needs {facts['needed']}"
    ),
    Cause.RECENT_JUMP: lambda facts: (
        f"far worse in the last {'run' if facts['runs'] == 1 else 'two runs'}, "
        "and three such runs would prove the step"
    ),
    Cause.BEHIND_SIBLINGS: "it keeps taking {ratio:.1f} times as long here as on the node's other GPUs",
    Cause.FILES_LOST: "the files of run {run} are lost, so its budgets cannot be checked",
    Cause.STALE: lambda facts: f"run {facts['run']}, the latest, is {_age(facts['age'])} old: past --max-age",
    Cause.IN_THE_FUTURE: "run {run} is dated {date}, in the future, and hides later ones: history exclude it",
    Cause.GPU_STOPPED: lambda facts: f"it missed the other GPUs' last {units.count(facts['nights'], 'run')}",
    # A GPU of a fleet
    Cause.UNREADABLE: lambda facts: facts["detail"] or "no benchmark has a measurement",
    Cause.FILTERED: "--filter matches none of its benchmarks",
    Cause.ALONE: "no other GPU here is {device}",
    Cause.DUPLICATE: "the same GPU as {twin}",
    Cause.OTHER_DEVICE: "was {old}, and is {new}",
    Cause.UNPAIRED: "this GPU has no run from {when} the upgrade",
    Cause.ABSENT: "its node has this GPU, but no run of it",
    Cause.FEWER_GPUS: "it lists {count} GPUs, where the other nodes list {usual}",
    Cause.FAR_FASTER: lambda facts: (
        f"{facts['name']} takes {facts['share']:.0%} of its usual time on "
        f"{units.count(facts['some'], 'GPU')}, such as this one: all others may be slow"
    ),
    Cause.NOT_UPGRADED: lambda facts: f"it still has {'; '.join(facts['stale'])}",
    Cause.NOTHING_CHANGED: "its fingerprint is the same (if it should be: --assume-upgraded)",
    Cause.OTHER_SOFTWARE: "other software",
    Cause.FARED_WORSE: "fared far worse than the rest",
    Cause.THROTTLED_ONCE: "it was throttled only {when} the upgrade",
    Cause.BREAKS_BUDGET: lambda facts: f"{facts['name']}: {sentence(facts['breach'])}",
}

_OUTCOMES = {
    Verdict.ERROR: "failed or could not be compared",
    **dict.fromkeys((Verdict.MISSING, Verdict.SKIPPED), "went unmeasured"),
}


def sentence(reason: Reason) -> str:
    phrase = _PHRASES[reason.cause]
    text = phrase.format_map(reason.facts) if isinstance(phrase, str) else phrase(reason.facts)
    if not (names := reason.facts.get("benchmarks")):
        return text
    outcome = _OUTCOMES.get(reason.facts["verdict"], "got no verdict")
    if len(names) == 1:
        return f"{names[0]} {outcome}: {text}"
    return f"{len(names)} benchmarks {outcome}, such as {names[0]}: {text}"


def sentences(reasons: Iterable[Reason]) -> list[str]:
    return list(dict.fromkeys(map(sentence, reasons)))


def note(result: Result) -> str:
    return "; ".join(sentences(result.reasons))
