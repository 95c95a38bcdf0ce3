"""The work of two runs, benchmark by benchmark."""

from collections.abc import Iterable

from hipgauge.baseline import Baseline
from hipgauge.baseline.work import learned_unsteadiness
from hipgauge.compare.rows import Sides
from hipgauge.metric import INSTRUCTIONS
from hipgauge.summary.work import comparable_count, despite_dispatch, unsteadiness, work_change
from hipgauge.verdict import WorkChange, why_not_comparable


def work_changes(names: Iterable[str], sides: Sides, baseline: Baseline | None) -> dict[str, WorkChange]:
    """For those that the old run counted, if the new one counted any. A baseline knows the unsteady ones."""
    old, new, options = sides.old.run, sides.new.run, sides.options
    if old.work is None or new.work is None:
        return {}
    wanted, found = comparable_count([old.context], new.context), {}
    for name in names:
        figure = sides.old.of(name, wanted) or sides.old.of(name, INSTRUCTIONS)
        if figure and not why_not_comparable(new, name, old.worst(name).revision):
            learned = max(
                unsteadiness([[figure]]), learned_unsteadiness(baseline, name, wanted) if baseline else 0
            )
            tolerance = options.policy.settings(name).work_tolerated(options.work_tolerance)
            found[name] = work_change(name, wanted, sides.old.counts(name), sides.new, tolerance, learned)
    return despite_dispatch(found, [old.context], new.context)
