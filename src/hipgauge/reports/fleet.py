"""What the two fleet reports say alike."""

from collections import Counter
from collections.abc import Sequence

from hipgauge import fingerprint, units
from hipgauge.errors import ExitCode
from hipgauge.fleet.nodes import Node, Problem
from hipgauge.fleet.survey import SlowFigure
from hipgauge.metric import as_change
from hipgauge.render.report import Block, Case, Cell, Outcome, Table
from hipgauge.reports.cases import doubt_cases
from hipgauge.verdict import Conclusion

_PROBLEMS = {
    "unreadable": ("unreadable", "{all}"),
    "no figure": ("unreadable", "no benchmark has a figure"),
    "faults": ("incomplete", "{all}"),
    "lacking": ("incomplete", "{0} of its benchmarks cannot be compared, such as {1} ({2})"),
    "duplicate": ("duplicate", "the same GPU as {0}"),
    "other device": ("other device", "was {0}, and is {1}"),
    "missing": ("missing", "this GPU has no run from {0} the upgrade"),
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


def slow_text(slow: Sequence[SlowFigure]) -> str:
    more = f" and {len(slow) - 1} more" if len(slow) > 1 else ""
    return f"{slow[0].key} {units.percent(as_change(slow[0].excess))} against the fleet{more}"
