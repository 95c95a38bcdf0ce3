"""What a history knows about a run, short of its figures."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hipgauge.policy.rules import matches


@dataclass(frozen=True, slots=True)
class Acceptance:
    """Someone's word that the figures of these benchmarks, as they stood at a run, are in order."""

    pattern: str
    reason: str
    step_only: bool = False
    """It covers one benchmark's step at this run, and nothing that came earlier."""

    def names(self, name: str) -> bool:
        return self.pattern == name or (not self.step_only and matches(self.pattern, name))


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
    settings: Mapping[str, str] = field(default_factory=dict)
    """The run settings of the benchmarks that have any."""

    @property
    def fit_to_learn_from(self) -> bool:
        red = self.verdict == "regression" and not self.acceptances
        return self.whole and not red and self.excluded is None

    def acceptance_of(self, name: str) -> Acceptance | None:
        return next((one for one in self.acceptances if one.names(name)), None)
