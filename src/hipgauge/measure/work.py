"""Counting a run's work. Counts ignore what else the machine does, so the processes run side by side."""

import math
import os
from collections.abc import Collection, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TextIO

from hipgauge import units
from hipgauge.fingerprint import runtime_started
from hipgauge.measure.bench import Bench, ProcessError
from hipgauge.measure.folder import FAILURES_IN_A_ROW, RunFolder
from hipgauge.measure.libraries import require_loaded
from hipgauge.measure.queues import processes_with_queues
from hipgauge.measure.shards import Shard, plan_shards
from hipgauge.model import Process

_GPU_BYTES_EACH = 2**30
"""What a counting process may need, with its child and its buffers."""


def count_work(
    folder: RunFolder,
    bench: Bench,
    log: TextIO,
    *,
    only: Collection[str] | None = None,
    context: Mapping[str, str] | None = None,
    expected_runtime: Path | None = None,
    sustain: bool = False,
) -> None:
    """Count into the folder's `work`, if the executable can. Nothing may be timed meanwhile.

    `context` is that of any process on this device, and spares asking for one.
    `sustain` also looks for leaks, for a run that has no timing processes to do so.
    """
    shards = dict(enumerate(plan_shards(bench, only), folder.work_processes + 1))
    if not shards:
        return
    folder.plan_work(len(shards))
    print(f"{folder.path}: counting work in {units.count(len(shards), 'process')}", file=log, flush=True)
    at_once, alone = 1, {}
    if len(shards) > 1:
        context = context or bench.context
        at_once = _at_once(context)
        if math.isfinite(processes_with_queues(context)):
            traits = bench.countable
            alone = {n: shards.pop(n) for n in list(shards) if traits[shards[n][0]].own_queues}
    suspects: list[str] = []
    count = partial(_count, folder, bench, expected_runtime, suspects, sustain=sustain)
    side_by_side = at_once > 1
    # A GPU in exclusive mode lets one process in. Those that it turned away go again, one at a time.
    while shards:
        shards, at_once, alone = count(shards, at_once) | alone, 1, {}
    # The memory in use on a GPU is that of all processes, so growth must show again with no other there.
    if suspects and side_by_side:
        folder.plan_work(1)
        shards = {folder.work_processes: list(suspects)}
        while shards:
            shards = count(shards, 1)


def _at_once(context: Mapping[str, str]) -> int:
    memory = context.get("gpu_memory_bytes", "")
    room = int(memory) // _GPU_BYTES_EACH if memory.isdecimal() else 1
    return max(1, int(min(len(os.sched_getaffinity(0)), room, processes_with_queues(context))))


def _keeping_device_memory(process: Process) -> list[str]:
    metrics = {name: measurement.metrics for name, measurement in process.measurements.items()}
    return [name for name, found in metrics.items() if any(found.get("retained_device_bytes", ()))]


def _count(
    folder: RunFolder,
    bench: Bench,
    expected_runtime: Path | None,
    suspects: list[str],
    shards: Mapping[int, Shard],
    at_once: int,
    *,
    sustain: bool,
) -> dict[int, Shard]:
    """Returns the shards that could not start the runtime beside the others, or lost a benchmark.

    Adds to `suspects` the benchmarks during which the memory in use on the GPU grew.
    """
    numbers = {folder.draft(number, work=True): number for number in shards}
    again, failed_in_a_row = {}, 0
    with closing(
        bench.count({draft: shards[n] for draft, n in numbers.items()}, at_once, sustain=sustain)
    ) as outcomes:
        for draft, outcome in outcomes:
            number = numbers[draft]
            if isinstance(outcome, ProcessError) and bench.losses.add(outcome.loss):
                folder.keep_log(number, outcome, work=True)
                again[number] = shards[number]
            elif isinstance(outcome, ProcessError):
                folder.fail_process(number, outcome, label=f"counting process {number}", work=True)
                if (failed_in_a_row := failed_in_a_row + 1) == FAILURES_IN_A_ROW:
                    return {}
            elif at_once > 1 and not runtime_started(outcome.context):
                again[number] = shards[number]
            else:
                if expected_runtime is not None:
                    require_loaded([expected_runtime], outcome.context)
                folder.keep(number, work=True)
                suspects += _keeping_device_memory(outcome)
                failed_in_a_row = 0
    return again
