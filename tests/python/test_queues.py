"""Keeping within an AMD GPU's hardware queues, on made-up contexts."""

import json
import math
import os

import pytest
from executable import needs_counting
from support import hipgauge, sim_bench

from hipgauge.measure.bench import Bench
from hipgauge.measure.lockstep import why_no_lockstep
from hipgauge.measure.queues import processes_with_queues

MI300 = {"gpu_compute_queues": "24", "gpu_dma_queues": "16"}
NAVI21 = {"gpu_compute_queues": "8", "gpu_dma_queues": "32"}


@pytest.mark.parametrize(
    ("context", "processes"),
    [
        (MI300, 3),
        (NAVI21, 1),
        (MI300 | {"gpu_dma_queues": "4"}, 2),
        ({"gpu_compute_queues": "4"}, 1),
        (MI300 | {"emulator": "rocjitsu"}, math.inf),
        ({"gpu_compute_queues": "unknown"}, math.inf),
        ({}, math.inf),
    ],
)
def test_the_scarcer_kind_of_queue_decides(context, processes):
    assert processes_with_queues(context) == processes


def on_gpu(tmp_path, context, more=""):
    """The simulated executable, which claims this context."""
    answer = json.dumps({"context": context | {"gpu_memory_bytes": str(2**36)}})
    script = tmp_path / "bench"
    script.write_text(
        f"#!/bin/bash\nbench='{sim_bench()}'\n[ \"$1\" = --info ] && exec echo '{answer}'\n"
        f'{more}\nexec "$bench" "$@"\n'
    )
    script.chmod(0o755)
    return script


@pytest.mark.parametrize(
    ("context", "sides", "cause"),
    [
        (MI300, 3, ""),
        (MI300, 4, "for 3 of the 4 set-ups"),
        (NAVI21, 2, "for 1 of the 2 set-ups"),
        ({}, 8, ""),
    ],
)
def test_lockstep_needs_queues_for_every_side(tmp_path, context, sides, cause):
    found = why_no_lockstep(dict.fromkeys(map(str, range(sides)), Bench(on_gpu(tmp_path, context))))
    assert cause in found if cause else not found


OWN_QUEUES = "stream/callback"
LOGGED = f"""
if [[ $* == *--catalogue* ]]; then
  "$bench" "$@" | sed '\\|"{OWN_QUEUES}"|s/"queues":"shared"/"queues":"own"/'; exit
elif [[ $* =~ --count.*--only=([^ ]*) ]]; then
  echo "+" $(cat "${{BASH_REMATCH[1]}}") >> "$0.log"; "$bench" "$@"; echo - >> "$0.log"; exit
fi
"""


@needs_counting
@pytest.mark.parametrize(("context", "most"), [(MI300, 3), (NAVI21, 1)])
def test_counting_keeps_within_the_queues_and_a_child_with_its_own_goes_alone(
    tmp_path, monkeypatch, context, most
):
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "virtual")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16))
    bench = on_gpu(tmp_path, context, LOGGED)
    names = f"^(event/|device/(get|set|sync)|{OWN_QUEUES}$)"
    flags = ("--bench", bench, "--filter", names, "--work-only", "--", "--no-sustain")
    assert hipgauge("run", "-o", tmp_path / "run", *flags).code == 0
    lines = bench.with_suffix(".log").read_text().splitlines()
    alive = [sum(1 if line[0] == "+" else -1 for line in lines[: end + 1]) for end in range(len(lines))]
    assert len(lines) / 2 > 3
    assert max(alive) <= most
    assert (lines[-2], alive[-2]) == (f"+ {OWN_QUEUES}", 1)
