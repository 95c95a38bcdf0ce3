"""The verdict on a row, and the rule that turns rows into an exit code. Every judge shares both."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from hipgauge import remarks
from hipgauge.errors import ExitCode
from hipgauge.model import Run, Status

GROSS_SLOWDOWN = 0.5
"""A row that cannot rule out a slowdown of this size is blind."""

VERDICT_WORDS = {
    ExitCode.PASS: "pass",
    ExitCode.REGRESSION: "regression",
    ExitCode.CANNOT_VOUCH: "incomplete",
}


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


@dataclass(frozen=True, slots=True)
class WorkChange:
    """What became of a benchmark's count of instructions."""

    verdict: Verdict
    metric: str
    old: float
    new: float | None = None
    change: float | None = None
    band: float | None = None
    counts: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Every count and share of one, old and new. They say why."""
    note: str = ""

    @property
    def vouches(self) -> bool:
        return self.verdict in (Verdict.OK, Verdict.IMPROVED) and (self.band or 0) <= GROSS_SLOWDOWN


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
    work: WorkChange | None = None

    @property
    def compared(self) -> bool:
        return self.change is not None or bool(self.work and self.work.change is not None)

    @property
    def never_measured(self) -> bool:
        """Skipped on both sides, as where the platform lacks a call. That is no news."""
        return self.verdict is Verdict.SKIPPED and not self.expected

    @property
    def size(self) -> float:
        """For putting the largest changes first."""
        return max(abs(self.change or 0), abs(self.work.change or 0) if self.work else 0)

    @property
    def vouched_by(self) -> tuple[bool, bool]:
        """Whether work could have shown a gross slowdown, and whether time could."""
        by_work = bool(self.work and (self.work.vouches or self.work.verdict is Verdict.REGRESSED))
        return by_work, self.change is not None and not self.blind

    def obstacle(self, *, strict: bool = False) -> str:
        """What it holds against a pass, short of a regression."""
        if self.verdict is Verdict.ERROR:
            return remarks.FAILED
        if self.expected and self.verdict in (Verdict.MISSING, Verdict.SKIPPED):
            return remarks.FIGURE_LOST
        if self.verdict is Verdict.INCONCLUSIVE:
            return self.doubt or remarks.STRICTLY_INCONCLUSIVE * strict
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
        return VERDICT_WORDS.get(self.exit_code, "incomplete")


def why_not_comparable(
    run: Run, name: str, revision: int | None, remedy: str = remarks.LEARN_AGAIN
) -> tuple[Verdict, str] | None:
    """The verdict on a row that cannot be set against its reference, and why.

    `revision` is the reference's method revision, or None where the reference has no figure. `remedy` is
    the advice if the run has another.
    """
    if name not in run.names:
        return Verdict.MISSING, remarks.NOT_IN_RUN
    measurement = run.worst(name)
    if measurement.status is not Status.OK:
        return Verdict(measurement.status.value), measurement.message
    if revision is None:
        return Verdict.NEW, remarks.NO_REFERENCE
    if revision != measurement.revision:
        return Verdict.ERROR, remarks.REVISED.format(new=measurement.revision, old=revision, remedy=remedy)
    return None


def conclude(
    rows: Sequence[Row], doubts: Sequence[str] = (), *, strict: bool = False, blind_share: float = 0.5
) -> Conclusion:
    """Judge the whole. `rows` leaves out host controls, which describe the machine."""
    obstacles = defaultdict(list)
    for row in rows:
        if obstacle := row.obstacle(strict=strict):
            obstacles[obstacle].append(row.name)
    found = list(doubts)
    for obstacle, names in obstacles.items():
        found.append(
            remarks.OBSTRUCTED.format(some=len(names), all=len(rows), obstacle=obstacle, name=names[0])
        )
    compared = [row for row in rows if row.compared and row.verdict is not Verdict.WAIVED]
    if not compared:
        waived = any(row.verdict is Verdict.WAIVED for row in rows)
        found.append(remarks.ONLY_WAIVED_COMPARED if waived else remarks.NONE_COMPARED)
    blind = sum(not any(row.vouched_by) and not row.obstacle() for row in compared)  # those are named above
    if blind > blind_share * len(compared):
        found.append(remarks.TOO_NOISY.format(some=blind, all=len(compared), slowdown=GROSS_SLOWDOWN))
    return Conclusion.of(any(row.verdict is Verdict.REGRESSED for row in rows), found)
