"""Comparing runs: whether they can meet, what the evidence is, and the verdict on the whole."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hipgauge import fingerprint, units
from hipgauge.compare.comparison import Comparison, DiffOptions, DiffRow
from hipgauge.compare.evidence import Paired, Unpaired
from hipgauge.compare.rows import Sides, judge_rows
from hipgauge.errors import CannotVouchError, InputError
from hipgauge.figures import health
from hipgauge.figures.controls import NEW_KERNEL, doubted_controls
from hipgauge.figures.figure import Figures, usual_metric
from hipgauge.figures.whole import shortfalls
from hipgauge.metric import as_change
from hipgauge.model import Run, is_control, is_gpu_control
from hipgauge.policy import enforce
from hipgauge.stats.constants import PROCESS_NOISE
from hipgauge.verdict import Verdict, conclude


def compare_all(runs: Sequence[Run], options: DiffOptions) -> list[Comparison]:
    """Each later run against the first. The comparisons share the allowance for false discoveries."""
    first, *others = runs
    shared = replace(options, false_discoveries=options.false_discoveries / len(others))
    return [compare(first, other, shared) for other in others]


def compare(old: Run, new: Run, options: DiffOptions) -> Comparison:
    require_one_kind_of_device(old, new, options)
    if options.paired:
        _require_pairs(old, new)
    present = [name for name in {**old.benchmarks, **new.benchmarks} if not new.left_out(name)]
    software_differs = fingerprint.gpu_software_differs(old.context, new.context)
    names = [n for n in present if not is_control(n) or (is_gpu_control(n) and software_differs)]
    sides = Sides(Figures(old), Figures(new), options)
    controls = _control_shifts(sides, [name for name in present if is_control(name) and name not in names])
    evidence = Paired() if options.paired else _unpaired(sides, names, controls)
    rows = judge_rows(names, sides, evidence)
    if isinstance(evidence, Unpaired):
        rows = _without_doubted_controls(rows, sides, evidence)
    rows, warnings = enforce(options.policy, rows, new)
    doubts = [*shortfalls(old), *shortfalls(new)]
    return Comparison(
        old,
        new,
        sorted(rows, key=lambda row: (list(Verdict).index(row.verdict), -abs(row.change or 0), row.name)),
        {name: as_change(shift) for name, shift in controls.items()},
        options,
        evidence,
        conclude(rows, doubts, strict=options.strict, blind_share=options.policy.blind_share),
        [*_caveats(old, new, names, options), *_lacking_metric(rows, options), *warnings],
    )


def require_one_kind_of_device(old: Run, new: Run, options: DiffOptions) -> None:
    before, after = fingerprint.device_of(old.context), fingerprint.device_of(new.context)
    if before.known and after.known and not before.fits(after):
        sides = f"{old.path} is from {before}, and {new.path} from {after}"
        if (before.arch == "sim") != (after.arch == "sim"):
            raise CannotVouchError(f"{sides}: simulated figures say nothing about a GPU")
        if not options.any_device:
            raise CannotVouchError(f"{sides}: pass --any-device to compare different GPUs on purpose")


def _require_pairs(old: Run, new: Run) -> None:
    whole = not old.shortfalls and not new.shortfalls
    if whole and len(old.processes) != len(new.processes):
        raise InputError(
            f"--paired needs as many processes on each side, but {old.path} has {len(old.processes)} "
            f"and {new.path} has {len(new.processes)}"
        )


def _control_shifts(sides: Sides, controls: Sequence[str]) -> dict[str, float]:
    old, new = sides.old.run, sides.new.run
    subjects = (sides.subject(name, usual_metric(name, old, new)) for name in sorted(controls))
    return {
        one.name: math.log(one.new.value / one.old.value)
        for one in subjects
        if one and old.worst(one.name).revision == new.worst(one.name).revision
    }


def _unpaired(sides: Sides, names: Sequence[str], shifts: dict[str, float]) -> Unpaired:
    old, new, options = sides.old.run, sides.new.run, sides.options
    adjusting = {name: shifts[name] for name in shifts if options.controls and not is_gpu_control(name)}
    if options.run_noise is not None:
        return Unpaired(old, new, adjusting, options.run_noise)
    if options.baseline is None and not fingerprint.device_of(old.context).known:
        return Unpaired(old, new, adjusting)

    from hipgauge.compare.learned import learned_noise  # needs NumPy, which two plain files do not

    metrics = {name: sides.metric(name) for name in names}
    return Unpaired(old, new, adjusting, learned=learned_noise(old, metrics, adjusting, options.baseline))


def _without_doubted_controls(rows: list[DiffRow], sides: Sides, evidence: Unpaired) -> list[DiffRow]:
    """Hold back the rows that are slower unless controls are believed that may not be."""
    doubted = doubted_controls(evidence.controls, [evidence.old.context], evidence.new.context)
    if not doubted:
        return rows
    trusted = {name: shift for name, shift in evidence.controls.items() if name not in doubted}
    retried = judge_rows([row.name for row in rows], sides, replace(evidence, controls=trusted))
    return [
        replace(row, verdict=Verdict.INCONCLUSIVE, doubt=NEW_KERNEL)
        if again.verdict is Verdict.REGRESSED is not row.verdict
        else row
        for row, again in zip(rows, retried, strict=True)
    ]


def _caveats(old: Run, new: Run, names: Sequence[str], options: DiffOptions) -> Iterator[str]:
    for run in (old, new):
        yield from run.warnings
        yield from (f"{run.path}: {warning}" for warning in health.warnings(run))
    yield from fingerprint.library_warnings(old.context, new.context, names)
    if left_out := sum(map(new.left_out, old.benchmarks)):
        yield f"not compared: {new.path} left out {units.count(left_out, 'benchmark')} by its suite or filter"
    placement = fingerprint.differences(old.context, new.context, placement=True)
    if options.paired and placement.keys() & {"host_name", "gpu_uuid"}:
        yield "the runs come from different machines or GPUs, and pairing allows for no noise between those"
    if not options.paired and 1 in (len(old.processes), len(new.processes)):
        yield (
            "weak evidence: a single process cannot show the noise between processes, so the spread of its "
            f"repetitions stands in, or {PROCESS_NOISE:.0%} where it has none. See hipgauge run --bench"
        )


def _lacking_metric(rows: Sequence[DiffRow], options: DiffOptions) -> Iterator[str]:
    wanted = {row.name: options.metric or options.policy.settings(row.name).metric for row in rows}
    if lacking := [row.name for row in rows if row.metric and wanted[row.name] not in (None, row.metric)]:
        yield f"{len(lacking)} benchmarks lack the policy's metric, and are judged as usual: {lacking[0]}"
