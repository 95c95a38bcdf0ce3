"""A run's work against a baseline's. No control adjusts a count."""

from collections.abc import Iterable

from hipgauge.baseline.model import Baseline
from hipgauge.baseline.work import comes_and_goes, counting_contexts, learned_unsteadiness, usual_counts
from hipgauge.gate.options import Options
from hipgauge.model import is_control
from hipgauge.summary.summaries import Summaries
from hipgauge.summary.work import comparable_count, despite_dispatch, work_change
from hipgauge.verdict import Verdict, WorkChange, why_not_comparable


def work_changes(
    names: Iterable[str], figures: Summaries, baseline: Baseline, options: Options
) -> dict[str, WorkChange]:
    """For those benchmarks that the baseline has counted, if the run counted any."""
    if figures.run.work is None:
        return {}
    contexts, found = counting_contexts(baseline), {}
    wanted = comparable_count(contexts, figures.run.context)
    for name in names:
        old = usual_counts(baseline, name)
        if (
            not old
            or is_control(name)
            or why_not_comparable(figures.run, name, baseline.entries[name].revision)
        ):
            continue
        tolerance = options.policy.settings(name).work_tolerated(options.work_tolerance)
        change = work_change(
            name, wanted, old, figures, tolerance, learned_unsteadiness(baseline, name, wanted)
        )
        if change.verdict is not Verdict.MISSING or not comes_and_goes(baseline, name):
            found[name] = change
    return despite_dispatch(found, contexts, figures.run.context)
