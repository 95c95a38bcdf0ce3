"""How long it takes to read a run and to render its report: python studies/reading.py"""

import json
import random
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from hipgauge.read import load_run
from hipgauge.render import render
from hipgauge.reports.show import overview

PROCESSES = 6
REPETITIONS = 5
AGGREGATES = ("mean", "median", "stddev", "cv")
SIZES_PER_SWEEP = 10
TRIALS = 5


def rows(benchmarks: int, rng: random.Random) -> Iterator[dict[str, object]]:
    for index in range(benchmarks):
        sweep, step = divmod(index, SIZES_PER_SWEEP)
        name = f"memcpy/variant{sweep}/pinned/async/complete/bytes:{4**step}/iterations:1/manual_time"
        kinds: list[Mapping[str, object]] = [
            *({"name": name, "run_type": "iteration", "repetition_index": i} for i in range(REPETITIONS)),
            *({"name": f"{name}_{a}", "run_type": "aggregate", "aggregate_name": a} for a in AGGREGATES),
        ]
        for kind in kinds:
            figures = ("real_time", "cpu_time", "p50", "p99", "bytes_per_second")
            yield {
                **kind,
                "run_name": name,
                "family_index": index,
                "per_family_instance_index": 0,
                "repetitions": REPETITIONS,
                "threads": 1,
                "iterations": 1,
                "time_unit": "us",
                "revision": 1.0,
                **{figure: rng.uniform(10, 11) for figure in figures},
            }


def cpu_milliseconds(work: Callable[[], object]) -> float:
    """The best of several trials, by CPU time, so that a busy machine matters little."""
    trials = []
    for _ in range(TRIALS):
        start = time.process_time()
        work()
        trials.append(time.process_time() - start)
    return 1000 * min(trials)


def main() -> None:
    rng = random.Random(1)
    for benchmarks in (300, 3000):
        with tempfile.TemporaryDirectory() as folder:
            for number in range(1, PROCESSES + 1):
                document = {"context": {"gpu_arch": "sim"}, "benchmarks": list(rows(benchmarks, rng))}
                Path(folder, f"process-{number}.json").write_text(json.dumps(document, indent=2))
            print(f"{benchmarks} benchmarks: read {cpu_milliseconds(partial(load_run, Path(folder))):.0f} ms")
            report = overview(load_run(Path(folder)))
        for name in ("text", "html"):
            print(f"  render as {name} {cpu_milliseconds(partial(render, report, name)):.0f} ms")


if __name__ == "__main__":
    main()
