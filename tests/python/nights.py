"""Histories of synthetic nights, made without writing each run to disk."""

import json

from support import hipgauge
from synthetic import make_run

from hipgauge.figures.summary import summarise
from hipgauge.history import open_history
from hipgauge.history.packing import PackedRun, digest_of, unix_time


def night(day, **options):
    return make_run(
        day, **{"run_noise": 0.01, "process_noise": 0.01, "processes": 3, "repetitions": 1} | options
    )


def date_of(day):
    return night(day).context["date"]


def store(db, runs, tags=lambda index: {}):
    with open_history(db, create=True) as history:
        for index, run in enumerate(runs):
            date = run.context["date"]
            packed = PackedRun(
                digest_of(run), date, unix_time(date), "", run.context, True, summarise(run), {}
            )
            history.add(packed, tags(index))
    return db


def trend(db, *flags):
    result = hipgauge("trend", "--db", db, "--format", "json", *flags)
    assert result.code in (0, 1), result.err
    return json.loads(result.out)
