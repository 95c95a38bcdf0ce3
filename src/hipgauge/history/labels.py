"""What a user says about a run when adding it, and how that meets what was said before."""

from collections.abc import Mapping
from dataclasses import dataclass

from hipgauge.errors import InputError


@dataclass(frozen=True, slots=True)
class Labels:
    tags: Mapping[str, str]
    verdict: str | None = None
    date: str | None = None

    def by_name(self) -> dict[str, str]:
        named = {"verdict": self.verdict, "date": self.date}
        named |= {f"tag {key}": value for key, value in self.tags.items()}
        return {name: value for name, value in named.items() if value is not None}


def amended(stored: Labels, given: Labels, number: int, *, overrule: bool) -> tuple[Labels, list[str]]:
    """The labels that run `number` should now have, and each change in words.

    A stored value is replaced only with `overrule`, so that `add runs/* --tag commit=X` cannot wipe out
    every run's commit. A red verdict never is, since a baseline would then learn from the run unasked.
    """
    old = stored.by_name()
    new = {name: value for name, value in given.by_name().items() if old.get(name) != value}
    if "verdict" in new and stored.verdict == "regression":
        raise InputError(
            f"already stored as run {number} with the verdict regression, which stays. "
            f"If the change was meant, say so with: hipgauge history accept {number}"
        )
    if not overrule and (name := next((name for name in new if name in old), None)):
        raise InputError(
            f"already stored as run {number}, whose {name} is {old[name]}. "
            f"To change that to {new[name]}, add this run alone"
        )
    changes = [
        f"{name} changed from {old[name]} to {value}" if name in old else f"{name} is now {value}"
        for name, value in new.items()
    ]
    tags = {**stored.tags, **given.tags}
    return Labels(tags, given.verdict or stored.verdict, given.date or stored.date), changes
