"""Histories of synthetic nights."""

import json
import math
from dataclasses import replace
from fnmatch import fnmatchcase

from support import hipgauge
from synthetic import make_run, write_run

from hipgauge.fingerprint import unix_time
from hipgauge.history import open_history, recent_runs
from hipgauge.history.packing import PackedRun, digest_of
from hipgauge.model import Measurement, Plan, Run
from hipgauge.summary.grid import readings_of
from hipgauge.summary.summaries import Summaries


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
                digest_of(run), date, unix_time(date), "", run.context, True, readings_of(Summaries(run)), {}
            )
            history.add(packed, tags(index))
    return db


def trend(db, *flags):
    result = hipgauge("trend", "--db", db, "--format", "json", *flags)
    assert result.code in (0, 1, 3), result.err
    return json.loads(result.out)


def counted(run, scale=None, *, timed=True, outside=100.0):
    """The run with a counting process: 1000 instructions in the runtime for each row, times `scale`."""

    def counts(name):
        inside = 1000.0 * math.prod(f for pattern, f in (scale or {}).items() if fnmatchcase(name, pattern))
        parts = {"instructions_in:libamdhip64": inside, "instructions_in:libc": outside, "real_time": 1.0}
        values = {"instructions": inside + outside, "runtime_instructions": inside, **parts}
        return Measurement(metrics={metric: (value,) for metric, value in values.items()})

    rows = {name: counts(name) for name in run.benchmarks if not name.startswith("control/")}
    work = Run(run.path / "work", (replace(run.processes[0], measurements=rows),))
    return replace(run, work=work) if timed else replace(run, work=work, processes=(), plan=Plan(0))


def with_metric(run, metric, value):
    """`value` gives each benchmark's from its name."""
    for name in list(run.benchmarks):
        run = in_processes(run, name, lambda metrics, name=name: {**metrics, metric: (value(name),)})
    return run


def slowed(run, name, factor, processes):
    """The run with one benchmark slower in its first so many processes."""
    return in_processes(run, name, lambda old: {k: (v[0] * factor,) for k, v in old.items()}, processes)


def in_processes(run, name, edit, processes=None):
    def change(process):
        row = process.measurements[name]
        return replace(
            process, measurements={**process.measurements, name: replace(row, metrics=edit(row.metrics))}
        )

    edited = tuple(map(change, run.processes[:processes]))
    return replace(run, processes=edited + run.processes[len(edited) :])


def save(folder, run):
    write_run(folder, replace(run, work=None))
    if run.work:
        write_run(folder / "work", run.work)
    return folder


def add(db, runs, *flags):
    """As a user would: with their files."""
    folders = [save(db.parent / f"{db.stem}-{run.path.name}", run) for run in runs]
    result = hipgauge("history", "add", *folders, "--db", db, *flags)
    assert result.code == 0, result.err
    return db


def said(result):
    return " ".join((result.out + result.err).split())


def learnable(db, last, device=None):
    """The runs that `baseline --db` would take."""
    with open_history(db) as history:
        return [run for run, _ in recent_runs(history, history.entries(device), last)]
