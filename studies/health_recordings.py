"""Which real machines the health check calls sick. Usage: health_recordings.py RECORDINGS [RUN...]

The ten nights of RECORDINGS/h200 predate today's benchmarks: they lack the two that speak for the GPU,
and their link is timed on the host. Each is judged by the other nine. RECORDINGS/product and further runs
are judged by the committed baselines. Each run is judged whole, and as every three consecutive processes.
"""

import sys
from dataclasses import replace
from pathlib import Path

from hipgauge.baseline import Baseline, find_baseline
from hipgauge.baseline.learn import learn
from hipgauge.gate.fitness import judge_fitness
from hipgauge.judge.options import Options
from hipgauge.model import Run
from hipgauge.read import load_run
from hipgauge.reports.tables import noise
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
    results = judge_fitness(run, baseline, Options()).results
    changes = sorted(
        ((one.name, one.main) for one in results if one.main), key=lambda pair: -pair[1].severity
    )
    shown = [pair for pair in changes if pair[1].severity > 1] or changes[:1]
    worst = ", ".join(f"{name} {change.fraction:+.0%} ({noise(change)})" for name, change in shown)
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
