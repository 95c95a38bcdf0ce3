"""Counting work. Counts ignore what else the machine does, so the processes run side by side."""

import math
import os
from collections import Counter
from collections.abc import Collection, Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TextIO

from hipgauge import units
from hipgauge.fingerprint import runtime_started
from hipgauge.measure.bench import Bench, ProcessError
from hipgauge.measure.child import Start, run_children
from hipgauge.measure.folder import FAILURES_IN_A_ROW, RunFolder
from hipgauge.measure.libraries import require_loaded
from hipgauge.measure.queues import processes_with_queues
from hipgauge.measure.shards import Shard, plan_shards
from hipgauge.model import Process

_GPU_BYTES_EACH = 2**30
"""What a counting process may need, with its child and its buffers."""


@dataclass(frozen=True, eq=False)
class Counting:
    """What is to be counted into one run's `work`."""

    folder: RunFolder
    bench: Bench
    only: Collection[str] | None = None
    expected_runtime: Path | None = None
    sustain: bool = False
    """Also look for leaks, for a run that has no timing processes to do so."""
    growing: list[str] = field(default_factory=list)
    """The benchmarks during which the memory in use on the GPU grew."""


class _Task(NamedTuple):
    """One counting process."""

    counting: Counting
    number: int
    names: Shard


def count_work(countings: Sequence[Counting], log: TextIO, context: Mapping[str, str] | None = None) -> None:
    """For runs on one GPU, as far as their executables can count. Nothing may be timed meanwhile.

    `context` is that of any process on this GPU, and spares asking for one.
    """
    tasks = []
    for counting in countings:
        if planned := _planned(counting, plan_shards(counting.bench, counting.only)):
            processes = units.count(len(planned), "process")
            print(f"{counting.folder.path}: counting work in {processes}", file=log, flush=True)
            tasks += planned
    # The long ones come first in each run's plan, and must not wait for another run's short ones.
    tasks.sort(key=lambda task: task.number - task.counting.folder.work_processes)
    at_once, alone = 1, []
    if len(tasks) > 1:
        context = context or countings[0].bench.context
        at_once = _at_once(context)
        if math.isfinite(processes_with_queues(context)):
            alone = [task for task in tasks if task.counting.bench.countable[task.names[0]].own_queues]
    # A GPU in exclusive mode lets one process in. Those that it turned away go again, one at a time.
    _count_in_turn([*_count([task for task in tasks if task not in alone], at_once), *alone])
    # The memory in use on a GPU is that of all processes, so growth must show again with no other there.
    for counting in countings:
        if counting.growing and at_once > 1:
            _count_in_turn(_planned(counting, [list(counting.growing)]))


def _planned(counting: Counting, shards: Sequence[Shard]) -> list[_Task]:
    first = counting.folder.work_processes + 1
    if shards:
        counting.folder.plan_work(len(shards))
    return [_Task(counting, number, names) for number, names in enumerate(shards, first)]


def _at_once(context: Mapping[str, str]) -> int:
    memory = context.get("gpu_memory_bytes", "")
    room = int(memory) // _GPU_BYTES_EACH if memory.isdecimal() else 1
    return max(1, int(min(len(os.sched_getaffinity(0)), room, processes_with_queues(context))))


def _count_in_turn(tasks: Sequence[_Task]) -> None:
    while tasks:
        tasks = _count(tasks, 1)


def _count(tasks: Sequence[_Task], at_once: int) -> list[_Task]:
    """Returns those that could not start the runtime beside the others, or lost a benchmark."""
    again, failed_in_a_row = [], Counter[Counting]()
    with closing(_outcomes(tasks, at_once)) as outcomes:
        for task, outcome in outcomes:
            counting, number, _ = task
            if isinstance(outcome, ProcessError) and counting.bench.losses.add(outcome.loss):
                counting.folder.keep_log(number, outcome, work=True)
                again.append(task)
            elif isinstance(outcome, ProcessError):
                counting.folder.fail_process(number, outcome, label=f"counting process {number}", work=True)
                failed_in_a_row[counting] += 1
                if failed_in_a_row[counting] == FAILURES_IN_A_ROW:
                    return []
            elif at_once > 1 and not runtime_started(outcome.context):
                again.append(task)
            else:
                if counting.expected_runtime is not None:
                    require_loaded([counting.expected_runtime], outcome.context)
                counting.folder.keep(number, work=True)
                counting.growing.extend(_keeping_device_memory(outcome))
                failed_in_a_row[counting] = 0
    return again


def _outcomes(
    tasks: Sequence[_Task], at_once: int
) -> Generator[tuple[_Task, Process | ProcessError], None, None]:
    """Yields each as it ends."""
    with ExitStack() as stack:
        jobs, commands = [], []
        for counting, number, names in tasks:
            output, flags = (
                counting.folder.draft(number, work=True),
                ["--count", "--benchmark_format=console"],
            )
            job = counting.bench.job(output, names, flags, sustained=names if counting.sustain else ())
            jobs.append(stack.enter_context(job))
            commands.append(Start(jobs[-1].argv, counting.bench.environment))
        time_limit = max((task.counting.bench.request.time_limit for task in tasks), default=0)
        for index, ending in stack.enter_context(closing(run_children(commands, time_limit, at_once))):
            try:
                yield tasks[index], tasks[index].counting.bench.collect(jobs[index], ending, work=True)
            except ProcessError as error:
                yield tasks[index], error


def _keeping_device_memory(process: Process) -> list[str]:
    metrics = {name: measurement.metrics for name, measurement in process.measurements.items()}
    return [name for name, found in metrics.items() if any(found.get("retained_device_bytes", ()))]
