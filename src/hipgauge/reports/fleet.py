"""What the two fleet reports say alike."""

from collections import Counter
from collections.abc import Sequence

from hipgauge import fingerprint, units
from hipgauge.errors import ExitCode
from hipgauge.fleet.nodes import Node, Problem
from hipgauge.fleet.survey import Slow
from hipgauge.render.report import (
    Block,
    Case,
    Cell,
    Outcome,
    Table,
    Tone,
)
from hipgauge.verdict import Conclusion


def conclude_fleet(red: bool, problems: Sequence[Problem], doubts: Sequence[str]) -> Conclusion:
    kinds = Counter(problem.kind for problem in problems)
    found = (*(f"{count} {kind}" for kind, count in kinds.items()), *doubts)
    return Conclusion(
        ExitCode.REGRESSION if red else ExitCode.CANNOT_VOUCH if found else ExitCode.PASS, found
    )


def headline(finding: str, conclusion: Conclusion) -> str:
    doubts = "; ".join(conclusion.doubts)
    if conclusion.exit_code is ExitCode.CANNOT_VOUCH:
        return f"Cannot vouch for the fleet: {doubts}. {finding}."
    return f"{finding}. Also: {doubts}." if doubts else f"{finding}."


def problem_table(problems: Sequence[Problem]) -> list[Block]:
    rows = [[Cell(str(one.path)), Cell(one.kind, tone=Tone.UNSURE), Cell(one.detail)] for one in problems]
    return [Table("Not vouched for", ("Run", "Problem", "Detail"), rows, brief=50)] if rows else []


def doubt_cases(conclusion: Conclusion, problems: Sequence[Problem]) -> list[Case]:
    if conclusion.doubts and not problems:
        return [Case("fleet", Outcome.ERROR, "; ".join(conclusion.doubts))]
    return [Case(f"{one.path}: {one.kind}", Outcome.ERROR, one.detail) for one in problems]


def notices(nodes: Sequence[Node]) -> list[str]:
    return sorted({notice for node in nodes for notice in fingerprint.notices(node.context)})


def identity(node: Node) -> dict[str, object]:
    return {
        "path": node.path,
        "host": node.context.get("host_name"),
        "gpu_uuid": node.uuid,
        "device": fingerprint.device_of(node.context).slug,
    }


def slow_text(slow: Sequence[Slow]) -> str:
    more = f" and {len(slow) - 1} more" if len(slow) > 1 else ""
    return f"{slow[0].key} {units.percent(slow[0].change)} against the fleet{more}"
