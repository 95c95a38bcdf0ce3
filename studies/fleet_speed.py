"""The time and memory of `fleet` on many simulated runs. Exits 1 on a missed target.

usage: fleet_speed.py [RUNS]
"""

import os
import sys
import tempfile
from pathlib import Path

from trend_speed import ROWS, cost_of, write_run

TARGET_RUNS, DISTINCT = 1000, 20


def main(runs: int) -> int:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        samples = [write_run(scratch / f"sample-{number}") for number in range(DISTINCT)]
        (fleet := scratch / "fleet").mkdir()
        for node in range(runs):  # links save the disk, and each is still parsed in full
            (fleet / f"node-{node}").symlink_to(samples[node % DISTINCT])
        cost = cost_of("fleet", fleet, "--output", scratch / "fleet.txt")
    processes = 1 + len(os.sched_getaffinity(0))
    print(f"fleet, {runs} runs of {ROWS} benchmarks: {cost} in the largest of {processes} processes")
    return int(runs <= TARGET_RUNS and (cost.wall > 240 or cost.megabytes * processes > 1000))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else TARGET_RUNS))
