"""The verdict on a row, and the rule that turns rows into an exit code. Every judge shares both."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from hipgauge.errors import ExitCode
from hipgauge.model import Run, Status

GROSS_SLOWDOWN = 0.5
"""A row that cannot rule out a slowdown of this size is blind."""


class Verdict(StrEnum):
    """In the order in which reports list rows."""

    REGRESSED = "regressed"
    ERROR = "error"
    MISSING = "missing"
    INCONCLUSIVE = "inconclusive"
    IMPROVED = "improved"
    WAIVED = "waived"
    SKIPPED = "skipped"
    NEW = "new"
    OK = "ok"


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """What any judged benchmark has. A command adds its own evidence in a subclass."""

    name: str
    verdict: Verdict
    change: float | None = None
    note: str = ""
    expected: bool = True
    """Whether the reference has a figure for it."""
    blind: bool = False
    doubt: str = ""
    """Why it keeps the run from passing, though it is not proven slower. It reads on from "3 benchmarks"."""

    def obstacle(self, *, strict: bool = False) -> str:
        """What it holds against a pass, short of a regression."""
        if self.verdict is Verdict.ERROR:
            return "failed"
        if self.expected and self.verdict in (Verdict.MISSING, Verdict.SKIPPED):
            return "had a figure and now have none"
        if self.verdict is Verdict.INCONCLUSIVE:
            return self.doubt or "are inconclusive (--strict)" * strict
        return ""


@dataclass(frozen=True, slots=True)
class Conclusion:
    exit_code: ExitCode
    doubts: tuple[str, ...]
    """Each reason why the result cannot be vouched for."""

    @classmethod
    def of(cls, red: bool, doubts: Sequence[str]) -> "Conclusion":
        unsure = ExitCode.CANNOT_VOUCH if doubts else ExitCode.PASS
        return cls(ExitCode.REGRESSION if red else unsure, tuple(dict.fromkeys(doubts)))

    @property
    def word(self) -> str:
        return {ExitCode.PASS: "pass", ExitCode.REGRESSION: "regression"}.get(self.exit_code, "incomplete")


def why_not_comparable(run: Run, name: str, revision: int | None) -> tuple[Verdict, str] | None:
    """The verdict on a row that cannot be set against its reference, and why.

    `revision` is the reference's method revision, or None where the reference has no figure.
    """
    if name not in run.benchmarks:
        return Verdict.MISSING, "not in this run"
    measurement = run.worst(name)
    if measurement.status is not Status.OK:
        return Verdict(measurement.status.value), measurement.message
    if revision is None:
        return Verdict.NEW, "nothing to compare it with"
    if revision != measurement.revision:
        return Verdict.ERROR, f"method revision {measurement.revision} against {revision}: learn it again"
    return None


def conclude(
    rows: Sequence[Row], doubts: Sequence[str] = (), *, strict: bool = False, blind_share: float = 0.5
) -> Conclusion:
    """Judge the whole. `rows` leaves out host controls, which describe the machine."""
    obstacles = Counter(filter(None, (row.obstacle(strict=strict) for row in rows)))
    found = [*doubts, *(f"{count} of {len(rows)} benchmarks {what}" for what, count in obstacles.items())]
    compared = [row for row in rows if row.change is not None and row.verdict is not Verdict.WAIVED]
    if not compared and not any(row.verdict is Verdict.WAIVED for row in rows):
        found.append("no benchmark could be compared")
    if (blind := sum(row.blind for row in compared)) > blind_share * len(compared):
        found.append(f"{blind} of {len(compared)} benchmarks are too noisy to rule out a 50% slowdown")
    return Conclusion.of(any(row.verdict is Verdict.REGRESSED for row in rows), found)
