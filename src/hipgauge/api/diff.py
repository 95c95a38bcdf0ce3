from pathlib import Path

from hipgauge.api import AnyPath, Response, as_path, as_policy, as_profile, filtered
from hipgauge.api.node import each_gpu
from hipgauge.compare.comparison import compare_all
from hipgauge.history import open_history
from hipgauge.judge.options import FALSE_DISCOVERIES, Options
from hipgauge.model import Run
from hipgauge.policy import Policy
from hipgauge.reports.diff import diff_report, labels_for
from hipgauge.reports.workload import with_compared_workload
from hipgauge.workload import Profile


def diff(
    old: Run | AnyPath | int,
    new: Run | AnyPath | int,
    *more: Run | AnyPath | int,
    db: AnyPath | None = None,
    policy: Policy | AnyPath | None = None,
    baseline: AnyPath | None = None,
    filter: str = "",
    workload: Profile | AnyPath | None = None,
    tolerance: float | None = None,
    threshold: float | None = None,
    work_tolerance: float | None = None,
    metric: str | None = None,
    false_discoveries: float = FALSE_DISCOVERIES,
    paired: bool = False,
    run_noise: float | None = None,
    controls: bool = True,
    strict: bool = False,
    any_device: bool = False,
) -> Response:
    """Compare each later run, or node, with the first. `threshold` is another name for `tolerance`.

    With `db`, the runs are stored in that history, and are named by their numbers or their paths.
    """
    options = Options(
        policy=as_policy(policy),
        tolerance=threshold if tolerance is None else tolerance,
        work_tolerance=work_tolerance,
        metric=metric,
        controls=controls,
        strict=strict,
        any_device=any_device,
        paired=paired,
        false_discoveries=false_discoveries,
        run_noise=run_noise,
        baseline=as_path(baseline),
    )
    profile = as_profile(workload)

    def compare(*given: Run) -> Response:
        names = {name for run in given for name in run.names}
        runs = [filtered(run, filter, names) for run in given]
        labels, comparisons = labels_for(runs), compare_all(runs, options)
        return Response(
            with_compared_workload(diff_report(labels, comparisons), profile, labels, comparisons)
        )

    given = [str(run) if isinstance(run, int) else run for run in (old, new, *more)]
    if db is not None:
        with open_history(Path(db)) as history:
            given = [run if isinstance(run, Run) else history.load(history.find(str(run))) for run in given]
    return each_gpu(compare, *given)
