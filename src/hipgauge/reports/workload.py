"""What `--workload` adds to a report: the answer, what it rests on and what it leaves out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace

from hipgauge import units
from hipgauge.compare.comparison import Comparison
from hipgauge.render.report import Block, Cell, Paragraph, Report, Sample, Table, Tone
from hipgauge.workload import Cost, Profile, cost_of, shifts

_BRIEF = 6
_WORTH_NAMING = 0.05
"""Of all the changes together."""
_ENOUGH_COVERAGE = 0.8


def with_workload(report: Report, costs: Mapping[str, Cost]) -> Report:
    """`costs` has one for each side that is set against the reference, by its label."""
    prefixes = {label: f"{label}: " * (len(costs) > 1) for label in costs}
    documents = [_document(cost) | {"side": label} for label, cost in costs.items()]
    answers = [Paragraph(prefixes[label] + _answer(cost)) for label, cost in costs.items()]
    ours = [block for label, cost in costs.items() for block in _blocks(cost, prefixes[label])]
    caveat = Paragraph("This is the host's time: a program that is bound by the GPU may not notice.")
    warnings = [warning for cost in costs.values() for warning in _warnings(cost)]
    return replace(
        report,
        blocks=[*answers, ours[0], caveat, *ours[1:], *report.blocks],
        warnings=[*warnings, *report.warnings],
        data={**report.data, "workload": documents[0]} | ({"workloads": documents} if documents[1:] else {}),
        samples=[*report.samples, *(one for label, cost in costs.items() for one in _samples(label, cost))],
    )


def with_compared_workload(
    report: Report, profile: Profile | None, labels: Sequence[str], comparisons: Sequence[Comparison]
) -> Report:
    """`labels` and `comparisons` are as `diff_report` takes them."""
    if profile is None:
        return report
    sides = zip(labels[1:], comparisons, strict=True)
    return with_workload(
        report, {label: cost_of(profile, shifts.of_results(one.results)) for label, one in sides}
    )


def _answer(cost: Cost) -> str:
    if not cost.charges:
        return "This workload's cost is unknown: none of its calls has a benchmark that both sides timed."
    change, low, high = cost.change_ns, cost.low_ns, cost.high_ns
    total = units.duration(cost.profile.time_ns)
    if low <= 0 <= high:
        span = f"{_more_or_less(low)} to {_more_or_less(high)}"
        return f"This workload's time in the runtime shows no clear change ({span}), of {total}."
    span = " to ".join(map(units.duration, sorted((abs(low), abs(high)))))
    notable = _WORTH_NAMING * sum(map(abs, cost.by_kind.values()))
    parts = [
        f"{kind} {'lose' if part > 0 else 'gain'} {units.duration(abs(part))}"
        for kind, part in cost.by_kind.items()
        if abs(part) >= notable
    ]
    return (
        f"This workload would spend {_more_or_less(change)} in the runtime ({span}), of {total}; "
        f"{', '.join(parts[:3])}."
    )


def _more_or_less(change_ns: float) -> str:
    return f"{units.duration(abs(change_ns))} {'less' if change_ns < 0 else 'more'}"


def _signed(change_ns: float) -> str:
    return "+" * (change_ns > 0) + units.duration(change_ns)


def _share(fraction: float) -> str:
    """Rounded down, so that only all is 100%."""
    return f"{int(fraction * 100 + 1e-9)}%"


def _blocks(cost: Cost, prefix: str) -> Iterator[Block]:
    text = f"{prefix}Benchmarks cover {_share(cost.coverage)} of the API time in {cost.profile.path.name}"
    if cost.waiting_ns:
        text += (
            f", and {_share(cost.coverage_without_waits)} of that in calls that do not wait. Calls that can "
            f"wait for the GPU took {units.duration(cost.waiting_ns)}, and are charged only their own cost"
        )
    yield Paragraph(f"{text}.")
    charges = [
        [
            Cell(one.call),
            Cell(f"{one.count:,}", one.count),
            Cell(units.duration(one.time_ns), one.time_ns),
            Cell(
                _signed(one.change_ns),
                one.change_ns,
                Tone.BAD if one.low_ns > 0 else Tone.GOOD if one.high_ns < 0 else Tone.PLAIN,
            ),
            Cell(one.benchmark),
        ]
        for one in cost.charges
    ]
    yield Table(
        f"{prefix}The workload's calls", ("call", "count", "time", "change", "benchmark"), charges, _BRIEF
    )
    gaps = [
        [
            Cell(gap.call),
            Cell(f"{gap.tally.count:,}", gap.tally.count),
            Cell(units.duration(gap.tally.time_ns), gap.tally.time_ns),
            Cell(
                f"no time for {gap.wanted}{'N' * gap.wanted.endswith(':')}" if gap.wanted else "no benchmark"
            ),
        ]
        for gap in cost.gaps
    ]
    yield Table(f"{prefix}Calls not covered", ("call", "count", "time", "why"), gaps, _BRIEF // 2)


def _warnings(cost: Cost) -> Iterator[str]:
    if cost.charges and cost.coverage_without_waits < _ENOUGH_COVERAGE:
        missed = 1 - cost.coverage_without_waits
        yield f"the workload's estimate misses {missed:.0%} of the time in calls that do not wait"
    if any("StreamBeginCapture" in call.name and not call.captured for call in cost.profile.calls):
        yield (
            "the program captures graphs, and a summary cannot tell which launches only added a node, so "
            "all are charged as launches: give a profile with a line for each call"
        )
    unexplained, working = (
        sum(one.unexplained_ns for one in cost.charges),
        cost.profile.time_ns - cost.waiting_ns,
    )
    if unexplained > (1 - _ENOUGH_COVERAGE) * working > 0:
        worst = max(cost.charges, key=lambda one: one.unexplained_ns)
        yield (
            f"{units.duration(unexplained)} of the profile is in calls that took over ten times their "
            f"benchmark's time, most of all {worst.call}: the estimate cannot see a change in first uses "
            "or full queues"
        )
    if unlike := list(dict.fromkeys(one.call for one in cost.charges if one.by_share)):
        yield (
            f"the profile's {', '.join(unlike)} took under a tenth of the benchmark's time, so the change "
            "in percent is applied to the profile's own time: is it from another kind of machine?"
        )


def _document(cost: Cost) -> dict[str, object]:
    changes = {"change_ns": cost.change_ns, "low_ns": cost.low_ns, "high_ns": cost.high_ns}
    return {
        "profile": str(cost.profile.path),
        "coverage": cost.coverage,
        "coverage_without_waits": cost.coverage_without_waits,
        "time_ns": cost.profile.time_ns,
        "waiting_ns": cost.waiting_ns,
        **(changes if cost.charges else dict.fromkeys(changes)),
        "calls": [asdict(charge) for charge in cost.charges],
        "not_covered": [{"call": gap.call, **asdict(gap.tally), "wanted": gap.wanted} for gap in cost.gaps],
    }


def _samples(label: str, cost: Cost) -> Iterator[Sample]:
    labels = {"profile": cost.profile.path.name} | ({"side": label} if label else {})
    about = "The share of the profile's API time that has a benchmark."
    yield Sample("workload_coverage_ratio", about, labels, cost.coverage)
    if cost.charges:
        about = "How much longer the profiled program would spend in the runtime."
        yield Sample("workload_change_seconds", about, labels, cost.change_ns / 1e9)
