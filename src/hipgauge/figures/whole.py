"""Whether a run is whole. Every command asks here."""

from hipgauge import units
from hipgauge.model import Run


def shortfalls(run: Run) -> list[str]:
    """Why none of the run can be vouched for, or learned from."""
    return list(run.shortfalls)


def faults(run: Run) -> list[str]:
    """The shortfalls, and the failed benchmarks, for a command that gives those no row of their own."""
    if not (failed := run.failed):
        return shortfalls(run)
    example = f"{failed[0]}: {run.worst(failed[0]).message}"
    return [
        *shortfalls(run),
        f"{run.path}: {units.count(len(failed), 'benchmark')} failed, such as {example}",
    ]
