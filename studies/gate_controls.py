"""Whether each control earns its place: the gate, leaving one run out at a time, with and without it.

A control helps if dropping it widens the limits, or raises the error of the prediction. The second table
counts only the benchmarks that it moves most, since a control for the link serves few benchmarks.

Usage: gate_controls.py RUN...   (three or more, of unchanged code on one kind of device)
"""

import math
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import fmean

from hipgauge.baseline import Baseline
from hipgauge.baseline.fitting import controls_of, judged_expectations
from hipgauge.baseline.learn import learn, without_run
from hipgauge.gate.limits import limit_test
from hipgauge.gate.machine import inspect
from hipgauge.judge.options import Options
from hipgauge.judge.run import Role
from hipgauge.metric import Metric
from hipgauge.model import Run, is_gpu_control
from hipgauge.read import load_run
from hipgauge.summary.summaries import Summaries

Split = tuple[Run, Baseline]
MOST_MOVED = 20


def score(splits: Sequence[Split], names: Collection[str], dropped: Collection[str]) -> str:
    """The mean limit, and the mean absolute error of the prediction."""
    widths, errors = [], []
    for run, baseline in splits:
        summaries = Summaries(run)
        controls = [c for c in inspect(summaries, baseline, adjust=True).adjusting if c.name not in dropped]
        test = limit_test(summaries, baseline, Role(Metric.named("p50"), True), names, controls, Options())
        widths += test.own_limits.tolist()
        errors += abs(test.evidence.adjusted).tolist()
    return f"{math.expm1(fmean(widths)):.1%} | {fmean(errors):.2%}"


def main(runs: Sequence[Run]) -> None:
    whole = learn(runs, print)
    by_name = {str(run.path): run for run in runs}
    splits = [(by_name[source.name], without_run(whole, i)) for i, source in enumerate(whole.sources)]
    controls, expected = controls_of(whole), judged_expectations(whole)
    choices = {"none": [], **{name: [name] for name in controls}}
    choices |= {"all GPU controls": list(filter(is_gpu_control, controls)), "all": controls}
    print("| Dropped | Mean limit | Mean error |\n|---|---|---|")
    for label, dropped in choices.items():
        print(f"| {label} | {score(splits, whole.benchmarks, dropped)} |")
    print(
        "\n| Control | Limit with | Error with | Limit without | Error without | Moves most |"
        + "\n"
        + "|---" * 6
        + "|"
    )
    for control in controls:
        moved = sorted(expected, key=lambda name: -abs((expected[name][0].slopes or {}).get(control, 0)))[
            :MOST_MOVED
        ]
        print(f"| {control} | {score(splits, moved, [])} | {score(splits, moved, [control])} | {moved[0]} |")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main([load_run(Path(path)) for path in sys.argv[1:]])
