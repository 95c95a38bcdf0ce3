"""The cost of `fleet` and `baseline` on many gzipped copies of real runs. Exits 1 on a missed target.

usage: fleet_speed.py GPUS RUN...
`baseline` gets a tenth as many runs. Each has a date of its own, and so counts.
"""

import gzip
import re
import sys
import tempfile
from pathlib import Path

from trend_speed import cost_of

from hipgauge.read.text import read_text

FLEET_SECONDS_EACH, BASELINE_SECONDS_EACH = 60 / 1000, 15 / 100


def zipped(run: Path, folder: Path) -> Path:
    for source in (*run.glob("process-*"), *run.glob("work/process-*")):
        target = folder / source.relative_to(run).with_name(source.name.removesuffix(".gz") + ".gz")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(gzip.compress(read_text(source).encode(), compresslevel=6))
    return folder


def redated(run: Path, folder: Path, year: int) -> Path:
    folder.mkdir()
    first, *others = sorted(run.iterdir())
    text = re.sub(r'("date": ?")\d{4}', rf"\g<1>{year}", read_text(first), count=1)
    (folder / first.name).write_bytes(gzip.compress(text.encode(), compresslevel=1))
    for other in others:
        (folder / other.name).symlink_to(other)
    return folder


def main(gpus: int, real: list[Path]) -> int:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        samples = [zipped(run, scratch / f"sample-{number}") for number, run in enumerate(real)]
        runs = [redated(samples[n % len(samples)], scratch / f"run-{n}", 2000 + n) for n in range(gpus // 10)]
        learning = cost_of("baseline", *runs, "-o", scratch / "base.json", "--output", scratch / "base.txt")
        print(f"baseline, {len(runs)} runs: {learning} in the largest process", flush=True)
        (fleet := scratch / "fleet").mkdir()
        for node in range(gpus):  # links save the disk, and each is still parsed in full
            (fleet / f"node-{node}").symlink_to(samples[node % len(samples)])
        judging = cost_of("fleet", fleet, "--output", scratch / "fleet.txt")
        print(f"fleet, {gpus} runs: {judging} in the largest process")
    return int(judging.wall > gpus * FLEET_SECONDS_EACH or learning.wall > len(runs) * BASELINE_SECONDS_EACH)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), list(map(Path, sys.argv[2:]))))
