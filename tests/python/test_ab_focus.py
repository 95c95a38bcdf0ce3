"""How `ab` shares its time out between counting, counting again and timing."""

import json
from unittest.mock import Mock

import pytest
from executable import needs_counting
from support import hipgauge, sim_bench

from hipgauge.compare.turns import Turns
from hipgauge.measure.child import DeadlineError
from hipgauge.measure.fresh import FreshProcesses
from hipgauge.read import load_run

pytestmark = needs_counting

CROWDED = "memory/crowded/pointer_attributes/memory:device"


@pytest.fixture(autouse=True)
def _virtual_clock(monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "virtual")


def ab(out, pattern, *new):
    sides = ("--setup", "old", "--setup", "new", *new, "--allow-same")
    result = hipgauge(
        "ab", "-o", out, "--bench", sim_bench(), "--filter", pattern, *sides, "--format", "json"
    )
    return result.code, {
        row["name"]: row for row in json.loads(result.out)["benchmarks"] if not row["control"]
    }


def times_counted(folder):
    work = load_run(folder).work
    return {len(work.repetitions(name, "instructions")) for name in work.benchmarks}


def test_a_count_that_was_high_in_one_process_is_cleared_by_counting_that_side_again(tmp_path):
    script = tmp_path / "odd_once"
    script.write_text(
        '#!/bin/sh\ncase "$*" in *--count*--benchmark_out*)\n'
        f'  mkdir "{tmp_path}/done" 2>/dev/null && export HIPGAUGE_SIM_WORK=hipEventRecord:20;;\n'
        f'esac\nexec "{sim_bench()}" "$@"\n'
    )
    script.chmod(0o755)
    assert ab(tmp_path, "^event/record$", script)[0] == 0
    assert (times_counted(tmp_path / "old"), times_counted(tmp_path / "new")) == ({1}, {2})


def test_a_count_that_stays_high_is_red(tmp_path):
    assert ab(tmp_path, "^event/record$", "HIPGAUGE_SIM_WORK=hipEventRecord:20")[0] == 1
    assert (times_counted(tmp_path / "old"), times_counted(tmp_path / "new")) == ({1}, {3})


def test_more_counts_than_chance_can_raise_are_not_counted_again(tmp_path):
    work = "HIPGAUGE_SIM_WORK=hipStreamCreateWithPriority:20"
    code, rows = ab(tmp_path, "^stream/create/.*priority", work)
    assert (code, [row["verdict"] for row in rows.values()]) == (1, ["regressed"] * 6)
    assert times_counted(tmp_path / "new") == {1}


def test_work_is_counted_even_if_the_time_ends_within_the_first_round(tmp_path, monkeypatch):
    turn = FreshProcesses.turn

    def only_once(self, *arguments):
        monkeypatch.setattr(FreshProcesses, "turn", Mock(side_effect=DeadlineError))
        return turn(self, *arguments)

    monkeypatch.setattr(FreshProcesses, "turn", only_once)
    code, rows = ab(tmp_path, "^event/record$", "HIPGAUGE_SIM_WORK=hipEventRecord:500", "--no-lockstep")
    assert (code, rows["event/record"]["processes"]) == (1, 1)


@pytest.mark.parametrize(("delay", "turns"), [(0, 3), (5000, 4)])
def test_when_time_is_short_only_a_doubt_earns_a_child_process_its_start(tmp_path, monkeypatch, delay, turns):
    choose = Turns._choose_focus
    monkeypatch.setattr(Turns, "_choose_focus", lambda self, _: choose(self, full_length=60))
    slower = f"HIPGAUGE_SIM_DELAY=hipPointerGetAttributes:{delay}"
    monkeypatch.setattr(
        "hipgauge.compare.turns.undecided", lambda names, runs, *_: names * (len(runs[0].processes) < 4)
    )
    _, rows = ab(tmp_path, f"^(event/record|{CROWDED})$", slower)
    assert {name: row["processes"] for name, row in rows.items()} == {"event/record": 4, CROWDED: turns}
