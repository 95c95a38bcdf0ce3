"""Which real machines the health check calls sick. Usage: health_recordings.py RECORDINGS [RUN...]

The ten nights of RECORDINGS/h200 predate today's benchmarks: they lack the two rows that speak for the GPU,
and their link is timed on the host. Each is judged by the other nine. RECORDINGS/product and further runs
are judged by the committed baselines. Each run is judged whole, and as every three consecutive processes.
"""

import sys
from dataclasses import replace
from pathlib import Path

from hipgauge.baseline import Baseline, find_baseline
from hipgauge.baseline.learn import learn
from hipgauge.gate import Options
from hipgauge.gate.fitness import judge_fitness
from hipgauge.model import Run
from hipgauge.read import load_run
from hipgauge.summary.vitals import PROCESSES

RENAMED = {
    f"memcpy/{way}/pinned/bytes:67108864": f"memcpy/{way}/pinned/async/on_device/bytes:67108864"
    for way in ("h2d", "d2h")
}


def renamed(run: Run) -> Run:
    processes = (
        replace(one, measurements={RENAMED.get(name, name): m for name, m in one.measurements.items()})
        for one in run.processes
    )
    return replace(run, processes=tuple(processes))


def tell(run: Run, baseline: Baseline) -> None:
    starts = range(len(run.processes) - PROCESSES + 1)
    short = [replace(run, processes=run.processes[start : start + PROCESSES]) for start in starts]
    red = sum(judge_fitness(one, baseline, Options()).conclusion.word == "regression" for one in short)
    judged = judge_fitness(run, baseline, Options()).rows
    rows = sorted((row for row in judged if row.compared), key=lambda row: -row.bands_out)
    shown = [row for row in rows if row.bands_out > 1] or rows[:1]
    worst = ", ".join(f"{row.name} {row.change:+.0%} (limit {row.band:+.0%})" for row in shown)
    print(f"| {run.path.parent.name}/{run.path.name} | {red} of {len(short)} | {worst} |")


def main() -> None:
    recordings, *more = map(Path, sys.argv[1:])
    print("| Run | Sick, in three processes | Beyond its limit in all six, or else closest |\n|---|---|---|")
    nights = [renamed(load_run(path)) for path in sorted(recordings.glob("h200/*/driver-580"))]
    for night in nights:
        tell(night, learn([other for other in nights if other is not night], lambda _: None))
    for run in map(load_run, (*sorted(recordings.glob("product/*/driver-*")), *more)):
        tell(run, find_baseline(run.context))


if __name__ == "__main__":
    main()
