"""Comparing runs: whether they can meet, what the evidence is, and the verdict on the whole."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hipgauge import fingerprint, units
from hipgauge.compare.comparison import Comparison, DiffRow, Options, usual_subject
from hipgauge.compare.evidence import PROCESS_NOISE, RUN_NOISE, Paired, Unpaired
from hipgauge.compare.rows import judge_rows
from hipgauge.compare.subject import as_change
from hipgauge.errors import CannotVouchError, InputError
from hipgauge.figures import health
from hipgauge.model import Run, is_control, is_gpu_control
from hipgauge.policy import enforce
from hipgauge.verdict import Verdict, conclude


def compare_all(runs: Sequence[Run], options: Options) -> list[Comparison]:
    """Each later run against the first. The comparisons share the allowance for false discoveries."""
    first, *others = runs
    shared = replace(options, false_discoveries=options.false_discoveries / len(others))
    return [compare(first, other, shared) for other in others]


def compare(old: Run, new: Run, options: Options) -> Comparison:
    require_one_kind_of_device(old, new, options)
    if options.paired:
        _require_pairs(old, new)
    present = [name for name in {**old.benchmarks, **new.benchmarks} if not new.left_out(name)]
    software_differs = fingerprint.gpu_software_differs(old.context, new.context)
    names = [n for n in present if not is_control(n) or (is_gpu_control(n) and software_differs)]
    shifts = _control_shifts(old, new, [name for name in present if is_control(name) and name not in names])
    evidence = Paired(old, new) if options.paired else _unpaired(old, new, names, shifts, options)

    rows, warnings = enforce(options.policy, judge_rows(names, evidence, options), new)
    doubts = list(dict.fromkeys([*old.shortfalls, *new.shortfalls]))
    if isinstance(evidence, Unpaired):
        doubts += _hidden_by_controls(rows, evidence, options)
    return Comparison(
        old,
        new,
        sorted(rows, key=lambda row: (list(Verdict).index(row.verdict), -abs(row.change or 0), row.name)),
        {name: as_change(shift) for name, shift in shifts.items()},
        " ".join(evidence.describe()),
        conclude(rows, doubts, strict=options.strict, blind_share=options.policy.blind_share),
        [*_caveats(old, new, names, options), *_lacking_metric(rows, options), *warnings],
    )


def require_one_kind_of_device(old: Run, new: Run, options: Options) -> None:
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


def _control_shifts(old: Run, new: Run, controls: Sequence[str]) -> dict[str, float]:
    shifts = {}
    for name in sorted(controls):
        subject = usual_subject(name, old, new)
        before, after = subject.figure(old), subject.figure(new)
        if before and after and old.worst(name).revision == new.worst(name).revision:
            shifts[name] = math.log(after / before)
    return shifts


def _unpaired(
    old: Run, new: Run, names: Sequence[str], shifts: dict[str, float], options: Options
) -> Unpaired:
    adjusting = {
        name: shift for name, shift in shifts.items() if options.controls and not is_gpu_control(name)
    }
    if options.run_noise is not None:
        return Unpaired(old, new, adjusting, options.run_noise)
    if options.baseline is None and not fingerprint.device_of(old.context).known:
        return Unpaired(old, new, adjusting)

    from hipgauge.compare.learned import learned_noise  # needs NumPy, which two plain files do not

    subjects = [options.subject(name, old, new) for name in names]
    return Unpaired(old, new, adjusting, RUN_NOISE, learned_noise(old, subjects, adjusting, options.baseline))


def _hidden_by_controls(rows: Sequence[DiffRow], evidence: Unpaired, options: Options) -> Iterator[str]:
    """A new kernel can slow the controls along with everything else, and so adjust its own harm away."""
    if not evidence.shifts or not fingerprint.kernel_differs(evidence.old.context, evidence.new.context):
        return
    raw = judge_rows([row.name for row in rows], replace(evidence, shifts={}), options)
    cleared = {row.name for row in rows if row.verdict not in (Verdict.REGRESSED, Verdict.WAIVED)}
    if hidden := [row.name for row in raw if row.verdict is Verdict.REGRESSED and row.name in cleared]:
        yield (
            f"the kernel or its GPU driver differs, and only the controls clear the slowdown of "
            f"{units.count(len(hidden), 'benchmark')}, such as {hidden[0]} (see --no-controls)"
        )


def _caveats(old: Run, new: Run, names: Sequence[str], options: Options) -> Iterator[str]:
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


def _lacking_metric(rows: Sequence[DiffRow], options: Options) -> Iterator[str]:
    wanted = {row.name: options.metric or options.policy.settings(row.name).metric for row in rows}
    if lacking := [row.name for row in rows if row.metric and wanted[row.name] not in (None, row.metric)]:
        yield f"{len(lacking)} benchmarks lack the policy's metric, and are judged as usual: {lacking[0]}"
