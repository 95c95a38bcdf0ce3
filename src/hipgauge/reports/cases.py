"""Judged rows as JUnit's test cases."""

from collections.abc import Sequence

from hipgauge.render.report import Case, Outcome
from hipgauge.verdict import Row, Verdict


def row_case(row: Row, evidence: str = "", *, name: str = "", strict: bool = False) -> Case:
    if row.verdict is Verdict.REGRESSED:
        outcome = Outcome.FAILED
    elif row.obstacle(strict=strict):
        outcome = Outcome.ERROR
    else:
        outcome = Outcome.PASSED if row.verdict in (Verdict.OK, Verdict.IMPROVED) else Outcome.SKIPPED
    return Case(name or row.name, outcome, ": ".join(filter(None, (row.verdict, evidence, row.note))))


def doubt_cases(doubts: Sequence[str]) -> list[Case]:
    return [Case("run/whole", Outcome.ERROR, "; ".join(doubts))] if doubts else []
