from typing import Any

from hipgauge.api import AnyPath, Result, as_path, as_policy, as_profile, filtered
from hipgauge.api.node import each_gpu
from hipgauge.compare.comparison import DiffOptions
from hipgauge.compare.judge import compare_all
from hipgauge.model import Run
from hipgauge.policy import Policy
from hipgauge.reports.diff import diff_report, labels_for
from hipgauge.reports.workload import with_compared_workload
from hipgauge.workload import Profile


def diff(
    old: Run | AnyPath,
    new: Run | AnyPath,
    *more: Run | AnyPath,
    policy: Policy | AnyPath | None = None,
    baseline: AnyPath | None = None,
    filter: str = "",
    workload: Profile | AnyPath | None = None,
    **flags: Any,
) -> Result:
    """Compare each later run, or node, with the first. `flags` are the other fields of `DiffOptions`."""
    options = DiffOptions(policy=as_policy(policy), baseline=as_path(baseline), **flags)
    profile = as_profile(workload)

    def compare(*given: Run) -> Result:
        names = {name for run in given for name in run.names}
        runs = [filtered(run, filter, names) for run in given]
        labels, comparisons = labels_for(runs), compare_all(runs, options)
        return Result(with_compared_workload(diff_report(labels, comparisons), profile, labels, comparisons))

    return each_gpu(compare, old, new, *more)
