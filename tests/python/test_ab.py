import itertools
import json
import math
import random
import shutil
from collections import Counter

import pytest
from fakes import FakeBench, hipgauge_process
from support import hipgauge, sim_bench

from hipgauge.compare.turns import balanced_rounds
from hipgauge.measure.bench import Bench, ProcessError
from hipgauge.read import load_run
from hipgauge.stats.constants import FEWEST_PAIRS
from hipgauge.stats.constants import FEWEST_TO_SINGLE_ONE_OUT as WITHOUT_SPREAD

OLD = ("--setup", "old")
SLOW = ("--setup", "new", "FAKE_SLOW=1.05")
SAME = ("--setup", "new", "FAKE_SLOW=1")
STEADY = ("--filter", "event|launch")


@pytest.fixture
def fake(tmp_path, monkeypatch):
    return FakeBench(tmp_path, monkeypatch)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "ab"


def reported(*argv):
    result = hipgauge(argv[0], "--format", "json", *argv[1:])
    assert result.out, result.err
    return result.code, json.loads(result.out)


def ab(fake, out, *flags):
    return reported("ab", "-o", out, "--bench", fake.path, "--seed", 1, *flags)


def verdicts(document):
    return {row["name"]: row["verdict"] for row in document["benchmarks"] if not row["control"]}


@pytest.mark.parametrize("sides", [2, 3, 5])
def test_in_each_round_every_set_up_takes_every_place_once(sides):
    names = list("abcde"[:sides])
    rounds = list(itertools.islice(balanced_rounds(names, random.Random(0)), 40))
    for orders in rounds:
        assert all(sorted(line) == names for line in (*orders, *zip(*orders, strict=True)))
    assert {orders[0][0] for orders in rounds} == set(names)


@pytest.mark.parametrize("foreign", [False, True])
def test_a_slowdown_is_found_later_turns_narrow_and_diff_agrees(fake, out, monkeypatch, foreign):
    if foreign:
        monkeypatch.setenv("FAKE_FOREIGN", "1")
    code, document = ab(fake, out, *OLD, *SLOW, "--precision", "4.5%")
    assert code == 1
    assert [name for name, verdict in verdicts(document).items() if verdict == "regressed"] == [
        "launch/enqueue"
    ]
    assert document["benchmarks"][0]["change"] == pytest.approx(0.05)
    pairs = {row["name"]: row["processes"] for row in document["benchmarks"]}
    assert (
        pairs["event/record"]
        == WITHOUT_SPREAD
        < FEWEST_PAIRS
        < pairs["stream/create(x)"]
        == document["turns"]
    )
    assert document["undecided"] == []

    again_code, again = reported("diff", "--paired", out / "old", out / "new")
    assert (again_code, again["benchmarks"]) == (code, document["benchmarks"])


class Clock:
    """Time that passes only in processes: ten seconds each, unless `lengths` has another for that start."""

    def __init__(self, monkeypatch, lengths=()):
        self.now, starts, measure = 0.0, itertools.count(), Bench.measure

        def timed(bench, output, only, time_left, **rest):
            length = dict(lengths).get(next(starts), 10)
            self.now += min(length, time_left)
            if length > time_left:
                raise ProcessError(f"killed after {time_left:g} s", "")
            return measure(bench, output, only, **rest)

        monkeypatch.setattr(Bench, "measure", timed)
        for module in ("hipgauge.compare.turns", "hipgauge.measure.fresh", "hipgauge.commands.ab"):
            monkeypatch.setattr(f"{module}.time", self)

    def monotonic(self):
        return self.now


def test_no_round_begins_that_would_outlast_the_budget(fake, out, monkeypatch):
    clock = Clock(monkeypatch)
    code, document = ab(fake, out, *OLD, *SAME, "--filter", "stream", "--time", 150)
    assert (code, document["turns"], clock.now) == (0, 6, 120)
    assert document["undecided"] == ["stream/create(x)"]


def test_the_deadline_drops_an_unfinished_turn_without_blame(fake, out, monkeypatch):
    clock = Clock(monkeypatch, {5: 20, 7: 20})
    code, document = ab(fake, out, *OLD, *SAME, *STEADY, "--time", 100)
    assert (code, document["turns"], clock.now) == (0, 3, 97)
    assert not list(out.glob("*/*.partial"))


def test_a_hang_is_not_mistaken_for_the_deadline(fake, out, monkeypatch):
    Clock(monkeypatch, {4: math.inf})
    code, document = ab(fake, out, *OLD, *SAME, *STEADY, "--time", 100)
    assert code == 3
    assert "turn 3: killed after 57 s" in document["doubts"][0]


def test_a_hang_does_not_spend_the_whole_budget(fake, out, monkeypatch):
    Clock(monkeypatch, {2: math.inf})
    code, document = ab(fake, out, *OLD, *SAME, *STEADY, "--time", 1000)
    assert code == 3
    assert document["turns"] >= WITHOUT_SPREAD


def test_a_budget_too_short_for_one_turn_cannot_vouch(fake, out):
    result = hipgauge("ab", "-o", out, "--bench", fake.path, *OLD, *SLOW, "--time", 0.001)
    assert result.code == 3
    assert "--time ended within the first turn" in result.err


def test_a_crash_drops_its_turn_on_both_sides(fake, out, monkeypatch):
    monkeypatch.setenv("FAKE_PLAN", "ok ok ok crash")
    code, document = ab(fake, out, *OLD, *SAME, *STEADY)
    assert code == 3
    assert "turn 2: ended by signal 9" in document["doubts"][0]
    assert set(verdicts(document).values()) == {"ok"}
    assert len(load_run(out / "old").processes) == len(load_run(out / "new").processes) == document["turns"]


def test_an_interrupt_keeps_and_reports_the_finished_turns(fake, out, monkeypatch):
    monkeypatch.setenv("FAKE_PLAN", "ok " * 7 + "interrupt")
    result = hipgauge_process("ab", "-o", out, "--bench", fake.path, *OLD, *SAME, *STEADY)
    assert result.returncode == 3
    assert result.stdout.startswith("INCOMPLETE: the measurement was interrupted")
    assert [len(load_run(out / side).processes) for side in ("old", "new")] == [3, 3]
    assert hipgauge("diff", "--paired", out / "old", out / "new").code == 3


def test_a_failed_benchmark_is_an_error(fake, out, monkeypatch):
    monkeypatch.setenv("FAKE_PLAN", "fail")
    code, document = ab(fake, out, *OLD, *SAME, *STEADY)
    assert (code, verdicts(document)) == (3, {"event/record": "error", "launch/enqueue": "ok"})


def test_a_search_path_that_changed_no_library_is_the_same_set_up(fake, out, tmp_path):
    code, document = ab(fake, out, *OLD, "--setup", "new", f"LD_LIBRARY_PATH={tmp_path}")
    assert code == 3
    assert "old and new are the same" in document["doubts"][0]
    assert len(fake.starts()) == 2
    assert hipgauge("diff", "--paired", out / "old", out / "new").code == 3


def test_allow_same_finds_no_change(fake, out):
    code, document = ab(fake, out, *OLD, "--setup", "again", "--allow-same", *STEADY)
    assert (code, set(verdicts(document).values())) == (0, {"ok"})


def test_three_set_ups_give_a_matrix_and_show_what_each_loaded(fake, out, tmp_path):
    (tmp_path / "libfake.so").touch()
    other = shutil.copy(fake.path, tmp_path / "other")
    setups = [*OLD, "--setup", "rocm", f"LD_LIBRARY_PATH={tmp_path}", "--setup", "built", other]
    code, document = ab(fake, out, *setups, *STEADY)
    assert code == 0
    assert [side["libraries"] for side in document["setups"]][:2] == [
        ["/usr/lib/libfake.so"],
        [str(tmp_path / "libfake.so")],
    ]
    assert Counter(row["side"] for row in document["benchmarks"]) == {"rocm": 3, "built": 3}


def test_a_secret_stays_out_of_the_report_and_the_runs(fake, out):
    result = hipgauge(
        "ab",
        "-o",
        out,
        "--bench",
        fake.path,
        *OLD,
        "--setup",
        "new",
        "MY_TOKEN=hunter2",
        "REPO=https://ci:hunter2@repo.example",
        *STEADY,
    )
    assert "MY_TOKEN" in result.out
    assert "hunter2" not in result.out + "".join(path.read_text() for path in out.glob("*/*"))


@pytest.mark.parametrize(
    ("setups", "cause"),
    [
        (OLD, "two or more"),
        ((*OLD, *OLD), "two set-ups are named old"),
        ((*OLD, "--setup", "../up"), "begin with a name"),
        ((*OLD, "--setup", "X=1"), "begin with a name"),
        ((*OLD, "--setup", "new", "absent"), "absent: no such executable"),
    ],
)
def test_bad_set_ups_are_refused_before_anything_is_written(fake, out, setups, cause):
    result = hipgauge("ab", "-o", out, "--bench", fake.path, *setups)
    assert result.code == 2
    assert cause in result.err
    assert not out.exists()


def test_a_delay_in_the_simulated_runtime_is_attributed_to_its_call(out, monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "virtual")
    delayed = ("--setup", "new", "HIPGAUGE_SIM_DELAY=hipEventRecord:5000")
    rows = (
        "--filter",
        "^event/record$|^launch/round_trip$",
        "--",
        "--benchmark_repetitions=1",
    )
    code, document = reported("ab", "-o", out, "--bench", sim_bench(), *OLD, *delayed, *rows)
    assert (code, verdicts(document)) == (1, {"event/record": "regressed", "launch/round_trip": "ok"})
    assert "env.HIPGAUGE_SIM_DELAY" in document["comparisons"][0]["context_changes"]


def test_a_set_up_that_finds_no_gpu_is_named(out):
    sides = ("--setup", "good", "--setup", "bad", "HIPGAUGE_SIM_DEVICES=0")
    result = hipgauge("ab", "-o", out, "--bench", sim_bench(), "--filter", "^event/record$", *sides)
    assert (result.code, "set-up bad: no GPU" in result.err) == (3, True)
