"""Counting a run's work. Counts ignore what else the machine does, so the processes run side by side."""

import math
import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TextIO

from hipgauge import units
from hipgauge.fingerprint import runtime_started
from hipgauge.measure.bench import Bench, ProcessError
from hipgauge.measure.folder import FAILURES_IN_A_ROW, RunFolder
from hipgauge.measure.libraries import require_loaded
from hipgauge.model import Process

Shard = Sequence[str]
"""The benchmarks of one counting process."""

_MOST_SHARDS = 16
_START_COST = 4
"""Starting a process on a GPU takes about as long as counting this many benchmarks."""
_SLOW_COST = 7
"""A benchmark that is slow to count takes as long as this many others."""
_MOST_IN_A_CHILD = 5
_GPU_BYTES_EACH = 2**30
"""What a counting process may need, with its child and its buffers."""


def plan_shards(bench: Bench, only: Collection[str] | None = None) -> list[Shard]:
    """Share out the request, or only these benchmarks. None, if the executable cannot count.

    A count depends a little on what ran before it, so the plan never depends on the machine.
    """
    if bench.why_not_counting:
        return []
    wanted = set(bench.selection if only is None else only)
    groups: dict[tuple[str, str], list[str]] = {}
    cost_of = {}
    for name, (child, slow) in bench.countable.items():
        if name in wanted:
            cost_of[name] = _SLOW_COST if slow else 1
            groups.setdefault((child, "" if child else name), []).append(name)
    # Benchmarks that run in one child stay together, to spare starts, unless they would hold the rest up.
    lots = []
    for (child, _), names in groups.items():
        parts = math.ceil(len(names) / _MOST_IN_A_CHILD)
        for lot in (names[part::parts] for part in range(parts)):
            lots.append((sum(cost_of[name] for name in lot) + _START_COST * bool(child), lot))
    count = min(math.ceil(sum(cost for cost, _ in lots) / _START_COST), len(lots), _MOST_SHARDS)
    shards: list[list[str]] = [[] for _ in range(count)]
    costs = [0] * count
    for cost, lot in sorted(lots, key=lambda lot: -lot[0]):
        lightest = costs.index(min(costs))
        shards[lightest] += lot
        costs[lightest] += cost
    return list(shards)


def count_work(
    folder: RunFolder,
    bench: Bench,
    log: TextIO,
    *,
    only: Collection[str] | None = None,
    context: Mapping[str, str] | None = None,
    expected_runtime: Path | None = None,
    deadline: float = math.inf,
    sustain: bool = False,
) -> None:
    """Count into the folder's `work`, if the executable can. Nothing may be timed meanwhile.

    `context` is that of any process on this device, and spares asking for one.
    `sustain` also looks for leaks, for a run that has no timing processes to do so.
    """
    shards = dict(enumerate(plan_shards(bench, only), 1))
    if not shards:
        return
    folder.plan_work(len(shards))
    at_once = _at_once(context or bench.context) if len(shards) > 1 else 1
    print(f"{folder.path}: counting work in {units.count(len(shards), 'process')}", file=log, flush=True)
    # Those that their neighbours hindered go again, one at a time.
    while shards:
        shards, at_once = (
            _count(folder, bench, shards, at_once, expected_runtime, deadline, sustain=sustain),
            1,
        )


def _at_once(context: Mapping[str, str]) -> int:
    memory = context.get("gpu_memory_bytes", "")
    room = int(memory) // _GPU_BYTES_EACH if memory.isdecimal() else 1
    return max(1, min(len(os.sched_getaffinity(0)), room))


def _needs_gpu_alone(process: Process) -> bool:
    """A GPU in exclusive mode lets one process in. And the memory in use there is that of all processes."""
    return not runtime_started(process.context) or any(
        any(measurement.metrics.get("retained_device_bytes", ()))
        for measurement in process.measurements.values()
    )


def _count(
    folder: RunFolder,
    bench: Bench,
    shards: Mapping[int, Shard],
    at_once: int,
    expected_runtime: Path | None,
    deadline: float,
    *,
    sustain: bool,
) -> dict[int, Shard]:
    """Returns the shards that must be counted again: they lost a benchmark, or need the GPU to themselves."""
    numbers = {folder.draft(number, work=True): number for number in shards}
    again, failed_in_a_row = {}, 0
    with closing(
        bench.count({draft: shards[n] for draft, n in numbers.items()}, at_once, deadline, sustain=sustain)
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
            elif at_once > 1 and _needs_gpu_alone(outcome):
                again[number] = shards[number]
            else:
                if expected_runtime is not None:
                    require_loaded([expected_runtime], outcome.context)
                folder.keep(number, work=True)
                failed_in_a_row = 0
    return again
