"""What a history knows about a run, short of its figures."""

from collections.abc import Mapping
from dataclasses import dataclass

from hipgauge.policy.rules import matches


@dataclass(frozen=True, slots=True)
class Acceptance:
    """Someone's word that the figures of these benchmarks, as they stood at a run, are in order."""

    pattern: str
    reason: str


@dataclass(frozen=True, slots=True)
class Entry:
    id: int
    date: str
    """As the earliest process wrote it."""
    device: str
    source: str
    context: Mapping[str, str]
    tags: Mapping[str, str]
    whole: bool
    verdict: str | None
    """The gate's, if the history was told: `pass`, `regression` or `incomplete`."""
    excluded: str | None
    """The reason why no analysis uses it."""
    acceptances: tuple[Acceptance, ...]

    @property
    def fit_to_learn_from(self) -> bool:
        red = self.verdict == "regression" and not self.acceptances
        return self.whole and not red and self.excluded is None

    def acceptance_of(self, name: str) -> Acceptance | None:
        return next((one for one in self.acceptances if matches(one.pattern, name)), None)
