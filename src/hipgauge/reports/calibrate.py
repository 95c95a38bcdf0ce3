"""What `calibrate` says: the false alarms, and the share of slowdowns caught."""

from collections.abc import Sequence
from statistics import fmean

from hipgauge import fingerprint, units
from hipgauge.gate.calibration import SLOWDOWNS, LeftOut, caught
from hipgauge.model import Run
from hipgauge.render.report import Cell, Origin, Paragraph, Report, Table, Tone
from hipgauge.reports.sentences import sentences


def calibration_report(outcomes: Sequence[LeftOut], runs: Sequence[Run], warnings: Sequence[str]) -> Report:
    red = sum(bool(outcome.alarms) for outcome in outcomes)
    shares = {slowdown: caught(outcomes, slowdown) for slowdown in SLOWDOWNS}
    counted = [outcome.work for outcome in outcomes if outcome.work]
    work = {s: fmean(one[s] for one in counted) for s in SLOWDOWNS if counted}
    records = [
        {"slowdown": s, "caught": alone, "caught_together": together}
        | ({"caught_work": work[s]} if work else {})
        for s, (alone, together) in shares.items()
    ]
    timed = any(run.processes for run in runs)
    detection = [
        [Cell(f"+{s:.0%}", s), *map(_share, pair if timed else (None, None)), _share(work.get(s))]
        for s, pair in shares.items()
    ]
    each = [
        [
            Cell(outcome.run),
            Cell(units.percent(outcome.limit), outcome.limit),
            Cell(
                units.listed(outcome.alarms, 1) or "none",
                len(outcome.alarms),
                Tone.BAD if outcome.alarms else Tone.PLAIN,
            ),
        ]
        for outcome in outcomes
    ]
    return Report(
        title="hipgauge calibrate",
        headline=f"False alarms: {red} of {len(outcomes)} runs go red when judged by the others.",
        blocks=[
            Table(
                "Share of changes caught",
                ("change", "time, one benchmark", "time, all at once", "work"),
                detection,
            ),
            Table("Each run, left out", ("run", "median limit", "false alarms"), each),
            Paragraph(
                "This takes the runs to be of unchanged code. Changes are their measurements, scaled up."
            ),
            Paragraph("A limit is how far noise may move a measurement."),
        ],
        warnings=[
            *warnings,
            *sentences(reason for outcome in outcomes for reason in outcome.remarks),
            *(warning for run in runs for warning in run.warnings),
        ],
        notices=fingerprint.notices(runs[0].context),
        data={
            "false_alarms": red,
            "detection": records,
            "runs": [
                {"run": o.run, "median_band": o.limit, "false_alarms": list(o.alarms)} for o in outcomes
            ],
        },
        records=records,
        origins=[Origin.of(run.path, run.context) for run in runs],
    )


def _share(share: float | None) -> Cell:
    return Cell.of(share, "{:.0%}".format)
