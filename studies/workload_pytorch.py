"""Whether `ab --workload` predicts what a change does to the programs in pytorch_programs.py. Needs a GPU.

It profiles each program, predicts, and then times the programs themselves under both set-ups in alternation.

    studies/workload_pytorch.py -o runs/study --bench build/nvidia/hipgauge-bench LD_LIBRARY_PATH=/opt/595
"""

import argparse
import json
import os
import random
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import fmean, median

from scipy.stats import ttest_ind

from hipgauge import units

PROGRAMS = ("eager", "graphs")
Worker = subprocess.Popen[str]


@contextmanager
def started(python: str, sides: Sequence[Mapping[str, str]]) -> Iterator[list[Worker]]:
    """One process for each set of variables. Each ends when its input does."""
    command = [python, str(Path(__file__).with_name("pytorch_programs.py"))]
    with ExitStack() as stack:
        workers = []
        for variables in sides:
            environment = {**os.environ, "PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", **variables}
            worker = subprocess.Popen(command, stdin=-1, stdout=-1, text=True, env=environment)
            workers.append(stack.enter_context(worker))
        print(*sorted({ask(worker, "") for worker in workers}), sep="\n", flush=True)
        yield workers


def ask(worker: Worker, request: str) -> str:
    assert worker.stdin and worker.stdout
    if request:
        print(request, file=worker.stdin, flush=True)
    return worker.stdout.readline().strip() or sys.exit("pytorch_programs.py ended early")


def predict(args: argparse.Namespace, program: str) -> dict[str, float]:
    command = [
        sys.executable,
        "-m",
        "hipgauge",
        "ab",
        "-o",
        str(args.folder / program),
        "--bench",
        args.bench,
    ]
    command += ["--setup", "old", "--setup", "new", *args.variables, "--time", args.time, "--no-work"]
    command += ["--workload", str(args.folder / f"{program}.trace.json"), "--format", "json"]
    report = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    (args.folder / f"{program}.report.json").write_text(report)
    return dict(json.loads(report or sys.exit("ab gave no report"))["workload"])


def measure(args: argparse.Namespace) -> dict[str, tuple[list[float], list[float]]]:
    """For each program, the old and the new processes' typical times. A process is the unit of evidence."""
    new = dict(word.split("=", 1) for word in args.variables)
    found = {program: (list[float](), list[float]()) for program in PROGRAMS}
    order, core = random.Random(0), max(os.sched_getaffinity(0))
    for _ in range(args.generations):
        with started(args.python, [{}, new] * args.processes) as workers:
            for worker in workers:
                os.sched_setaffinity(worker.pid, {core})
            for program in PROGRAMS:
                rounds = []
                for _ in range(args.rounds):
                    turns = order.sample(range(len(workers)), len(workers))
                    rounds.append({at: float(ask(workers[at], f"time {program}")) for at in turns})
                # Against its round's level, so that the host's drift cancels.
                levels = [median(times.values()) for times in rounds]
                for at in range(len(workers)):
                    ratio = median(times[at] / level for times, level in zip(rounds, levels, strict=True))
                    found[program][at % 2].append(ratio * median(levels))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("-o", dest="folder", type=Path, required=True)
    parser.add_argument("--bench", required=True)
    parser.add_argument("--python", default=sys.executable, help="one that has PyTorch")
    parser.add_argument("--time", default="15s", help="for each prediction")
    parser.add_argument("--generations", type=int, default=2)
    parser.add_argument("--processes", type=int, default=6, help="of each set-up in a generation")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("variables", nargs="+", metavar="VAR=VALUE", help="the new set-up")
    args = parser.parse_args()
    args.folder.mkdir(parents=True)
    with started(args.python, [{}]) as (profiled,):
        for program in PROGRAMS:
            ask(profiled, f"profile {program} {args.folder / program}.trace.json")
    predicted = {program: predict(args, program) for program in PROGRAMS}
    measured = measure(args)
    (args.folder / "measured.json").write_text(json.dumps(measured))
    for program, (old, new) in measured.items():
        # Each generation has a level of its own.
        size = args.processes
        levels = [fmean(old[at : at + size] + new[at : at + size]) for at in range(0, len(old), size)]
        before, after = ([time - levels[at // size] for at, time in enumerate(side)] for side in (old, new))
        change, guess = fmean(after) - fmean(before), predicted[program]
        interval = ttest_ind(after, before, equal_var=False).confidence_interval()
        print(f"{program}: takes {units.duration(fmean(old))}, coverage {guess['coverage']:.0%}")
        print(f"  predicted {spelled(guess['change_ns'], guess['low_ns'], guess['high_ns'])}")
        print(f"  measured  {spelled(change, float(interval.low), float(interval.high))}")
        print(f"  predicted / measured: {guess['change_ns'] / change:.2f}")


def spelled(change: float, low: float, high: float) -> str:
    return f"{units.duration(change)} ({units.duration(low)} to {units.duration(high)})"


if __name__ == "__main__":
    main()
