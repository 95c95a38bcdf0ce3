"""The command that measures a run's worst benchmarks again, in the same set-up, and gates them alike."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from hipgauge.fingerprint import Context, device_of
from hipgauge.model import Run, filter_for
from hipgauge.render.report import Command
from hipgauge.variables import HIDDEN
from hipgauge.verdict import Result, Verdict

_REPRODUCED = 5
_WORTH_REPEATING = (Verdict.REGRESSED, Verdict.ERROR)
_LOADERS = ("env.LD_LIBRARY_PATH", "env.LD_PRELOAD")
"""These matter even where the baseline had the same, since another build may now lie at that path."""


@dataclass(frozen=True, slots=True)
class Invocation:
    """What the user gave that the run does not record."""

    bench: str | None = None
    bench_flags: Sequence[str] = ()
    platform: str | None = None


def reproduce(
    run: Run,
    results: Sequence[Result],
    differing: Collection[str],
    invocation: Invocation,
    flags: Mapping[str, object],
) -> list[Command]:
    worst = [one.name for one in results if one.verdict in _WORTH_REPEATING or (one.obstacle and one.changes)]
    words = [*_environment(run.context, differing), *command_for(run, worst[:_REPRODUCED], invocation, flags)]
    return [Command("Reproduce the worst", words)] if worst else []


def command_for(
    run: Run, names: Sequence[str], invocation: Invocation, flags: Mapping[str, object]
) -> list[str]:
    context, device = run.context, device_of(run.context)
    group = filter_for(dict.fromkeys(re.sub(r"#\d+$", "", name) for name in names))  # namesakes are numbered
    # Another suite's filter sees the run settings after a name.
    wanted = f"^control/|^{group}$" if device.known else f"^{group}(/|$)"
    is_found = invocation.platform or (device.known and device.arch != "sim")
    suite = run.plan.suite if run.plan and run.plan.suite else context.get("hipgauge_suite")
    selection = {
        "--suite": "full" if suite == "full" else None,
        "--managed": device.known and any("/managed/" in name for name in names),
        "--device": None if (index := context.get("gpu_index")) in ("0", "unknown") else index,
        "--work-only": not run.processes,
        "--platform": invocation.platform,
        "--bench": invocation.bench or (None if is_found else context.get("executable", "EXECUTABLE")),
    }
    return [
        *("hipgauge", "run", "-o", _unused_folder(run), "--filter", wanted, *spelled_out(selection)),
        *("--check", *spelled_out(flags)),
        *(("--", *invocation.bench_flags) if invocation.bench_flags else ()),
    ]


def spelled_out(given: Mapping[str, object]) -> list[str]:
    """The words for each flag that has a value. A switch is True or False."""
    return [
        flag if value is True else f"{flag}={value}"
        for flag, value in given.items()
        if value is not None and value is not False
    ]


def _environment(context: Context, differing: Collection[str]) -> list[str]:
    keys = sorted({*(key for key in differing if key.startswith("env.")), *(context.keys() & _LOADERS)})
    unset = [word for key in keys if key not in context for word in ("-u", key.removeprefix("env."))]
    assigned = [
        f"{key.removeprefix('env.')}={context[key]}" for key in keys if context.get(key, HIDDEN) != HIDDEN
    ]
    return ["env", *unset, *assigned] if keys else []


def _unused_folder(run: Run) -> str:
    name = (run.path.stem if run.path.is_file() else run.path.name).strip("-.") or "run"
    folders = (f"{name}-again" if number == 1 else f"{name}-again-{number}" for number in count(1))
    return next(folder for folder in folders if not Path(folder).exists())
