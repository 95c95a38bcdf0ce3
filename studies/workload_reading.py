"""How much of some profiles the default suite covers, and what reading a large trace costs.

studies/workload_reading.py coverage build/sim/hipgauge-bench PROFILE...
studies/workload_reading.py size GIGABYTES
"""

import json
import resource
import sys
import tempfile
import time
from pathlib import Path

from hipgauge import units
from hipgauge.measure.bench import Bench
from hipgauge.workload import cost_of, load_profile


def coverage(bench: str, *profiles: str) -> None:
    rows = [(name, 1.0, 0.0, 0.0, 0.0) for name in Bench(Path(bench)).selection]
    print("   all  without waits")
    for path in profiles:
        cost = cost_of(load_profile(path), rows)
        gaps = ", ".join(gap.call for gap in cost.gaps[:2])
        print(f"{cost.coverage:6.1%} {cost.coverage_without_waits:6.1%} {Path(path).name}: {gaps}")


def size(gigabytes: str) -> None:
    """The worst case: nothing but copies, each of which has to be matched with the device's event."""
    common = {"ph": "X", "pid": 4711, "tid": 4711, "ts": 1420179863253.278, "dur": 5.056}
    details = {"External id": 7111, "correlation": "NUMBER", "stream": 7}
    call = common | {"cat": "cuda_runtime", "name": "cudaMemcpyAsync", "args": details}
    on_device = {"cat": "gpu_memcpy", "name": "Memcpy HtoD (Pinned -> Device)"}
    copy = common | on_device | {"args": details | {"bytes": "NUMBER"}}
    pair = f"{json.dumps(call)},\n{json.dumps(copy)},\n"
    pairs = int(float(gigabytes) * 1e9 / len(pair))
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        file.write('{"traceEvents": [\n')
        file.writelines(pair.replace('"NUMBER"', str(10_000_000 + number)) for number in range(pairs))
        file.write("{}]}")
        file.flush()
        began = time.process_time()
        calls = sum(tally.count for tally in load_profile(file.name).calls.values())
        seconds, written = time.process_time() - began, Path(file.name).stat().st_size
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(f"{written / 1e9:.2f} GB, {calls:,} calls: {seconds:.0f} s of CPU, peak {units.size(peak)}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["coverage", bench, *profiles]:
            coverage(bench, *profiles)
        case ["size", gigabytes]:
            size(gigabytes)
        case _:
            sys.exit(__doc__)
