from hipgauge.api import AnyPath, Response, as_path, as_policy, as_profile, filtered
from hipgauge.api.node import each_gpu
from hipgauge.baseline import NoBaselineError, find_baseline
from hipgauge.errors import InputError
from hipgauge.gate.fitness import judge_fitness
from hipgauge.gate.judgement import judge
from hipgauge.gate.second_look import Remeasure
from hipgauge.judge.options import Options
from hipgauge.model import Run
from hipgauge.policy import Policy
from hipgauge.reports.check import check_report, no_baseline_report
from hipgauge.reports.fitness import fitness_report
from hipgauge.reports.reproduce import Invocation
from hipgauge.reports.workload import with_workload
from hipgauge.summary.vitals import is_health_run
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
) -> Response:
    """Gate a run, or a node's runs, against a baseline: a file, a folder of them, or the device's own.

    `remeasure` gives suspects a second look. `invocation` completes the command that reproduces them.
    """
    options = Options(as_policy(policy), tolerance, work_tolerance, controls=controls, strict=strict)
    profile = as_profile(workload)
    flags = {
        "--baseline": baseline,
        "--policy": None if isinstance(policy, Policy) else policy,
        "--tolerance": None if tolerance is None else f"{tolerance * 100:g}%",
        "--work-tolerance": None if work_tolerance is None else f"{work_tolerance * 100:g}%",
        "--no-controls": not controls,
        "--strict": strict,
        "--any-device": any_device,
    }

    def gate(one: Run) -> Response:
        if (is_health := is_health_run(one)) and (profile or filter):
            raise InputError(f"{one.path}: a health run is judged as a whole, with no --filter or --workload")
        try:
            found = find_baseline(one.context, as_path(baseline), any_device=any_device)
        except NoBaselineError as error:
            return Response(no_baseline_report(one, str(error), as_path(baseline)), one_line=is_health)
        if is_health:
            return Response(fitness_report(judge_fitness(one, found, options)), one_line=True)
        judgement = judge(filtered(one, filter, found.entries), found, options, remeasure)
        report = check_report(judgement, options, invocation or Invocation(), flags)
        if profile:
            report = with_workload(report, {"": cost_of(profile, shifts.of_results(judgement.results))})
        return Response(report)

    return each_gpu(gate, run)
