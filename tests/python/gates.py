"""Seeded baselines and runs for the gate, and ways to read its judgement."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

from synthetic import SUITE, make_run

from hipgauge.baseline.learn import learn
from hipgauge.judge.options import Options
from hipgauge.model import Plan
from hipgauge.reports.benchmarks import document
from hipgauge.reports.check import check_report
from hipgauge.reports.reproduce import Invocation
from hipgauge.reports.sentences import sentences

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


def alone_on_a_fast_host(slowdown):
    run = tonight(host=0.6, scale={"event/record": slowdown}, figures={"event/record": SUITE["event/record"]})
    return replace(run, plan=Plan(len(run.processes), filter="^(control/|event/record)"))


def having(judgement, verdict):
    return {result.name for result in judgement.results if result.verdict == verdict}


def row_of(judgement, name):
    """The benchmark's JSON, as attributes."""
    return next(SimpleNamespace(**document(one)) for one in judgement.results if one.name == name)


def warnings(judgement):
    return check_report(judgement, Options(), Invocation(), {}).warnings


def doubts(judgement):
    return sentences(judgement.conclusion.doubts)


def code(judgement):
    return judgement.conclusion.exit_code
