"""Does a figure depend on which other benchmarks ran? Each family alone, alternating with the whole suite.

    python studies/independence.py BENCH [ROUNDS]

Cold benchmarks are left out: each has a process to itself either way. Where the two sides agree, the
difference between them is like the one between two halves of the suite's own processes.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

Times = dict[str, list[float]]


def measure(bench: str, names: list[str], into: Times) -> None:
    with tempfile.TemporaryDirectory() as folder:
        only = Path(folder, "only.txt")
        only.write_text("\n".join(names))
        output = subprocess.check_output([bench, f"--only={only}", "--benchmark_format=json"])
    for row in json.loads(output)["benchmarks"]:
        if row["run_type"] == "iteration" and "p50" in row:
            into[row["name"]].append(row["p50"])


def level(times: list[float]) -> float:
    """The fastest quarter, which a host's slow moments do not reach."""
    return statistics.fmean(sorted(times)[: len(times) // 4])


def main(bench: str, rounds: str = "4") -> None:
    families: dict[str, list[str]] = defaultdict(list)
    for row in json.loads(subprocess.check_output([bench, "--catalogue"])):
        if row["isolation"] != "cold" and not row["name"].startswith("control/"):
            families[row["name"].partition("/")[0]].append(row["name"])
    alone: Times = defaultdict(list)
    halves: tuple[Times, Times] = defaultdict(list), defaultdict(list)
    for turn in range(int(rounds)):
        measure(bench, [name for names in families.values() for name in names], halves[turn % 2])
        for names in families.values():
            measure(bench, names, alone)
    print("family   rows  alone/suite: median, |median|   suite/suite: |median|   furthest row")
    for family, names in families.items():
        ratios = {n: level(alone[n]) / level(halves[0][n] + halves[1][n]) - 1 for n in names if n in alone}
        noise = statistics.median(abs(level(halves[0][n]) / level(halves[1][n]) - 1) for n in ratios)
        furthest = max(ratios, key=lambda name: abs(ratios[name]))
        print(
            f"{family:8} {len(ratios):4}  {statistics.median(ratios.values()):+19.1%}"
            f"  {statistics.median(map(abs, ratios.values())):8.1%}  {noise:22.1%}"
            f"   {ratios[furthest]:+.0%} {furthest}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
