"""Peak copy rates beside nvbandwidth's, at one size, alternating on one machine.

python studies/peak_copies.py BENCH NVBANDWIDTH [MIB] [ROUNDS]
"""

import json
import re
import statistics
import subprocess
import sys

ROUTES = {
    "h2d/pinned": "host_to_device_memcpy_ce",
    "d2h/pinned": "device_to_host_memcpy_ce",
    "d2d/device": "device_local_copy",
}


def ours(bench: str, size: int) -> dict[str, float]:
    flags = ["--suite=full", f"--benchmark_filter=on_device/bytes:{size}$", "--benchmark_format=json"]
    rows = {row["name"]: row for row in json.loads(subprocess.check_output([bench, *flags]))["benchmarks"]}
    return {
        route: rows[f"memcpy/{route}/async/on_device/bytes:{size}_median"]["bytes_per_second"] / 1e9
        for route in ROUTES
    }


def theirs(nvbandwidth: str, mebibytes: str) -> dict[str, float]:
    output = subprocess.check_output([nvbandwidth, "-b", mebibytes, "-t", *ROUTES.values()], text=True)
    sums = dict(re.findall(r"^SUM (\S+) (\S+)", output, re.MULTILINE))
    return {route: float(sums[test]) for route, test in ROUTES.items()}


def main(bench: str, nvbandwidth: str, mebibytes: str = "64", rounds: str = "3") -> None:
    turns = [(ours(bench, int(mebibytes) << 20), theirs(nvbandwidth, mebibytes)) for _ in range(int(rounds))]
    for route in ROUTES:
        own, other = (statistics.median(turn[side][route] for turn in turns) for side in (0, 1))
        print(f"{route} {mebibytes} MiB: {own:.1f} GB/s, nvbandwidth {other:.1f}, ratio {own / other:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
