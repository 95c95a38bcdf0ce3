"""How `diff` does on recorded nights: false alarms between nights, and what it sees of a driver change.

usage: diff_recordings.py FOLDER, which holds night-*/driver-580 and night-*/driver-595
"""

import io
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from statistics import fmean

from hipgauge.cli import main as hipgauge
from hipgauge.commands import Streams
from hipgauge.compare.comparison import compare
from hipgauge.judge.options import Options
from hipgauge.model import Run, is_control
from hipgauge.read import load_run
from hipgauge.verdict import Verdict

SLOWDOWNS = (1.3, 1.5, 2.0)


def slowed(run: Run, name: str, factor: float) -> Run:
    processes = []
    for process in run.processes:
        measurement = process.measurements[name]
        metrics = {"p50": tuple(value * factor for value in measurement.metrics["p50"])}
        changed = {**process.measurements, name: replace(measurement, metrics=metrics)}
        processes.append(replace(process, measurements=changed))
    return replace(run, processes=tuple(processes))


def paired(old: Sequence[Run], new: Sequence[Run]) -> None:
    results = [
        one for pair in zip(old, new, strict=True) for one in compare(*pair, Options(paired=True)).results
    ]
    for part in ("/pinned/", "stream/create/", "launch/enqueue/"):
        changed = [
            one.verdict in (Verdict.REGRESSED, Verdict.IMPROVED) for one in results if part in one.name
        ]
        print(f"paired, {part}: {sum(changed)} of {len(changed)} benchmarks called changed")


def unpaired(title: str, nights: Sequence[Run], options_without: Callable[[Run, Run], Options]) -> None:
    names = [name for name in nights[0].benchmarks if not is_control(name)]
    codes: Counter[int] = Counter()
    covered: list[bool] = []
    caught: dict[float, list[bool]] = {factor: [] for factor in SLOWDOWNS}
    for one, other in combinations(nights, 2):
        options = options_without(one, other)
        for old, new in ((one, other), (other, one)):
            comparison = compare(old, new, options)
            name = names[codes.total() % len(names)]
            codes[int(comparison.conclusion.exit_code)] += 1
            intervals = filter(None, (one.main.interval for one in comparison.results if one.main))
            covered += [low <= 0 <= high for low, high in intervals]
            for factor, hits in caught.items():
                results = compare(old, slowed(new, name, factor), options).results
                hits.append(any(one.name == name and one.verdict is Verdict.REGRESSED for one in results))
    shares = ", ".join(f"+{factor - 1:.0%}: {fmean(hits):.0%}" for factor, hits in caught.items())
    print(f"{title}: exit codes {dict(codes)}; intervals that cover 0: {fmean(covered):.1%}; caught {shares}")


def main(folder: Path) -> None:
    old, new = ([load_run(path) for path in sorted(folder.glob(f"night-*/driver-{n}"))] for n in (580, 595))
    paired(old, new)
    unpaired("unpaired 580, stated noise", old, lambda *_: Options())
    unpaired("unpaired 595, stated noise", new, lambda *_: Options())
    with tempfile.TemporaryDirectory() as scratch, io.StringIO() as log:

        def from_the_other_nights(*pair: Run) -> Options:
            path = Path(scratch, f"{'-'.join(run.path.parent.name for run in pair)}.json")
            others = [str(run.path) for run in old if all(run is not judged for judged in pair)]
            hipgauge(["baseline", *others, "-o", str(path)], Streams(log, log))
            return Options(baseline=path)

        unpaired("unpaired 580, baseline of the other nights", old, from_the_other_nights)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
