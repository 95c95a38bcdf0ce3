"""Comparing runs: whether they can meet, what the evidence is, and the verdict on the whole."""

import math
from collections.abc import Sequence
from dataclasses import replace

from hipgauge import fingerprint, remarks
from hipgauge.baseline import Baseline
from hipgauge.compare.comparison import Comparison, DiffOptions, DiffRow
from hipgauge.compare.evidence import Paired, Unpaired
from hipgauge.compare.learned import baseline_for, learned_noise
from hipgauge.compare.rows import Sides, broken_controls, judge_rows
from hipgauge.compare.work import work_changes
from hipgauge.errors import CannotVouchError, InputError
from hipgauge.metric import BANDWIDTH, as_change
from hipgauge.model import Run, is_control, is_gpu_control
from hipgauge.policy import enforce
from hipgauge.stats.constants import RUN_NOISE
from hipgauge.summary.complete import shortfalls
from hipgauge.summary.controls import distrust
from hipgauge.summary.summaries import Summaries, usual_metric
from hipgauge.summary.weighing import despite_controls, with_work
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
    timed = bool(old.processes and new.processes)
    present = [name for name in dict.fromkeys([*old.names, *new.names]) if not new.left_out(name)]
    controls = [name for name in present if is_control(name) and timed]
    names = [name for name in present if not is_control(name)]
    if fingerprint.gpu_software_differs(old.context, new.context):
        names += filter(is_gpu_control, controls)
    sides = Sides(Summaries(old), Summaries(new), options)
    shifts = _control_shifts(sides, [name for name in controls if name not in names])
    baseline = None if options.run_noise is not None else baseline_for(old, names, options.baseline)
    evidence = Paired() if options.paired else _unpaired(sides, names, shifts, baseline)
    rows = judge_rows(names, sides, evidence)
    if isinstance(evidence, Unpaired):
        rows = _without_distrusted_controls(rows, sides, evidence)
    # Where the sides took turns, time sees everything, and work only explains it.
    judges = not (timed and options.paired and all(run.plan and run.plan.alternated for run in (old, new)))
    work = work_changes(names, sides, baseline)
    rows = [with_work(row, work.get(row.name), judges=judges) for row in rows]
    rows += broken_controls([name for name in controls if name not in {*names, *shifts}], sides)
    rows, warnings = enforce(options.policy, rows, new, figures=sides.new)
    doubts = [*shortfalls(old), *shortfalls(new)]
    if options.metric and work and all(row.change is None for row in rows):
        doubts.append(remarks.NONE_HAS_METRIC.format(metric=options.metric))
    return Comparison(
        old,
        new,
        sorted(rows, key=lambda row: (list(Verdict).index(row.verdict), -row.size, row.name)),
        {name: as_change(shift) for name, shift in shifts.items()},
        options,
        evidence,
        conclude(rows, doubts, strict=options.strict, blind_share=options.policy.blind_share),
        warnings,
        names,
        (sides.old, sides.new),
    )


def require_one_kind_of_device(old: Run, new: Run, options: DiffOptions) -> None:
    before, after = fingerprint.device_of(old.context), fingerprint.device_of(new.context)
    if before.known and after.known and not before.fits(after):
        sides = f"{old.path} is from {before}, and {new.path} from {after}"
        if before.stand_in != after.stand_in:
            raise CannotVouchError(
                f"{sides}: {before.stand_in or after.stand_in} figures say nothing about a GPU"
            )
        if not options.any_device:
            raise CannotVouchError(f"{sides}: pass --any-device to compare different GPUs on purpose")


def _require_pairs(old: Run, new: Run) -> None:
    whole = not old.shortfalls and not new.shortfalls and old.processes and new.processes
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


def _unpaired(
    sides: Sides, names: Sequence[str], shifts: dict[str, float], baseline: Baseline | None
) -> Unpaired:
    old, new, options = sides.old.run, sides.new.run, sides.options
    adjusting = {name: shifts[name] for name in shifts if options.controls and not is_gpu_control(name)}
    metrics = {name: sides.metric(name) for name in names}
    learned = learned_noise(baseline, old, metrics, adjusting) if baseline else {}
    return Unpaired(
        old, new, adjusting, RUN_NOISE if options.run_noise is None else options.run_noise, learned
    )


def _without_distrusted_controls(rows: list[DiffRow], sides: Sides, evidence: Unpaired) -> list[DiffRow]:
    if not (doubt := distrust(evidence.controls, [evidence.old.context], evidence.new.context)):
        return rows
    trusted = {name: shift for name, shift in evidence.controls.items() if name not in doubt.controls}
    retried = judge_rows([row.name for row in rows], sides, replace(evidence, controls=trusted))
    slower = {row.name for row in retried if row.verdict is Verdict.REGRESSED}
    if trusted and all(sides.new.of(name, BANDWIDTH) for name in doubt.controls):
        # Host memory's speed does move alone, and transfers follow it.
        slower = {name for name in slower if not sides.new.of(name, BANDWIDTH)}
    return despite_controls(rows, slower, doubt)
