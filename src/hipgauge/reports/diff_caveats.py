"""The warnings of a comparison: what may have distorted it, and what it left out."""

from collections.abc import Iterator

from hipgauge import fingerprint, remarks, units
from hipgauge.compare.comparison import Comparison
from hipgauge.stats.constants import PROCESS_NOISE
from hipgauge.summary import health
from hipgauge.summary.complete import changed_settings, settings_of
from hipgauge.summary.work import work_warnings


def caveats(comparison: Comparison) -> Iterator[str]:
    old, new, options = comparison.old, comparison.new, comparison.options
    for run in (old, new):
        yield from run.warnings
        yield from (f"{run.path}: {warning}" for warning in health.warnings(run))
    yield from fingerprint.library_warnings(old.context, new.context, comparison.names)
    if left_out := sum(map(new.left_out, old.names)):
        yield f"not compared: {new.path} left out {units.count(left_out, 'benchmark')} by its suite or filter"
    yield from work_warnings([old.context] * bool(old.work), new)
    yield from changed_settings(dict.fromkeys(old.benchmarks, "") | settings_of(old), new)
    placement = fingerprint.differences(old.context, new.context, placement=True)
    if options.paired and placement.keys() & {"host_name", "gpu_uuid"}:
        yield "the runs come from different machines or GPUs, and pairing allows for no noise between those"
    if not options.paired and 1 in (len(old.processes), len(new.processes)):
        yield (
            "weak evidence: a single process cannot show the noise between processes, so the spread of its "
            f"repetitions stands in, or {PROCESS_NOISE:.0%} where it has none. See hipgauge run --bench"
        )
    yield from _lacking_metric(comparison)
    yield from comparison.policy_warnings


def _lacking_metric(comparison: Comparison) -> Iterator[str]:
    options, judged_by = comparison.options, {row.name: row.metric for row in comparison.rows}
    wanted = {name: options.metric or options.policy.settings(name).metric for name in comparison.names}
    if lacking := [
        name for name in wanted if judged_by[name] and wanted[name] not in (None, judged_by[name])
    ]:
        yield remarks.LACKING_METRIC.format(some=len(lacking), example=lacking[0])
