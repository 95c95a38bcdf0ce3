"""The gate on recorded runs of unchanged code, with baselines learned from random subsets of them.

Usage: gate_splits.py RUN...
"""

import math
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median

import numpy as np

from hipgauge.baseline.learn import learn
from hipgauge.gate.calibration import SLOWDOWNS, LeftOut, caught, try_run
from hipgauge.gate.machine import inspect
from hipgauge.judge.options import Options
from hipgauge.model import Run
from hipgauge.read import load_run
from hipgauge.summary.summaries import Summaries
from hipgauge.verdict import GROSS_SLOWDOWN

SPLITS = 20
HEADER = ("Judged", "Red", "No verdict", "Median limit", *(f"+{slowdown:.0%}" for slowdown in SLOWDOWNS))


def print_header(*labels: str) -> None:
    print("Caught: one benchmark slows / all slow at once.\n")
    print("|", " | ".join((*labels, *HEADER)), "|")
    print("|---" * (len(labels) + len(HEADER)) + "|")


def print_row(outcomes: Sequence[LeftOut], *labels: object) -> None:
    red = fmean(bool(outcome.alarms) for outcome in outcomes)
    blind = fmean(outcome.limit > GROSS_SLOWDOWN for outcome in outcomes)
    limit = median(outcome.limit for outcome in outcomes)
    shares = ("{:.0%} / {:.0%}".format(*caught(outcomes, slowdown)) for slowdown in SLOWDOWNS)
    cells = (*labels, len(outcomes), f"{red:.1%}", f"{blind:.0%}", f"{limit:.0%}", *shares)
    print("|", " | ".join(map(str, cells)), "|")


def outcomes_of(learned: Sequence[Run], judged: Sequence[Run], options: Options) -> list[LeftOut]:
    baseline = learn(learned, lambda _: None)
    return [try_run(run, baseline, options) for run in judged]


def quietest_first(runs: Sequence[Run]) -> list[Run]:
    baseline = learn(runs, lambda _: None)

    def slowness(run: Run) -> float:
        return sum(
            math.log1p(r.change) for r in inspect(Summaries(run), baseline, adjust=True).readings.values()
        )

    return sorted(runs, key=slowness)


def main(runs: Sequence[Run]) -> None:
    rng = np.random.default_rng(0)
    print_header("Learned from")
    for size in (size for size in (1, 3, 5, 7) if size < len(runs)):
        outcomes = []
        for _ in range(SPLITS):
            shuffled = [runs[index] for index in rng.permutation(len(runs))]
            outcomes += outcomes_of(shuffled[:size], shuffled[size:], Options())
        print_row(outcomes, f"{size} at random")
    for label, options in (("all but one", Options()), ("all but one, no controls", Options(controls=False))):
        splits = (([other for other in runs if other is not run], [run]) for run in runs)
        print_row([outcome for split in splits for outcome in outcomes_of(*split, options)], label)
    ordered, half = quietest_first(runs), len(runs) // 2
    print_row(outcomes_of(ordered[:half], ordered[half:], Options()), "the quieter half")
    print_row(outcomes_of(ordered[half:], ordered[:half], Options()), "the busier half")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main([load_run(Path(path)) for path in sys.argv[1:]])
