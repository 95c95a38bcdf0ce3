from hipgauge.api import AnyPath, Result, as_path, as_policy, as_run
from hipgauge.compare.comparison import FALSE_DISCOVERIES, DiffOptions
from hipgauge.compare.judge import compare_all
from hipgauge.model import Run
from hipgauge.policy import Policy
from hipgauge.reports.diff import diff_report, labels_for


def diff(
    old: Run | AnyPath,
    new: Run | AnyPath,
    *more: Run | AnyPath,
    policy: Policy | AnyPath | None = None,
    paired: bool = False,
    threshold: float | None = None,
    metric: str | None = None,
    false_discoveries: float = FALSE_DISCOVERIES,
    strict: bool = False,
    any_device: bool = False,
    controls: bool = True,
    run_noise: float | None = None,
    baseline: AnyPath | None = None,
) -> Result:
    """Compare each later run with the first."""
    options = DiffOptions(
        paired=paired,
        policy=as_policy(policy),
        threshold=threshold,
        metric=metric,
        false_discoveries=false_discoveries,
        strict=strict,
        any_device=any_device,
        controls=controls,
        run_noise=run_noise,
        baseline=as_path(baseline),
    )
    runs = [as_run(run) for run in (old, new, *more)]
    return Result(diff_report(labels_for(runs), compare_all(runs, options)))
