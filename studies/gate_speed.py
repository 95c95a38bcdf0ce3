"""Time and memory of `check` as a fresh process, on a default-sized run and on one ten times as large."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from reading import PROCESSES, rows

LEARNED, CONTROLS, TRIALS = 5, 8, 3


def write_run(folder: Path, benchmarks: int, rng: random.Random) -> None:
    folder.mkdir()
    for number in range(PROCESSES):
        controls = [
            row | dict.fromkeys(("name", "run_name"), f"control/host{index}")
            for index in range(CONTROLS)
            for row in rows(1, rng)
            if row["run_type"] == "iteration"
        ]
        document = {"context": {"gpu_arch": "sim"}, "benchmarks": [*controls, *rows(benchmarks, rng)]}
        with (folder / f"process-{number}.json").open("w") as stream:
            json.dump(document, stream, indent=2)


def hipgauge(*words: object) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, "-m", "hipgauge", *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"hipgauge {words[0]} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    rng = random.Random(1)
    for benchmarks in (300, 3000):
        with tempfile.TemporaryDirectory() as folder:
            tonight, *learned = runs = [Path(folder, f"run-{number}") for number in range(LEARNED + 1)]
            for run in runs:
                write_run(run, benchmarks, rng)
            baseline = Path(folder, "baseline.json")
            costs = {
                "baseline": hipgauge("baseline", *learned, "-o", baseline),
                "check": min(hipgauge("check", tonight, "--baseline", baseline) for _ in range(TRIALS)),
            }
        for command, (wall, cpu, megabytes) in costs.items():
            print(f"{command}, {benchmarks} benchmarks: {wall:.2f} s, {cpu:.2f} s of CPU, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
