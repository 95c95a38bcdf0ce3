"""The time and memory of `history add` and `trend` on a long simulated history. Exits 1 on a missed target.

usage: trend_speed.py [RUNS]
"""

import json
import os
import sys
import tempfile
import time
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hipgauge.history import open_history
from hipgauge.history.packing import pack
from hipgauge.read import load_run
from hipgauge.summary.grid import Reading

ROWS, PROCESSES, REPETITIONS = 300, 6, 5
TARGET_RUNS, UPGRADES = 1000, 10
NAMES = [f"family{row // 50}/op{row // 10}/size:{row % 10}" for row in range(ROWS)]
NAMES += [f"control/host{number}" for number in range(4)]

rng = np.random.default_rng(0)


class Usage(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    """Of the largest process."""

    def __str__(self) -> str:
        return f"{self.wall:.1f} s, {self.cpu:.1f} s of CPU, {self.megabytes:.0f} MB"


def cost_of(*arguments: object) -> Usage:
    start = time.perf_counter()
    argv = [sys.executable, "-m", "hipgauge", *map(str, arguments)]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, argv, os.environ), 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"failed: {' '.join(argv)}")
    return Usage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def write_run(folder: Path, **context: str) -> Path:
    """A run of the default suite's size, laid out as Google Benchmark writes it."""
    folder.mkdir(parents=True)
    for process in range(PROCESSES):
        rows = [
            {"name": name, "run_name": name, "run_type": "iteration", "repetitions": REPETITIONS}
            | {"repetition_index": index, "threads": 1, "iterations": 200, "time_unit": "ns"}
            | dict.fromkeys(("real_time", "cpu_time", "p50", "p99"), value)
            for name in NAMES
            for index, value in enumerate((3000 * rng.lognormal(0, 0.05, REPETITIONS)).tolist())
        ]
        document = {"context": {"gpu_arch": "sim", "gpu_name": "simulated", **context}, "benchmarks": rows}
        (folder / f"process-{process + 1}.json").write_text(json.dumps(document, indent=2))
    return folder


def fill(db: Path, sample: Path, runs: int) -> None:
    """Each upgrade moves a tenth of the groups. One group drifts, and one figure in a hundred is wild."""
    packed = pack(load_run(sample))
    level = np.full(len(NAMES), 8.0)
    with open_history(db, create=True) as history:
        for run in range(runs):
            if run % (runs // UPGRADES) == 0:
                level[:ROWS] += np.repeat(
                    rng.normal(0, 0.15, ROWS // 10) * (rng.random(ROWS // 10) < 0.1), 10
                )
            level[:10] += 0.2 / runs
            logs = (
                level
                + rng.normal(0, 0.1)
                + rng.normal(0, 0.03, len(NAMES))
                + (rng.random(len(NAMES)) < 0.01) / 2
            )
            by_name = dict(zip(NAMES, np.exp(logs).tolist(), strict=True))
            night = replace(
                packed,
                digest=str(run),
                date=datetime.fromtimestamp(run * 86400, UTC).isoformat(),
                unix_time=run * 86400,
                context={**packed.context, "driver_version": str(run // (runs // UPGRADES))},
                figures={key: Reading(by_name[key.name], 0.015, 1) for key in packed.figures},
            )
            history.add(night, {"build": str(run)})


def main(runs: int) -> int:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        db, sample = scratch / "history.db", write_run(scratch / "run", date="2100-01-01", driver_version="9")
        fill(db, sample, runs)
        add = cost_of("history", "add", sample, "--db", db)
        text = cost_of("trend", "--db", db, "--output", scratch / "trend.txt")
        html = cost_of("trend", "--db", db, "--format", "html", "--output", scratch / "trend.html")
        print(f"{runs} runs of {ROWS} benchmarks, in {db.stat().st_size / 1e6:.0f} MB")
        print(f"history add: {add}\ntrend: {text}\ntrend --format html: {html}")
        print(f"dashboard: {(scratch / 'trend.html').stat().st_size / 1e6:.1f} MB")
    missed = add.wall > 2 or any(cost.wall > 20 or cost.megabytes > 1000 for cost in (text, html))
    return int(missed and runs <= TARGET_RUNS)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else TARGET_RUNS))
