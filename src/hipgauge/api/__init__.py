"""The Python API: one module for each function. The commands of the same names only call them."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from hipgauge.errors import ExitCode, InputError
from hipgauge.model import Run, is_control, passes_filter
from hipgauge.policy import Policy, load_policy
from hipgauge.read import load_run
from hipgauge.render import render
from hipgauge.render.report import Report
from hipgauge.workload import Profile, load_profile

AnyPath = str | PathLike[str]


@dataclass(frozen=True, slots=True)
class Response:
    report: Report = field(repr=False)
    one_line: bool = False
    """Whether the command prints only the headline, as text."""

    @property
    def verdict(self) -> str:
        """`pass`, `regression` or `incomplete`."""
        return str(self.report.data["verdict"])

    @property
    def exit_code(self) -> ExitCode:
        return self.report.exit_code

    def render(self, format: str = "text") -> str:
        """What the command writes with this `--format`."""
        return render(self.report, format)

    def to_dict(self) -> dict[str, Any]:
        """The command's JSON."""
        return dict(json.loads(self.render("json")))


def as_run(run: Run | AnyPath) -> Run:
    return run if isinstance(run, Run) else load_run(run)


def filtered(run: Run, pattern: str, reference: Collection[str] = ()) -> Run:
    """The benchmarks that pass, and the controls. `reference` names others that are then not missed."""
    if not pattern:
        return run
    names = {name for name in (*run.names, *reference) if not is_control(name)}
    if not (passing := {name for name in names if passes_filter(pattern, name)}):
        raise InputError(f"{run.path}: --filter {pattern} matches none of {len(names)} benchmarks")
    return run.only({*run.names} - names | passing, names - passing)


def as_policy(policy: Policy | AnyPath | None) -> Policy:
    return policy if isinstance(policy, Policy) else load_policy(as_path(policy))


def as_profile(profile: Profile | AnyPath | None) -> Profile | None:
    return profile if profile is None or isinstance(profile, Profile) else load_profile(profile)


def as_path(path: AnyPath | None) -> Path | None:
    return None if path is None else Path(path)
