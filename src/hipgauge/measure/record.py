"""Measuring one run: several fresh processes, one after another."""

from collections.abc import Collection
from pathlib import Path
from typing import TextIO

from hipgauge.errors import CannotVouchError
from hipgauge.measure.bench import Bench, ProcessError
from hipgauge.measure.folder import RunFolder, guarded
from hipgauge.measure.libraries import require_loaded
from hipgauge.measure.progress import progress
from hipgauge.model import Run
from hipgauge.read import load_run

FAILURES_IN_A_ROW = 2
"""One crash may be chance. After this many, more tries would only waste the time limit."""


def record_run(
    bench: Bench,
    path: Path,
    processes: int,
    log: TextIO,
    *,
    only: Collection[str] | None = None,
    expected_runtime: Path | None = None,
) -> Run:
    """Measure the request, or only these benchmarks, into a new folder."""
    folder = RunFolder(path, bench, processes)
    with guarded(folder):
        _fill(folder, bench, processes, log, only, expected_runtime)
    if not folder.finished:
        raise CannotVouchError(f"{path}: no process finished: {'; '.join(folder.failures)}")
    return load_run(path)


def _fill(
    folder: RunFolder,
    bench: Bench,
    processes: int,
    log: TextIO,
    only: Collection[str] | None,
    expected_runtime: Path | None,
) -> None:
    failed_in_a_row = 0
    with progress(log) as advance:
        for number in range(1, processes + 1):
            advance((number - 1) / processes, f"{folder.path}: process {number} of {processes}")
            try:
                process = bench.measure(folder.draft(number), only)
            except ProcessError as error:
                folder.fail_process(number, error, label=f"process {number}")
                failed_in_a_row += 1
                if failed_in_a_row == FAILURES_IN_A_ROW:
                    return
                continue
            if expected_runtime is not None:
                require_loaded(expected_runtime, process.context)
            folder.keep(number)
            failed_in_a_row = 0
