"""Seeded baselines and runs for the gate, and ways to read its judgement."""

from functools import cache

from synthetic import make_run

from hipgauge.baseline.learn import learn

QUIET = {"run_noise": 0.005, "process_noise": 0.005}
ENQUEUE = {"launch/enqueue/args:0", "launch/enqueue/args:256"}


def learned(count=8, **kwargs):
    return learn([make_run(seed, **kwargs) for seed in range(count)], print)


@cache
def quiet():
    return learned(**QUIET)


@cache
def partly_fast():
    hosts = (1.0, 0.6, 1.1, 1.05, 0.55, 1.15, 1.0, 0.8)
    return learn([make_run(seed, host=host, **QUIET) for seed, host in enumerate(hosts)], print)


def tonight(**kwargs):
    return make_run(99, **{**QUIET, **kwargs})


def having(judgement, verdict):
    return {row.name for row in judgement.rows if row.verdict == verdict}


def row_of(judgement, name):
    return next(row for row in judgement.rows if row.name == name)


def code(judgement):
    return judgement.conclusion.exit_code
