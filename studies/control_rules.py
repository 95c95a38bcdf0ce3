"""What each rule about controls buys, on recorded nights: the gate and `diff`, with that rule switched off.

usage: control_rules.py FOLDER, which holds night-*/driver-580

Each night is judged by a baseline of the others, and by `diff` against the next night. It is judged as it is,
and then in made-up scenes in which a slowdown comes with something that could hide it.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from hipgauge.baseline.learn import learn
from hipgauge.baseline.model import Baseline
from hipgauge.compare.comparison import compare
from hipgauge.gate.judgement import judge
from hipgauge.judge import controls
from hipgauge.judge.options import Options
from hipgauge.model import Run, is_control
from hipgauge.read import load_run
from hipgauge.stats import constants
from hipgauge.verdict import Change

_ALONE = "launch/round_trip"


def scaled(run: Run, factor: Callable[[str], float], context: Mapping[str, str] | None = None) -> Run:
    processes = (
        replace(
            process,
            context={**process.context, **(context or {})},
            measurements={
                name: replace(one, metrics={"p50": tuple(time * factor(name) for time in one.metrics["p50"])})
                for name, one in process.measurements.items()
            },
        )
        for process in run.processes
    )
    return replace(run, processes=tuple(processes))


def scenes(run: Run) -> Iterator[tuple[str, Run]]:
    lone = min(filter(is_control, run.names))
    yield "unchanged", run
    yield "unchanged, controls 30% faster", scaled(run, lambda name: 0.7 if is_control(name) else 1)
    yield "unchanged, host twice as slow", scaled(run, lambda _: 2)
    yield "all +40%, new kernel", scaled(run, lambda _: 1.4, {"kernel_version": "new"})
    yield (
        "all +40%, one control doubled",
        scaled(run, lambda n: 2 if n == lone else 1 if is_control(n) else 1.4),
    )
    yield "one +40%", scaled(run, lambda name: 1.4 if name == _ALONE else 1)


def _no_doubt_on_a_fast_host(change: Change) -> Change:
    return replace(controls.held_to_raw(change), reason=None)


RULES: dict[str, Callable[[], AbstractContextManager[object]]] = {
    "none": nullcontext,
    "a new kernel's controls are distrusted": lambda: patch.object(
        controls, "_new_kernel", return_value=None
    ),
    "a lone control is distrusted": lambda: patch.object(controls, "_lone_control", return_value=None),
    "it may still excuse half, on another host": lambda: patch.object(constants, "EXCUSABLE_SHARE", 0),
    "the raw time must move too": lambda: patch("hipgauge.gate.limits.held_to_raw", lambda change: change),
    "a fast host hides nothing": lambda: patch("hipgauge.gate.limits.held_to_raw", _no_doubt_on_a_fast_host),
    "limits widen beyond the controls' range": lambda: patch.object(constants, "UNSEEN_SLOPE", 0),
    "and more for a strange host": lambda: patch.object(constants, "STRANGE_GAP", 100),
}


def tally(nights: Sequence[Run], baselines: Sequence[Baseline], *, by_diff: bool) -> list[str]:
    """For each scene, how many nights gave exit code 0, 1 and 3."""
    codes: dict[str, Counter[int]] = {}
    for night, other, baseline in zip(nights, (*nights[1:], nights[0]), baselines, strict=True):
        known = scaled(other, lambda _: 1, {"kernel_version": "old"})
        for scene, run in scenes(scaled(night, lambda _: 1, {"kernel_version": "old"})):
            found = (
                compare(known, run, Options(run_noise=0.03)) if by_diff else judge(run, baseline, Options())
            )
            codes.setdefault(scene, Counter())[found.conclusion.exit_code] += 1
    return [f"{found[0]} / {found[1]} / {found[3]}" for found in codes.values()]


def main(nights: Sequence[Run]) -> None:
    known = [scaled(night, lambda _: 1, {"kernel_version": "old"}) for night in nights]
    baselines = [learn([other for other in known if other is not night], lambda _: None) for night in known]
    titles = [scene for scene, _ in scenes(nights[0])]
    for command in ("check", "diff"):
        print(f"\n{command}: pass / red / no verdict\n\n| Rule switched off | {' | '.join(titles)} |")
        print("|---" * (len(titles) + 1) + "|")
        for rule, switched_off in list(RULES.items())[: None if command == "check" else 4]:
            with switched_off():
                print(
                    f"| {rule} | {' | '.join(tally(nights, baselines, by_diff=command == 'diff'))} |",
                    flush=True,
                )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main([load_run(path) for path in sorted(Path(sys.argv[1]).glob("night-*/driver-580"))])
