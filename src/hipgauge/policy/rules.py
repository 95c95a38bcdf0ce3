"""What a policy says, and what that comes to for one benchmark."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from fnmatch import fnmatchcase

from hipgauge.metric import Metric

DEFAULT_FALSE_ALARM_RATE = 0.05


def matches(pattern: str, name: str) -> bool:
    """A shell pattern, whose `*` crosses slashes. A name with brackets in it still matches itself."""
    return pattern == name or fnmatchcase(name, pattern)


@dataclass(frozen=True, slots=True)
class Settings:
    """How one benchmark is judged. None leaves the choice to the command."""

    tolerance: float | None = None
    absolute_tolerance: float | None = None
    """In the metric's unit: nanoseconds for a time."""
    metric: str | None = None
    higher_is_better: bool = False
    work_tolerance: float | None = None
    tolerances: Mapping[str, float] = field(default_factory=dict)
    """For single metrics, by name."""

    @property
    def chosen_metric(self) -> Metric | None:
        return None if self.metric is None else Metric.named(self.metric, self.higher_is_better)

    def overridden_by(self, later: "Settings") -> "Settings":
        merged = self
        if metric := later.chosen_metric:
            old = self.chosen_metric or Metric.named("p50")
            if old.name != metric.name and not old.unit == metric.unit == "ns":
                merged = replace(merged, absolute_tolerance=None)  # it was in another unit
            merged = replace(merged, metric=metric.name, higher_is_better=metric.higher_is_better)
        given = {key: getattr(later, key) for key in ("tolerance", "absolute_tolerance", "work_tolerance")}
        given["tolerances"] = {**self.tolerances, **later.tolerances}
        return replace(merged, **{key: value for key, value in given.items() if value is not None})


@dataclass(frozen=True, slots=True)
class Rule:
    pattern: str
    settings: Settings


@dataclass(frozen=True, slots=True)
class Budget:
    """Limits on the measurement itself, whatever the baseline and the machine's state."""

    pattern: str
    metric: str | None = None
    at_most: float | None = None
    at_least: float | None = None


@dataclass(frozen=True, slots=True)
class Waiver:
    pattern: str
    reason: str
    expires: date
    """The last day on which it holds."""
    arch: str | None = None
    driver: str | None = None

    def fits(self, context: Mapping[str, str]) -> bool:
        arch = context.get("gpu_arch", "").partition(":")[0]
        drivers = (context.get("driver_version", ""), context.get("kernel_driver_version", ""))
        return (self.arch is None or matches(self.arch, arch)) and (
            self.driver is None or any(matches(self.driver, driver) for driver in drivers)
        )


@dataclass(frozen=True, slots=True)
class Policy:
    defaults: Settings = Settings()
    rules: tuple[Rule, ...] = ()
    budgets: tuple[Budget, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    false_alarm_rate: float = DEFAULT_FALSE_ALARM_RATE
    """The share of unchanged runs that may go red."""
    blind_share: float = 0.5
    """The share of benchmarks that may be too noisy to rule out a 50% slowdown."""

    def waiver(self, name: str, context: Mapping[str, str], today: date) -> Waiver | None:
        in_force = (one for one in self.waivers if today <= one.expires and one.fits(context))
        return next((one for one in in_force if matches(one.pattern, name)), None)

    def settings(self, name: str) -> Settings:
        """Of the rules that match, a later one overrides an earlier one, key by key."""
        merged = self.defaults
        for rule in self.rules:
            if matches(rule.pattern, name):
                merged = merged.overridden_by(rule.settings)
        return merged
