"""Measuring one run: fresh processes that time, one after another, and then those that count."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TextIO

from hipgauge.errors import CannotVouchError, InputError
from hipgauge.measure.bench import Bench, ProcessError
from hipgauge.measure.folder import FAILURES_IN_A_ROW, RunFolder, guarded
from hipgauge.measure.libraries import require_loaded
from hipgauge.measure.progress import progress
from hipgauge.measure.shards import plan_shards
from hipgauge.measure.sustained import Sustaining
from hipgauge.measure.work import Counting, count_work
from hipgauge.model import Process, Run
from hipgauge.read import load_run


def record_run(
    bench: Bench,
    path: Path,
    processes: int,
    log: TextIO,
    *,
    only: Collection[str] | None = None,
    expected_runtime: Path | None = None,
    counted: Collection[str] | None = (),
) -> Run:
    """Time the request or `only` these benchmarks, and count those that `counted` names, or else all.

    With no processes, nothing is timed. The folder must be new.
    """
    shards = plan_shards(bench, counted) if counted is None or counted else []
    if not processes and not shards:
        raise InputError("there is no work to count: controls are only ever timed")
    folder = RunFolder(path, bench, processes)
    with guarded(folder):
        if shards:  # now, so that a run that is killed before it counts does not pass as whole
            folder.amend(work_processes=len(shards))
        context = _time(folder, bench, processes, log, only, expected_runtime) if processes else {}
        if shards and context is not None:
            counting = Counting(folder, bench, counted, expected_runtime, sustain=not processes)
            count_work([counting], log, context)
    if not folder.finished:
        raise CannotVouchError(f"{path}: no process finished: {'; '.join(folder.failures)}")
    return load_run(path)


def _time(
    folder: RunFolder,
    bench: Bench,
    processes: int,
    log: TextIO,
    only: Collection[str] | None,
    expected_runtime: Path | None,
) -> Mapping[str, str] | None:
    """Returns a process's context, or None if the run gave up."""
    context, failed_in_a_row, sustaining = None, 0, Sustaining([bench])
    with progress(log) as advance:
        for number in range(1, processes + 1):
            sustained = sustaining.due(only)
            advance((number - 1) / processes, f"{folder.path}: process {number} of {processes}")
            try:
                process = _measure(folder, bench, number, only, sustained)
            except ProcessError as error:
                folder.fail_process(number, error, label=f"process {number}")
                failed_in_a_row += 1
                if failed_in_a_row == FAILURES_IN_A_ROW:
                    return None
                continue
            if expected_runtime is not None:
                require_loaded([expected_runtime], process.context)
            folder.keep(number)
            sustaining.add(sustained, [process])
            context, failed_in_a_row = process.context, 0
    return context


def _measure(
    folder: RunFolder, bench: Bench, number: int, only: Collection[str] | None, sustained: Collection[str]
) -> Process:
    """A process that crashes or hangs in a benchmark gives way to one that reports it as failed."""
    while True:
        try:
            return bench.measure(folder.draft(number), only, sustained=sustained)
        except ProcessError as error:
            if not bench.losses.add(error.loss):
                raise
            folder.keep_log(number, error)
