"""What the two fleet reports say alike."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from hipgauge import fingerprint, units
from hipgauge.errors import ExitCode
from hipgauge.fleet.nodes import Node, Problem, Snapshot, repeats
from hipgauge.fleet.stragglers import SlowFigure
from hipgauge.fleet.survey import settings_that_differ
from hipgauge.metric import RUNTIME_INSTRUCTIONS, as_change
from hipgauge.render.report import Block, Case, Cell, Origin, Outcome, Table
from hipgauge.reports.cases import doubt_cases
from hipgauge.reports.why import why
from hipgauge.verdict import Conclusion

_MOST_NAMED = 10
_PROBLEMS = {
    "unreadable": ("unreadable", "{all}"),
    "no figure": ("unreadable", "no benchmark has a figure"),
    "no results": ("unreadable", "{all}"),
    "filtered": ("not compared", "--filter matches none of its benchmarks"),
    "alone": ("not compared", "no other GPU here is {0}"),
    "nothing shared": ("not compared", "no other run has a figure for any of its benchmarks"),
    "all waived": ("not compared", "all its benchmarks are waived"),
    "erratic": ("erratic", "{0} is {1}"),
    "faults": ("incomplete", "{all}"),
    "lacking": ("incomplete", "{0} of its benchmarks cannot be compared, such as {1} ({2})"),
    "duplicate": ("duplicate", "the same GPU as {0}"),
    "other device": ("other device", "was {0}, and is {1}"),
    "missing": ("missing", "this GPU has no run from {0} the upgrade"),
    "absent": ("missing", "its node has this GPU, but no run of it"),
    "not upgraded": ("not upgraded", "it still has {all}"),
    "nothing changed": ("not upgraded", "its fingerprint is the same (if it should be: --assume-upgraded)"),
}


def spelled(problem: Problem) -> dict[str, str]:
    kind, template = _PROBLEMS[problem.cause]
    detail = template.format(*problem.facts, all="; ".join(map(str, problem.facts)))
    return {"path": str(problem.path), "kind": kind, "detail": detail}


def conclude_fleet(red: bool, problems: Sequence[Problem], doubts: Sequence[str]) -> Conclusion:
    kinds = Counter(spelled(problem)["kind"] for problem in problems)
    return Conclusion.of(red, [*(f"{count} {kind}" for kind, count in kinds.items()), *doubts])


def headline(finding: str, conclusion: Conclusion) -> str:
    doubts = "; ".join(conclusion.doubts)
    if conclusion.exit_code is ExitCode.CANNOT_VOUCH:
        return f"Cannot vouch for the fleet: {doubts}. {finding}."
    return f"{finding}. Also: {doubts}." if doubts else f"{finding}."


def problem_table(problems: Sequence[Problem]) -> list[Block]:
    rows = [[Cell(text) for text in spelled(problem).values()] for problem in problems]
    return [Table("Not vouched for", ("Run", "Problem", "Detail"), rows, brief=50)] if rows else []


def problem_cases(conclusion: Conclusion, problems: Sequence[Problem]) -> list[Case]:
    cases = [Case("{path}: {kind}".format(**p), Outcome.ERROR, p["detail"]) for p in map(spelled, problems)]
    return cases or doubt_cases(conclusion.doubts)


def notices(nodes: Sequence[Node]) -> list[str]:
    return sorted({notice for node in nodes for notice in fingerprint.notices(node.context)})


def identity(node: Node) -> dict[str, object]:
    device = fingerprint.device_of(node.context).slug
    return {"path": node.path, "host": node.context.get("host_name"), "gpu_uuid": node.uuid, "device": device}


def origin(name: object, nodes: Sequence[Node]) -> Origin:
    gpus = dict.fromkeys(filter(None, (Origin.of(name, node.context).gpu for node in nodes)))
    days = sorted(filter(None, {node.context.get("date", "")[:10] for node in nodes}))
    return Origin(str(name), units.listed(list(gpus)), " to ".join(dict.fromkeys(days[:1] + days[-1:])))


def reading_warnings(*snapshots: Snapshot) -> Iterator[str]:
    if passed_over := [str(path) for one in snapshots for path in one.passed_over]:
        yield f"these hold no run, and are passed over: {units.listed(passed_over, _MOST_NAMED)}"
    said = [warning for one in snapshots for node in one.nodes for warning in node.warnings]
    yield from said[:_MOST_NAMED]
    if rest := len(said[_MOST_NAMED:]):
        yield f"{units.count(rest, 'more warning')} from reading the runs: hipgauge show RUN gives them"
    if len(snapshots) == 1:  # in an upgrade, these are problems
        twins = list(repeats(snapshots[0].nodes))
        yield from (f"{one.path} is from the same GPU as {one.facts[0]}" for one in twins[:_MOST_NAMED])
        if rest := len(twins[_MOST_NAMED:]):
            yield f"an earlier run's GPU is measured again in {units.count(rest, 'more run')}"


def comparison_warnings(device: str, nodes: Sequence[Node], counts: Collection[object]) -> Iterator[str]:
    if settings := settings_that_differ(nodes):
        name, tally = next(iter(settings.items()))
        rows = units.count(len(settings), "benchmark")
        yield f"{device}: the run settings of {rows} differ, such as {name}: {tallied(tally)}"
    if RUNTIME_INSTRUCTIONS in counts:
        yield f"{device}: libc or the compiler differs, so work is judged by runtime_instructions"
    elif not counts and sum(node.has(work=True) for node in nodes) > 1:
        yield f"{device}: its counts of work cannot be compared, so time alone is judged"


def tallied(tally: Counter[str]) -> str:
    return ", ".join(f"{value} on {count}" for value, count in tally.most_common(4))


def excess(slow: SlowFigure) -> str:
    metric = slow.key.metric
    return metric.spell_change(
        as_change(slow.excess), *map(metric.value, (slow.usual, slow.usual + slow.excess))
    )


def slow_text(slow: Sequence[SlowFigure]) -> str:
    worst, others = slow[0], len({one.key.name for one in slow}) - 1
    text = f"{worst.key} {excess(worst)} against the fleet" + f", and {others} more" * bool(others)
    return "; ".join(filter(None, (text, worst.note, reason(worst))))


def reason(slow: SlowFigure) -> str:
    return why([slow.work], time_moved=not slow.key.metric.is_work) if slow.work else ""
