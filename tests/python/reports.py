"""Reports to render: one with every kind of block, and one whose every string is the same."""

import math

from hipgauge.errors import ExitCode
from hipgauge.render.report import (
    Case,
    Cell,
    Command,
    Curve,
    Details,
    Finding,
    FlameBox,
    FlameGraph,
    Interval,
    IntervalChart,
    LineChart,
    Origin,
    Outcome,
    Paragraph,
    Report,
    Sample,
    Table,
    Tone,
)

LONG = "memcpy/h2d/write_combined/async/complete/offset:1/pitch:4097/height:256/streams:64/bytes:4096"
ROWS = [
    ("launch/round_trip", 0.31, "15.4 µs", Tone.BAD, ""),
    (LONG, 0.09, "1.2 ms", Tone.BAD, "over its budget of 1 ms, which the policy sets for every copy"),
    ("event/record", math.nan, "", Tone.UNSURE, "lost"),
    ("stream/destroy", -0.12, "990 ns", Tone.GOOD, ""),
]


def sample():
    def change(value, tone):
        return Cell("") if math.isnan(value) else Cell(f"{value:+.0%}", value, tone)

    cells = [(Cell(name), change(c, tone), Cell(time), Cell(note)) for name, c, time, tone, note in ROWS]
    curves = [
        Curve("old", [1, 1024, 2**20], [8e3, 9e3, 4e4]),
        Curve("new", [1, 1024, 2**20], [9e3, 0, 5e4]),
    ]
    return Report(
        title="hipgauge check runs/today",
        headline="Regression: 2 of 4 benchmarks are slower.",
        notices=["These figures are made up."],
        blocks=[
            Finding(
                "More work in launch/round_trip: all in getenv.", Tone.BAD, ["launch (a.cpp:6) > getenv"]
            ),
            Command(
                "To measure them again", ["hipgauge", "run", "--filter", f"^(launch/round_trip|{LONG})$"]
            ),
            Details(),
            Paragraph(
                "The gate could have caught a change of 8% in half of the rows, and of 20% in all of them."
            ),
            IntervalChart("Changes", [Interval(n, c, c - 0.04, c + 0.04, tone) for n, c, _, tone, _ in ROWS]),
            Table("Worst rows", ("benchmark", "change", "time", "note"), cells, brief=3),
            Table("Empty", ("benchmark",), []),
            LineChart("memcpy/h2d", "size", "time", curves, x_unit="bytes", y_unit="ns"),
        ],
        warnings=["the GPU reached 91 °C"],
        data={"verdict": "regression", "benchmarks": [{"name": n, "change": c} for n, c, *_ in ROWS]},
        records=[{"name": n, "change": c, "note": note} for n, c, _, _, note in ROWS],
        cases=[Case(ROWS[index][0], outcome, ROWS[index][4]) for index, outcome in enumerate(Outcome)],
        exit_code=ExitCode.REGRESSION,
        origins=[Origin("runs/today", "Some GPU (gfx000)", "2026-01-05", "n01")],
        samples=[Sample("change_ratio", "The change.", {"benchmark": n}, c) for n, c, *_ in ROWS],
        labels={"host": "n01", "gpu": ""},
    )


def saying(text):
    return Report(
        title=text,
        headline=text,
        notices=[text],
        blocks=[
            Paragraph(text),
            Finding(text, lines=[text]),
            FlameGraph(
                text, text, text, [FlameBox(-1, text, text, 2, 1, 2)], Table(text, [text], [[Cell(text)]])
            ),
            Table(text, (text, text), [(Cell(text), Cell(text, tone=Tone.BAD))]),
            IntervalChart(text, [Interval(text, 0.1, -1, math.inf)]),
            LineChart(text, text, text, [Curve(text, [1], [1])] * 2),
            Command(text, [text]),
        ],
        warnings=[f"{text}s"],
        data={text: text},
        origins=[Origin(text, text, text, text)],
        samples=[Sample("a", text, {"b": text}, 1)] * 2,
        records=[{text: text}],
        cases=[Case(text, Outcome.FAILED, text)],
    )
