"""What `calibrate` says: the false alarms, and the share of slowdowns caught."""

from collections.abc import Sequence

from hipgauge import fingerprint, units
from hipgauge.gate.calibration import SLOWDOWNS, LeftOut, caught
from hipgauge.model import Run
from hipgauge.render.report import Cell, Paragraph, Report, Table, Tone


def calibration_report(outcomes: Sequence[LeftOut], runs: Sequence[Run], warnings: Sequence[str]) -> Report:
    red = sum(bool(outcome.alarms) for outcome in outcomes)
    shares = {slowdown: caught(outcomes, slowdown) for slowdown in SLOWDOWNS}
    records = [
        {"slowdown": s, "caught": alone, "caught_together": together}
        for s, (alone, together) in shares.items()
    ]
    detection = [[Cell(f"+{s:.0%}", s), *(Cell(f"{x:.0%}", x) for x in pair)] for s, pair in shares.items()]
    each = [
        [
            Cell(outcome.run),
            Cell(units.percent(outcome.band), outcome.band),
            Cell(_listed(outcome.alarms), len(outcome.alarms), Tone.BAD if outcome.alarms else Tone.PLAIN),
        ]
        for outcome in outcomes
    ]
    return Report(
        title="hipgauge calibrate",
        headline=f"False alarms: {red} of {len(outcomes)} runs go red when judged by the others.",
        blocks=[
            Table("Share of slowdowns caught", ("slowdown", "one benchmark", "all at once"), detection),
            Table("Each run, left out", ("run", "median band", "false alarms"), each),
            Paragraph("This takes the runs to be of unchanged code. Slowdowns are their figures, scaled up."),
        ],
        warnings=[*warnings, *(warning for run in runs for warning in run.warnings)],
        notices=fingerprint.notices(runs[0].context),
        data={
            "false_alarms": red,
            "detection": records,
            "runs": [{"run": o.run, "median_band": o.band, "false_alarms": list(o.alarms)} for o in outcomes],
        },
        records=records,
    )


def _listed(names: Sequence[str]) -> str:
    if not names:
        return "none"
    return names[0] + (f" and {len(names) - 1} more" if len(names) > 1 else "")
