"""One measurement, set against a baseline."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hipgauge.baseline.flicker import with_known_flicker
from hipgauge.baseline.model import Baseline
from hipgauge.gate.limits import LimitTest, limit_test, slower_without
from hipgauge.gate.machine import Machine, inspect
from hipgauge.judge.controls import Changes, despite
from hipgauge.judge.options import BETWEEN_MACHINES, Options
from hipgauge.judge.run import Role, judge_run
from hipgauge.reasons import Reason
from hipgauge.summary.summaries import Summaries
from hipgauge.verdict import Result


class Look(NamedTuple):
    results: Sequence[Result]
    reasons: Sequence[Reason]
    machine: Machine
    tests: Sequence[LimitTest]


def look_at(run: Summaries, baseline: Baseline, options: Options) -> Look:
    options = with_known_flicker(options, run.run.context, baseline)
    machine, tests = inspect(run, baseline, adjust=options.controls), list[LimitTest]()

    def changes(test: LimitTest) -> Changes:
        if not (doubt := machine.distrust):
            return test.changes()
        return despite(
            doubt, test.changes(), slower_without(doubt, test, run, baseline, machine.adjusting, options)
        )

    def estimate(wanted: Mapping[Role, Sequence[str]]) -> dict[Role, Changes]:
        tests.extend(limit_test(run, baseline, *item, machine.adjusting, options) for item in wanted.items())
        return {test.role: changes(test) for test in tests}

    return Look(*judge_run(run, baseline.reference, estimate, options, BETWEEN_MACHINES), machine, tests)
