"""Judged rows as JUnit's test cases, and a conclusion's doubts."""

from collections.abc import Sequence

from hipgauge.errors import ExitCode
from hipgauge.render.report import Case, Outcome, Paragraph
from hipgauge.reports.why import why
from hipgauge.verdict import Conclusion, Row, Verdict


def row_case(row: Row, evidence: str = "", *, name: str = "", strict: bool = False) -> Case:
    if row.verdict is Verdict.REGRESSED:
        outcome = Outcome.FAILED
    elif row.obstacle(strict=strict):
        outcome = Outcome.ERROR
    else:
        outcome = Outcome.PASSED if row.verdict in (Verdict.OK, Verdict.IMPROVED) else Outcome.SKIPPED
    return Case(
        name or row.name,
        outcome,
        ": ".join(filter(None, (row.verdict, evidence, row.note, why([row.work]) if row.work else ""))),
    )


def doubt_cases(doubts: Sequence[str]) -> list[Case]:
    return [Case("run/whole", Outcome.ERROR, "; ".join(doubts))] if doubts else []


def further_doubts(conclusion: Conclusion) -> list[Paragraph]:
    """Those that the headline does not give."""
    told = conclusion.exit_code is ExitCode.CANNOT_VOUCH
    return [Paragraph(f"Also, {doubt}.") for doubt in conclusion.doubts[told:]]
