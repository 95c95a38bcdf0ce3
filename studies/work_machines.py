"""The gate on machines that its baseline never saw, and how steady the baselines' counts are.

Usage: work_machines.py BASELINES MACHINE...

Each MACHINE folder holds a run of unchanged code in `580`, and one under a slower driver in `595`. Both are
judged by the device's baseline in BASELINES, which must not hold that machine.
"""

import math
import sys
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from statistics import fmean, median, stdev

import hipgauge
from hipgauge.baseline import find_baseline, load_baseline
from hipgauge.fingerprint import device_of
from hipgauge.gate.calibration import try_run
from hipgauge.gate.judgement import judge
from hipgauge.judge.options import Options
from hipgauge.metric import INSTRUCTIONS
from hipgauge.model import Run
from hipgauge.verdict import Verdict


def verdicts(baselines: Path, runs: Sequence[Run]) -> None:
    print("| Machine | Unchanged | Driver 595 | +10% of work red | +30% of time red | Or in doubt |")
    print("|---" * 6 + "|")
    for run in runs:
        baseline = find_baseline(run.context, baselines)
        same = judge(run, baseline, Options())
        cells = []
        for found in (same, judge(hipgauge.load_run(run.path.with_name("595")), baseline, Options())):
            red = [one.name for one in found.results if one.verdict is Verdict.REGRESSED]
            cells.append(
                f"{found.conclusion.word}, {len(red)} red" + (f" ({red[0]})" if len(red) == 1 else "")
            )
        left_out = try_run(run, baseline, Options())
        cells += [f"{left_out.work[0.1]:.1%}", f"{left_out.alone[0.3]:.0%}"]
        timed = [(one.main.size, one.main.limit) for one in same.results if one.main and one.main.limit]
        cells.append(f"{fmean(size + math.log(1.3) > limit for size, limit in timed):.0%}")
        print(f"| {run.path.parent.name} | {' | '.join(cells)} |")


def steadiness(path: Path) -> None:
    """Of every machine that the baseline counted, outliers included."""
    baseline = load_baseline(path)
    counts = [baseline.entries[name].metrics.get(INSTRUCTIONS.name, {}) for name in baseline.benchmarks]
    spreads = sorted(stdev(math.log(one.value) for one in row.values()) for row in counts if len(row) > 1)
    print(
        f"{path.stem}: {len(spreads)} benchmarks counted on up to {max(map(len, counts))} machines. "
        f"Standard deviation: median {median(spreads):.2%}, "
        f"nine in ten {spreads[len(spreads) * 9 // 10]:.2%}, worst {spreads[-1]:.1%}"
    )


def pairs(runs: Sequence[Run]) -> None:
    """With no baseline to say which counts are unsteady."""
    alike = [(a, b) for a, b in permutations(runs, 2) if device_of(a.context) == device_of(b.context)]
    passed = [hipgauge.diff(old, new, run_noise=0.03).verdict == "pass" for old, new in alike]
    print(f"diff passes {sum(passed)} of {len(passed)} unchanged pairs ({fmean(passed):.0%})")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    unchanged = [hipgauge.load_run(Path(folder, "580")) for folder in sys.argv[2:]]
    verdicts(Path(sys.argv[1]), unchanged)
    pairs(unchanged)
    for file in sorted(Path(sys.argv[1]).glob("*/*.json")):
        steadiness(file)
