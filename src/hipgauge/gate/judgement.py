"""The gate's verdict on a run."""

from collections.abc import Sequence
from dataclasses import dataclass

from hipgauge.baseline.model import Baseline
from hipgauge.gate.look import look_at
from hipgauge.gate.machine import Machine
from hipgauge.gate.second_look import Remeasure, second_look
from hipgauge.judge.decide import conclude
from hipgauge.judge.options import Options
from hipgauge.model import Run
from hipgauge.reasons import Cause, Reason
from hipgauge.summary.summaries import Summaries
from hipgauge.verdict import Conclusion, Result


@dataclass(frozen=True, slots=True)
class Judgement:
    summaries: Summaries
    baseline: Baseline
    machine: Machine
    results: Sequence[Result]
    conclusion: Conclusion
    reaches: Sequence[float]
    """For each timed benchmark, the slowdown that would have shown: its limit, and what a fast host hides."""

    @property
    def run(self) -> Run:
        return self.summaries.run


def judge(run: Run, baseline: Baseline, options: Options, remeasure: Remeasure | None = None) -> Judgement:
    reasons = []
    # An older executable cannot say that it left out a benchmark of which it has never heard.
    added = baseline.added_after(run.context).difference(run.names)
    if unknown := sorted(name for name in added if not run.left_out(name)):
        version = run.context["hipgauge_version"]
        reasons.append(Reason.of(Cause.OLDER_EXECUTABLE, version=version, some=len(unknown), name=unknown[0]))
    summaries = Summaries(run.only(run.names, unknown) if unknown else run)
    look = look_at(summaries, baseline, options)
    results = look.results
    if remeasure:
        results, further = second_look(results, run, baseline, options, remeasure)
        reasons += further
    main_tests = (test for test in look.tests if test.role.main)
    reaches = [float(one) for test in main_tests for one in test.own_limits + test.evidence.unseen_gain]
    conclusion = conclude(results, [*look.reasons, *reasons], options)
    return Judgement(summaries, baseline, look.machine, results, conclusion, reaches)
