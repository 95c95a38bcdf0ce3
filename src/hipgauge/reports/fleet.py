"""What the two fleet reports say alike."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hipgauge import fingerprint, units
from hipgauge.errors import ExitCode
from hipgauge.fleet.nodes import Node, Problem, Snapshot, repeats
from hipgauge.fleet.survey import settings_that_differ
from hipgauge.reasons import Cause
from hipgauge.render.report import Block, Case, Cell, Origin, Outcome, Table
from hipgauge.reports import why
from hipgauge.reports.benchmarks import doubt_cases, metric_document
from hipgauge.reports.sentences import note, sentence, sentences
from hipgauge.summary.grid import Key
from hipgauge.verdict import Change, Conclusion, Result

_MOST_NAMED = 10
_KINDS = {
    Cause.UNREADABLE: "unreadable",
    **dict.fromkeys((Cause.FILTERED, Cause.ALONE, Cause.NOTHING_COMPARED, Cause.ONLY_WAIVED), "not compared"),
    **dict.fromkeys((Cause.SOMETIMES_FAR_SLOWER, Cause.TOO_ERRATIC, Cause.UNPROVEN), "erratic"),
    Cause.DUPLICATE: "duplicate",
    Cause.OTHER_DEVICE: "other device",
    **dict.fromkeys((Cause.UNPAIRED, Cause.ABSENT, Cause.FEWER_GPUS), "missing"),
    Cause.FAR_FASTER: "far faster",
    Cause.THROTTLED_ONCE: "throttled",
    **dict.fromkeys((Cause.NOT_UPGRADED, Cause.NOTHING_CHANGED), "not upgraded"),
}


def spelled(problem: Problem) -> dict[str, str]:
    kind = _KINDS.get(problem.reason.cause, "incomplete")
    return {"path": str(problem.path), "kind": kind, "detail": sentence(problem.reason)}


def doubts_of(conclusion: Conclusion, problems: Sequence[Problem]) -> list[str]:
    """The problems by kind, since the table has each, and then the doubts about the fleet."""
    kinds = Counter(kind for _, kind in dict.fromkeys((one.path, spelled(one)["kind"]) for one in problems))
    return [
        *(f"{count} {kind}" for kind, count in kinds.items()),
        *sentences(conclusion.doubts[len(problems) :]),
    ]


def headline(finding: str, conclusion: Conclusion, problems: Sequence[Problem]) -> str:
    doubts = "; ".join(doubts_of(conclusion, problems))
    if conclusion.exit_code is ExitCode.CANNOT_VOUCH:
        return f"No verdict on the fleet: {doubts}. {finding}."
    return f"{finding}. Also: {doubts}." if doubts else f"{finding}."


def problem_table(problems: Sequence[Problem]) -> list[Block]:
    rows = [[Cell(text) for text in spelled(problem).values()] for problem in problems]
    return [Table("No verdict on these", ("Run", "Problem", "Detail"), rows, brief=50)] if rows else []


def problem_cases(conclusion: Conclusion, problems: Sequence[Problem]) -> list[Case]:
    cases = [Case("{path}: {kind}".format(**p), Outcome.ERROR, p["detail"]) for p in map(spelled, problems)]
    return cases or doubt_cases(sentences(conclusion.doubts))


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
        yield from (
            f"{one.path} is from the same GPU as {one.reason.facts['twin']}" for one in twins[:_MOST_NAMED]
        )
        if rest := len(twins[_MOST_NAMED:]):
            yield f"an earlier run's GPU is measured again in {units.count(rest, 'more run')}"


def comparison_warnings(device: str, nodes: Sequence[Node], results: Sequence[Result]) -> Iterator[str]:
    if settings := settings_that_differ(nodes):
        name, tally = next(iter(settings.items()))
        some = units.count(len(settings), "benchmark")
        yield f"{device}: the run settings of {some} differ, such as {name}: {tallied(tally)}"
    if any(change.metric.name == "runtime_instructions" for result in results for change in result.changes):
        yield f"{device}: libc, compiler or processor differ, so work is judged by runtime_instructions"


def tallied(tally: Counter[str]) -> str:
    return ", ".join(f"{value} on {count}" for value, count in tally.most_common(4))


def red_changes(slow: Sequence[Result]) -> list[tuple[Result, Change]]:
    """Worst first."""
    found = ((result, change) for result in slow for change in result.changes if change.is_red)
    return sorted(found, key=lambda pair: -pair[1].size)


def slow_text(slow: Sequence[Result]) -> str:
    result, change = red_changes(slow)[0]
    more = f", and {len(slow) - 1} more" if len(slow) > 1 else ""
    text = f"{Key(result.name, change.metric)} {why.amount(change)} against the fleet{more}"
    return "; ".join(filter(None, (text, note(result), *why.reasons_for(result))))


def slow_documents(slow: Sequence[Result]) -> list[dict[str, object]]:
    return [
        {
            "name": result.name,
            "metric": change.metric.name,
            "change": change.fraction,
            "usual": change.old,
            "usual_ns": change.old if change.metric.unit == "ns" and not change.metric.relative else None,
            "deviations": change.deviations,
            "why": "; ".join(why.reasons_for(result)),
            "metrics": {one.metric.name: metric_document(one, result) for one in result.changes},
        }
        for result, change in red_changes(slow)
    ]
