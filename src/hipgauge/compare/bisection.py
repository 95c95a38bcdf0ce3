"""The search for the first build in which some benchmark is slower than in the oldest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto

from hipgauge.compare.comparison import Comparison
from hipgauge.errors import ExitCode
from hipgauge.stats.constants import CONFIRMATION, WRONG_TURN
from hipgauge.verdict import Change, Result, Verdict


class Aim(StrEnum):
    ENDS = "ends"
    HALVE = "halve"
    CONFIRM = "confirm"


class Answer(StrEnum):
    GOOD = "good"
    BAD = "bad"
    BROKEN = "broken"
    UNCLEAR = "unclear"


class Impasse(Enum):
    """Why a search cannot tell. The builds concerned are those of its last step."""

    DOUBTFUL_ENDS = auto()
    BROKEN_BEYOND_ENDS = auto()
    TOO_FEW_BUILDS = auto()
    BROKEN_REFERENCE = auto()
    UNCONFIRMED = auto()


@dataclass(frozen=True, slots=True)
class Question:
    aim: Aim
    old: str
    new: str
    slowdowns: Mapping[str, Change]
    """From end to end: the surest change of each benchmark to measure. Empty until the ends are compared."""


@dataclass(frozen=True, slots=True)
class Trial:
    comparison: Comparison | None
    faults: Mapping[str, str] = field(default_factory=dict)
    """Why a build did not load, crashed, or failed a benchmark that the other could run."""


@dataclass(frozen=True, slots=True)
class Step:
    question: Question
    trial: Trial
    answer: Answer
    slower: Mapping[str, Change]
    builds_left: int
    """Those that could be the first bad one, before this step."""


@dataclass(slots=True)
class Bisection:
    steps: list[Step] = field(default_factory=list)
    slowdowns: dict[str, Change] = field(default_factory=dict)
    """The benchmarks that regressed from end to end."""
    last_good: str | None = None
    first_bad: str | None = None
    untried: list[str] = field(default_factory=list)
    """Builds between those two that were stepped over, and may be to blame instead."""
    unexplained: list[str] = field(default_factory=list)
    """Benchmarks that also slowed down elsewhere."""
    impasse: Impasse | None = None

    @property
    def exit_code(self) -> ExitCode:
        if self.impasse:
            return ExitCode.CANNOT_VOUCH
        return ExitCode.REGRESSION if self.first_bad else ExitCode.PASS


def bisect(
    builds: Sequence[str], compare: Callable[[Question], Trial], tell: Callable[[Step], None]
) -> Bisection:
    """`builds` go from old to new. `tell` hears of each step as it ends."""
    search = _Search(builds, compare, tell)
    if search.compare_ends() and search.halve():
        search.confirm()
    return search.found


class _Search:
    def __init__(
        self, builds: Sequence[str], compare: Callable[[Question], Trial], tell: Callable[[Step], None]
    ) -> None:
        self._builds, self._compare, self._tell = list(builds), compare, tell
        self._open = list(builds)
        """From the last build known to be good to the first known to be bad, less those stepped over."""
        self.found = Bisection()

    def compare_ends(self) -> bool:
        while len(self._open) > 1:
            step = self._ask(Aim.ENDS, self._open[0], self._open[-1])
            if step.answer is Answer.BAD:
                self.found.slowdowns = dict(step.slower)
                return True
            if step.answer is not Answer.BROKEN:
                if step.answer is Answer.UNCLEAR:
                    self.found.impasse = Impasse.DOUBTFUL_ENDS
                elif len(self._open) < len(self._builds):
                    self.found.impasse = Impasse.BROKEN_BEYOND_ENDS
                return False
            self._open = [build for build in self._open if build not in step.trial.faults]
        self.found.impasse = Impasse.TOO_FEW_BUILDS
        return False

    def halve(self) -> bool:
        oldest = self._open[0]
        while len(self._open) > 2:
            middle = len(self._open) // 2
            step = self._ask(Aim.HALVE, oldest, self._open[middle])
            if oldest in step.trial.faults:
                self.found.impasse = Impasse.BROKEN_REFERENCE
                return False
            if step.answer is Answer.GOOD:
                del self._open[:middle]
            elif step.answer is Answer.BAD:
                del self._open[middle + 1 :]
            else:
                del self._open[middle]
        return True

    def confirm(self) -> None:
        good, bad = self._open
        step = self._ask(Aim.CONFIRM, good, bad)
        if step.answer is not Answer.BAD or not step.trial.comparison:
            self.found.impasse = Impasse.UNCONFIRMED
            return
        self.found.last_good, self.found.first_bad = good, bad
        self.found.untried = self._builds[self._builds.index(good) + 1 : self._builds.index(bad)]
        self.found.unexplained = [
            name
            for name, change in self._changes(step.trial).items()
            if _falls_short(change, self.found.slowdowns[name])
        ]

    def _ask(self, aim: Aim, old: str, new: str) -> Step:
        question = Question(aim, old, new, dict(self.found.slowdowns))
        trial = self._compare(question)
        slower = self._slower(aim, trial)
        # At the ends, a benchmark that fails is no reason to give up those that are slower.
        if trial.faults and not (aim is Aim.ENDS and slower):
            answer = Answer.BROKEN
        elif slower:
            answer = Answer.BAD
        else:
            answer = Answer.GOOD if self._is_good(aim, trial) else Answer.UNCLEAR
        self.found.steps.append(step := Step(question, trial, answer, slower, len(self._open) - 1))
        self._tell(step)
        return step

    def _changes(self, trial: Trial) -> dict[str, Change]:
        """In the metrics that regressed from end to end."""
        results = trial.comparison.results if trial.comparison else ()
        totals = self.found.slowdowns
        return {
            r.name: c
            for r in results
            if r.name in totals
            for c in r.changes
            if c.metric == totals[r.name].metric
        }

    def _slower(self, aim: Aim, trial: Trial) -> dict[str, Change]:
        if aim is Aim.ENDS:
            results = trial.comparison.results if trial.comparison else ()
            return {result.name: change for result in results if (change := _surest(result))}
        changes = self._changes(trial)
        chance = (CONFIRMATION if aim is Aim.CONFIRM else WRONG_TURN) / max(len(changes), 1)
        return {
            name: one
            for name, one in changes.items()
            if _is_bad(one, self.found.slowdowns[name], aim, chance)
        }

    def _is_good(self, aim: Aim, trial: Trial) -> bool:
        """That nothing is proven slower is not enough: most of the slowdowns must be ruled out."""
        if aim is Aim.ENDS:
            found = trial.comparison
            red = (r for r in found.results if r.verdict is Verdict.REGRESSED) if found else ()
            return bool(found and not found.conclusion.doubts) and not any(
                c.is_red for r in red for c in r.changes
            )
        totals = self.found.slowdowns
        ruled_out = sum(_bounds(one)[1] < totals[name].size for name, one in self._changes(trial).items())
        return 2 * ruled_out > len(totals)


def _surest(result: Result) -> Change | None:
    """Time is what matters, where it is proven. A budget's breach is no change between builds."""
    red = [one for one in result.changes if one.is_red and _bounds(one)[0] > 0]
    return (
        max(red, key=lambda one: (one.main, one.severity))
        if red and result.verdict is Verdict.REGRESSED
        else None
    )


def _bounds(change: Change) -> tuple[float, float]:
    return change.interval or (change.size, change.size)


def _is_bad(change: Change, total: Change, aim: Aim, chance: float) -> bool:
    """A slowdown just past the tolerance would fall short of it in every other measurement."""
    bar = min(change.limit or change.tolerance, total.size / 2)
    if change.p_value is None:
        return change.size > bar
    return change.p_value < chance and change.size > (0 if aim is Aim.CONFIRM else bar)


def _falls_short(step: Change, total: Change) -> bool:
    """Whether the rest of a benchmark's slowdown is both beyond the noise and large enough to matter."""
    matters = total.size - step.size > min(total.tolerance, total.size / 3)
    return matters and _bounds(step)[1] < _bounds(total)[0]
