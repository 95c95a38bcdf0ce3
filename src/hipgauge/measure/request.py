"""What the user asks an executable to measure."""

from dataclasses import dataclass

from hipgauge.model import filter_for
from hipgauge.summary import vitals

_TIME_LIMIT = 600.0


@dataclass(frozen=True, slots=True)
class Request:
    """What to measure. None leaves the choice to the executable."""

    suite: str | None = None
    filter: str = ""
    device: int | None = None
    managed: bool = False
    extra_flags: tuple[str, ...] = ()
    time_limit: float = _TIME_LIMIT
    gzip: bool = False

    @property
    def own_flags(self) -> list[str]:
        """Those that only hipgauge-bench knows."""
        # To the executable, the health suite is a choice from the default one.
        valued = {"--suite": "default" if self.suite == vitals.SUITE else self.suite, "--device": self.device}
        flags = [f"{flag}={value}" for flag, value in valued.items() if value is not None]
        return [*flags, "--managed"] if self.managed else flags

    @property
    def filter_flags(self) -> list[str]:
        chosen = f"^{filter_for(vitals.VITALS)}$" if self.suite == vitals.SUITE else self.filter
        return [f"--benchmark_filter={chosen}"] if chosen else []

    def scaled(self, patience: float) -> float:
        """The patience with one repetition grows with a longer time limit, and fits into a short one."""
        return max(patience * self.time_limit / _TIME_LIMIT, min(patience, self.time_limit / 2))
