"""The time that `diff` takes on two files, against Google Benchmark's compare.py. Exits 1 above half.

usage: diff_speed.py COMPARE_PY OLD.json NEW.json
"""

import resource
import subprocess
import sys
import time
from statistics import median

ROUNDS = 9
TARGET = 0.5


def timed(arguments: list[str]) -> tuple[float, float]:
    """Wall and CPU seconds of a fresh interpreter."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    wall_before, cpu_before = time.perf_counter(), cpu()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    if not done.stdout or "Traceback" in done.stderr:
        sys.exit(f"{' '.join(arguments)} gave no report:\n{done.stderr}")
    return time.perf_counter() - wall_before, cpu() - cpu_before


def main(compare_py: str, old: str, new: str) -> int:
    commands = (["-m", "hipgauge", "diff", old, new], [compare_py, "benchmarks", old, new])
    rounds = [[timed(command) for command in commands] for _ in range(1 + ROUNDS)][1:]
    ratios = []
    for index, clock in enumerate(("wall", "CPU")):
        ours, theirs = (median(times[side][index] for times in rounds) for side in (0, 1))
        ratios.append(ours / theirs)
        print(f"{clock}: diff {ours:.2f} s, compare.py {theirs:.2f} s, ratio {ratios[-1]:.2f}")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 4 else __doc__)
