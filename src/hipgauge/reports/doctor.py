"""What `doctor` says of a machine."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from hipgauge import fingerprint, units
from hipgauge.errors import ExitCode
from hipgauge.measure.libraries import loaded_libraries
from hipgauge.render.report import Cell, Origin, Paragraph, Report, Table
from hipgauge.summary import health


def doctor_report(executable: Path, context: fingerprint.Context, missing: Sequence[str]) -> Report:
    device = fingerprint.device_of(context)
    problems = health.context_warnings(context)
    state = {
        key.removeprefix("health."): value for key, value in context.items() if key.startswith("health.")
    }
    fields = {"executable": str(executable), **fingerprint.stable_fields(context, placement=True)}
    task = "count work, but not to time," if device.emulator else "measure"
    return Report(
        title="hipgauge doctor",
        headline=(
            f"Not fit to measure on {device}: {units.count(len(problems), 'problem')}."
            if problems
            else f"Fit to {task} on {device}."
        ),
        blocks=[
            *(Paragraph(f"Problem: {problem}.") for problem in problems),
            *(Paragraph(f"Missing: {what}") for what in missing),
            *(Paragraph(f"It measures {library}") for library in loaded_libraries(context)),
            _table("The GPU now", state),
            _table("Fingerprint", fields),
        ],
        notices=fingerprint.notices(context),
        warnings=[] if device.emulator else list(_doubts(context)),
        data={"fit": not problems, "problems": problems, "missing": list(missing), "context": context},
        records=[{"field": key, "value": value} for key, value in context.items()],
        exit_code=ExitCode.CANNOT_VOUCH if problems else ExitCode.PASS,
        origins=[Origin.of("this machine", context)],
    )


def _table(title: str, fields: dict[str, str]) -> Table:
    return Table(title, ("field", "value"), [[Cell(key), Cell(value)] for key, value in fields.items()])


def _doubts(context: fingerprint.Context) -> Iterator[str]:
    """What could not be checked, or may pass by itself."""
    unread = [key for key, value in context.items() if key.startswith("health.") and value == "unknown"]
    if unread and fingerprint.device_of(context).arch != "sim":
        yield f"could not read, and so did not check: {', '.join(unread)}"
    load, cpus = os.getloadavg()[0], os.cpu_count() or 1
    if load > cpus / 2:
        yield f"the host is busy (load {load:.1f} on {units.count(cpus, 'CPU')}), which widens every interval"
