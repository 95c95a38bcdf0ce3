"""What `run` and `ab` keep when a benchmark crashes or hangs, or the disk fills."""

import errno
import os
import resource
import subprocess
import sys

import pytest
from executable import failures, measure
from support import hipgauge, sim_bench

from hipgauge.measure import folder
from hipgauge.read import load_run

FOR_EVER = 10**12
MAIN = ("hipStreamQuery", "stream/query_idle", "event/record")
CHILD = ("hipHostRegister", "memory/host_register/bytes:4096", "memory/malloc/bytes:4096")


@pytest.fixture(autouse=True)
def _virtual_clock(monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "virtual")


def run(out, names, *flags):
    wanted = f"^({'|'.join(names)})$"
    return hipgauge("run", "-o", out, "--bench", sim_bench(), "--filter", wanted, "--processes", 2, *flags)


@pytest.mark.parametrize("mode", [(), ("--no-work",), ("--work-only",)])
@pytest.mark.parametrize(("call", "culprit", "bystander"), [MAIN, CHILD])
def test_a_crash_costs_only_its_benchmark(tmp_path, monkeypatch, call, culprit, bystander, mode):
    monkeypatch.setenv("HIPGAUGE_SIM_CRASH", call)
    wanted = f"^({culprit}|{bystander})$"
    flags = mode if mode == ("--work-only",) else (*mode, "--processes", 2)
    result = hipgauge("run", "-o", tmp_path, "--bench", sim_bench(), "--filter", wanted, *flags)
    assert result.code == 3
    assert f"{culprit} failed: " in result.err and "Killed" in result.err
    stored = load_run(tmp_path)
    assert (stored.failed, stored.shortfalls) == ([culprit], ())
    assert bystander in stored.names


@pytest.mark.parametrize(("call", "culprit", "bystander"), [MAIN, CHILD])
@pytest.mark.parametrize("limit", [("--", "--patience=2"), ("--timeout", 4, "--", "--patience=100")])
def test_a_hang_costs_only_its_benchmark(tmp_path, monkeypatch, call, culprit, bystander, limit):
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "real")
    monkeypatch.setenv("HIPGAUGE_SIM_DELAY", f"{call}:{FOR_EVER}")
    result = run(tmp_path, (culprit, bystander), "--no-work", *limit, "--benchmark_repetitions=1")
    assert result.code == 3
    stored = load_run(tmp_path)
    assert (stored.failed, stored.shortfalls) == ([culprit], ())
    assert len(stored.repetitions(bystander, "p50")) == 2
    first, second = (process.measurements[culprit].message for process in stored.processes)
    assert first == second and ("hung" in first or "timed out" in first)


def test_a_crash_in_what_every_benchmark_needs_blames_none(tmp_path, monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_CRASH", "hipGetDeviceCount")
    result = run(tmp_path, MAIN[1:], "--no-work")
    assert result.code == 3
    assert "no process finished: process 1: ended by signal 9" in result.err


def test_a_child_that_keeps_hanging_is_given_up():
    flags = ("--benchmark_filter=^memory/host_(un)?register", "--patience=0.3")
    _, rows = measure(*flags, clock="real", delay=f"hipHostRegister:{FOR_EVER}")
    messages = list(failures(rows).values())
    assert len(messages) == len(rows) > 2
    assert sum("timed out" in message for message in messages) == 2


COMMANDS = {
    "run": ["run", "--no-work"],
    "count": ["run", "--work-only"],
    "ab": ["ab", "--setup", "a", "--setup", "b", "--allow-same", "--no-work"],
    "fresh": ["ab", "--setup", "a", "--setup", "b", "--allow-same", "--no-work", "--no-lockstep"],
}


def words(command, out):
    chosen = ["-o", out, "--bench", sim_bench(), "--filter", "^event/record$"]
    return [*COMMANDS[command], *map(str, chosen)]


def files_in(out):
    return [path for path in out.rglob("*") if path.is_file()]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_result_that_does_not_fit_is_not_blamed_on_the_process(tmp_path, command):
    result = subprocess.run(
        [sys.executable, "-m", "hipgauge", *words(command, tmp_path / "out")],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)),
        env=os.environ | {"HIP_PADDING": "x" * 50_000},  # which the fingerprint records
        capture_output=True,
        text=True,
    )
    assert (result.returncode, "cannot write: File too large" in result.stderr) == (2, True), result.stderr
    assert files_in(tmp_path / "out") == []


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_is_named_and_the_folder_can_be_used_again(tmp_path, monkeypatch, command):
    out, temporary = tmp_path / "out", folder.tempfile.TemporaryFile

    def full(**where):
        if where:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return temporary()

    bench = tmp_path / "bench"
    script = "for word; do shift; case $word in --benchmark_out=*) word=--benchmark_out=/dev/full;; esac\n"
    bench.write_text(f'#!/bin/sh\n{script} set -- "$@" "$word"; done\nexec "{sim_bench()}" "$@"\n')
    bench.chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setattr(folder.tempfile, "TemporaryFile", full)
        result = hipgauge(*words(command, out), "--bench", bench)
    assert (result.code, "the disk is full" in result.err, files_in(out)) == (2, True, [])
    assert hipgauge(*words(command, out)).code == 0


def test_a_side_that_cannot_be_made_frees_those_before_it(tmp_path, monkeypatch):
    write = folder.write_atomically
    monkeypatch.setattr(
        folder,
        "write_atomically",
        lambda path, text: write(path / "x" if path.parent.name == "b" else path, text),
    )
    assert hipgauge(*words("ab", tmp_path)).code == 2
    assert files_in(tmp_path) == []
