"""Seeded runs with known truth, in memory or on disk. No figure here was measured."""

import json
import math
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from hipgauge.model import Measurement, Plan, Process, Run, Status

CONTEXT = {
    "host_name": "node",
    "gpu_arch": "gfx000",
    "gpu_name": "Synthetic GPU",
    "driver_version": "100",
    "runtime_version": "100",
    "kernel_driver_version": "1.0",
    "kernel_version": "6.1.0",
}
CONTROLS = {
    "control/cpu_chain": 900.0,
    "control/cpu_mixed": 150.0,
    "control/host_memcpy": 6e6,
    "control/syscall": 120.0,
}
SUITE = {
    "event/record": 1500.0,
    "launch/enqueue/args:0": 2000.0,
    "launch/enqueue/args:256": 2200.0,
    "launch/round_trip": 8000.0,
    **{f"memcpy/h2d/pinned/bytes:{size}": 8000.0 + size / 50 for size in (8, 4096, 65536, 1048576)},
    **{f"stream/create/priority:{level}": 2500.0 for level in ("low", "normal", "high")},
    "stream/destroy": 3000.0,
}


def large_suite(rows=300, group=10):
    """Benchmark names in groups of related rows, each with its time in nanoseconds."""
    return {f"family{i // 50}/op{i // group}/size:{2 ** (i % group)}": 1000.0 + 10 * i for i in range(rows)}


def make_run(
    seed=0,
    *,
    figures=SUITE,
    controls=CONTROLS,
    scale=None,
    host=1.0,
    run_noise=0.0,
    process_noise=0.0,
    repetition_noise=0.0,
    processes=6,
    repetitions=3,
    context=None,
):
    """A run of `figures` and `controls` (name: nanoseconds).

    `scale` maps shell patterns to factors. `host` scales every row, controls included. Each noise is the
    standard deviation of a logarithm, drawn for each row alone. The seed also sets the day and the UUID.
    """
    rng = np.random.default_rng(seed)
    times = {**figures, **controls}
    factors = [np.prod([f for p, f in (scale or {}).items() if fnmatchcase(name, p)]) for name in times]
    noise = (
        rng.normal(0, run_noise, (1, len(times), 1))
        + rng.normal(0, process_noise, (processes, len(times), 1))
        + rng.normal(0, repetition_noise, (processes, len(times), repetitions))
    )
    values = (np.array(list(times.values())) * factors * host)[:, None] * np.exp(noise)
    start = np.datetime64("2026-01-01T00:00:00") + np.timedelta64(seed, "D")
    return Run(
        Path(f"run-{seed}"),
        tuple(
            Process(
                Path(f"run-{seed}/process-{index + 1}.json"),
                {**CONTEXT, "date": f"{start + index}+00:00", "gpu_uuid": f"GPU-{seed}", **(context or {})},
                {name: _measurement(row) for name, row in zip(times, values[index], strict=True)},
            )
            for index in range(processes)
        ),
        Plan(processes),
    )


def _measurement(p50):
    ratios = {"p50": 1.0, "real_time": 1.1, "cpu_time": 1.2, "p99": 2.0}
    return Measurement(metrics={metric: tuple((p50 * ratio).tolist()) for metric, ratio in ratios.items()})


def counted(run, scale=None, *, libc=0, uncounted=None, timed=True):
    """The run with three counting processes: 4000 instructions for each row, all in the runtime.

    `scale` adds to one function of the runtime, and `libc` adds that many outside it. `uncounted` gives
    the reasons of rows without a count. Unless it is `timed`, the run has only work.
    """

    def measurement(name):
        if name in (uncounted or {}):
            return Measurement(message=uncounted[name])
        own = 4000.0 * math.prod(f for p, f in (scale or {}).items() if fnmatchcase(name, p))
        counts = {
            "instructions": own + libc,
            "runtime_instructions": own,
            "syscalls": 1,
            "syscalls_of:ioctl": 1,
        }
        counts |= {"instructions_in:libamdhip64": own, "instructions_in:libc": libc, "atomics": 12}
        counts |= {"instructions_of:hip::enqueue": 1500, "instructions_of:hip::validate": own - 1500}
        return Measurement(metrics={metric: (count,) for metric, count in counts.items() if count})

    rows = {name: measurement(name) for name in run.benchmarks if not name.startswith("control/")}
    work = Run(run.path / "work", (Process(run.path / "work/process-1.json", run.context, rows),) * 3)
    processes = run.processes * timed
    return replace(run, processes=processes, work=work, plan=Plan(len(processes), work_processes=3))


def edited(run, name, **changes):
    """The run with fields of one benchmark's measurements replaced, such as `status` or `revision`."""

    def edit(process):
        changed = replace(process.measurements[name], **changes)
        return replace(process, measurements={**process.measurements, name: changed})

    return replace(run, processes=tuple(map(edit, run.processes)))


def write_run(folder, run):
    """Save a run as `hipgauge run` would, and return the folder."""
    folder.mkdir(parents=True)
    if run.plan:
        plan = {"processes": run.plan.processes, "suite": run.plan.suite, "filter": run.plan.filter}
        plan |= {"work_processes": run.plan.work_processes, "alternated": run.plan.alternated}
        manifest = {"format": 1, **plan, "failures": list(run.shortfalls)}
        (folder / "run.manifest").write_text(json.dumps(manifest))
    if run.work:
        write_run(folder / "work", run.work)
    for number, process in enumerate(run.processes, start=1):
        document = {
            "context": dict(process.context),
            "benchmarks": [row for item in process.measurements.items() for row in _rows(*item)],
            "hipgauge": {"format": 1, "left_out": sorted(process.left_out)},
        }
        (folder / f"process-{number}.json").write_text(json.dumps(document))
    return folder


def _rows(name, measurement):
    row = {"name": name, "run_name": name, "run_type": "iteration", "iterations": 100, "time_unit": "ns"}
    if measurement.status is not Status.OK:
        failed = measurement.status is Status.ERROR
        flag, text = ("error_occurred", "error_message") if failed else ("skipped", "skip_message")
        return [{**row, "real_time": 0, "cpu_time": 0, flag: True, text: measurement.message}]
    row |= {"revision": measurement.revision, **({"gate_p99": 1} if measurement.gate_p99 else {})}
    if not measurement.metrics:
        return [row | {"label": f"not counted: {measurement.message}"}]
    count = max(map(len, measurement.metrics.values()))
    return [
        {**row, "repetitions": count, "repetition_index": index}
        | {metric: values[index] for metric, values in measurement.metrics.items()}
        for index in range(count)
    ]
