from hipgauge.api import AnyPath, Result, as_path, as_policy, as_profile, as_run, filtered
from hipgauge.baseline import NoBaselineError, find_baseline
from hipgauge.gate import Options, Remeasure, judge
from hipgauge.model import Run
from hipgauge.policy import Policy
from hipgauge.reports.check import check_report, no_baseline_report
from hipgauge.reports.reproduce import Invocation
from hipgauge.reports.workload import with_workload
from hipgauge.workload import Profile, cost_of, shifts


def check(
    run: Run | AnyPath,
    baseline: AnyPath | None = None,
    policy: Policy | AnyPath | None = None,
    *,
    tolerance: float | None = None,
    work_tolerance: float | None = None,
    filter: str = "",
    controls: bool = True,
    strict: bool = False,
    any_device: bool = False,
    workload: Profile | AnyPath | None = None,
    remeasure: Remeasure | None = None,
    invocation: Invocation | None = None,
) -> Result:
    """Gate a run against a baseline: a file, a folder of them, or by default the device's own.

    `remeasure` gives suspects a second look. `invocation` completes the command that reproduces them.
    """
    options = Options(as_policy(policy), tolerance, controls, strict, work_tolerance=work_tolerance)
    run, profile = as_run(run), as_profile(workload)
    try:
        found = find_baseline(run.context, as_path(baseline), any_device=any_device)
    except NoBaselineError as error:
        return Result(no_baseline_report(run, str(error), as_path(baseline)))
    flags = {
        "--baseline": baseline,
        "--policy": None if isinstance(policy, Policy) else policy,
        "--tolerance": None if tolerance is None else f"{tolerance * 100:g}%",
        "--work-tolerance": None if work_tolerance is None else f"{work_tolerance * 100:g}%",
        "--no-controls": not controls,
        "--strict": strict,
        "--any-device": any_device,
    }
    judgement = judge(filtered(run, filter, found.entries), found, options, remeasure)
    report = check_report(judgement, invocation or Invocation(), flags, strict=strict)
    if profile:
        report = with_workload(report, {"": cost_of(profile, shifts.of_gate(judgement.rows))})
    return Result(report)
