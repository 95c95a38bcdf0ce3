"""`ab` in lockstep, on the simulated runtime."""

import itertools
import json
import math
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import hipgauge, sim_bench

from hipgauge.compare import turns
from hipgauge.compare.estimators import Sides
from hipgauge.measure import lockstep
from hipgauge.measure.child import Child
from hipgauge.metric import Metric
from hipgauge.model import Measurement, Plan, Process, Run
from hipgauge.read import load_run
from hipgauge.stats.constants import FEWEST_TO_SINGLE_ONE_OUT as WITHOUT_SPREAD
from hipgauge.summary.summaries import Summaries

WARM, OTHER, IN_CHILD = "event/record", "stream/query_idle", "memory/malloc/bytes:4096"
COLD = "device/cold/start_up"
OLD, SAME = ("--setup", "old"), ("--setup", "new", "--allow-same")
SLOW = ("--setup", "new", "HIPGAUGE_SIM_DELAY=hipEventRecord:500,hipMalloc:5000")
FOR_EVER = 10**12


@pytest.fixture(autouse=True)
def _virtual_clock(monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "virtual")


@pytest.fixture
def two_turns(monkeypatch):
    undecided = turns.undecided
    monkeypatch.setattr(
        turns,
        "undecided",
        lambda names, runs, *rest: undecided(names, runs, *rest) * (len(runs[0].processes) < 2),
    )


def words(out, rows, *flags):
    chosen = ["-o", out, "--bench", sim_bench(), "--seed", 1, "--filter", f"^({'|'.join(rows)})$"]
    return [
        "ab",
        "--format",
        "json",
        *chosen,
        *flags,
        *["--"] * ("--" not in flags),
        "--benchmark_repetitions=3",
    ]


def ab(out, rows, *flags):
    result = hipgauge(*words(out, rows, *flags))
    assert result.out, result.err
    return result.code, json.loads(result.out)


def by_name(document, key="verdict"):
    return {row["name"]: row.get(key) for row in document["benchmarks"] if not row["control"]}


def warnings(document):
    return " ".join(warning for warning in document["warnings"] if "simulated runtime" not in warning)


def wrapper(folder, script):
    """An executable that runs this shell script, with the real one as $bench."""
    path = folder / "wrapper"
    path.write_text(f'#!/bin/bash\nbench="{sim_bench()}"\n{script}\n')
    path.chmod(0o755)
    return path


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def marked(mark):
    """The live processes that have this in their environment."""
    found = []
    for pid in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208
        try:
            if f"MARK={mark}".encode() in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
                found.append(int(pid))
        except OSError:
            continue
    return found


def soon(condition):
    limit = time.monotonic() + 60
    while not condition() and time.monotonic() < limit:
        time.sleep(0.05)
    return condition()


@pytest.mark.parametrize("fixed", [False, True])
def test_a_slow_start_earns_more_turns_unless_the_repetitions_are_given(
    tmp_path, monkeypatch, two_turns, fixed
):
    ticks = itertools.count(time.monotonic(), 1e-3)
    monkeypatch.setattr(lockstep, "time", SimpleNamespace(monotonic=lambda: next(ticks)))
    monkeypatch.setattr(lockstep, "SHARE_OF_START", 10)
    monkeypatch.setattr(lockstep, "TURNS_TO_START", 200)
    command = words(tmp_path, (WARM, IN_CHILD, COLD), *OLD, *SLOW, "--no-work")
    assert hipgauge(*(command if fixed else command[:-1])).code == 1
    old, new = (
        {name: [len(values) for values in run.repetitions(name, "real_time")] for name in run.benchmarks}
        for run in (load_run(tmp_path / "old"), load_run(tmp_path / "new"))
    )
    assert old == new
    assert old.pop(COLD) == [1, 1]
    extended = old.pop(WARM) + old.pop(IN_CHILD)
    assert set(extended) == {3} if fixed else min(extended) > 9
    assert {count for control in old.values() for count in control} == {3 if fixed else 4}


def test_each_side_is_an_ordinary_run_and_diff_agrees(tmp_path):
    code, document = ab(tmp_path, (WARM, OTHER, IN_CHILD, COLD), *OLD, *SLOW)
    assert (code, document["lockstep"], document["fresh_benchmarks"]) == (1, True, [COLD])
    assert by_name(document) == {WARM: "regressed", IN_CHILD: "regressed", OTHER: "ok", COLD: "ok"}
    assert document["turns"] == WITHOUT_SPREAD
    for side in ("old", "new"):
        run = load_run(tmp_path / side)
        assert json.loads((tmp_path / side / "run.manifest").read_text())["alternated"] is True
        assert (len(run.processes), run.shortfalls, run.warnings) == (WITHOUT_SPREAD, (), ())
        lengths = {name: set(map(len, run.repetitions(name, "p50"))) for name in (WARM, IN_CHILD, COLD)}
        assert lengths == {WARM: {3}, IN_CHILD: {3}, COLD: {1}}
    again = hipgauge("diff", "--paired", "--format", "json", tmp_path / "old", tmp_path / "new")
    assert (again.code, json.loads(again.out)["benchmarks"]) == (code, document["benchmarks"])


def test_on_the_virtual_clock_any_seed_and_fresh_processes_give_the_same_figures(tmp_path, two_turns):
    found = [
        ab(tmp_path / str(number), (WARM, IN_CHILD), *OLD, *SLOW, "--no-work", *flags)[1]
        for number, flags in enumerate([(), ("--seed", 2), ("--no-lockstep",)])
    ]
    assert [document["lockstep"] for document in found] == [True, True, False]
    assert by_name(found[0], "new") == by_name(found[1], "new") == by_name(found[2], "new")
    assert not warnings(found[2])


def test_sides_start_and_take_each_row_in_turn_while_the_others_are_stopped(tmp_path, monkeypatch, two_turns):
    taken, pids, turn, start = [], [], lockstep.Lockstep._turn, Child.__init__

    def started(child, *arguments):
        assert set(map(state, pids)) <= {"T", "Z"}, "two sides race for the GPU"
        start(child, *arguments)
        pids.append(child._process.pid)

    def watched(self, name, side):
        assert [found for found in map(state, pids) if found != "Z"] == ["T"] * 3
        taken.append((name, side.side))
        return turn(self, name, side)

    monkeypatch.setattr(Child, "__init__", started)
    monkeypatch.setattr(lockstep.Lockstep, "_turn", watched)
    assert ab(tmp_path, (WARM, IN_CHILD), *OLD, *SAME, "--setup", "third", "--no-work")[0] == 0
    triples = [taken[place : place + 3] for place in range(0, len(taken), 3)]
    assert all(len({name for name, _ in three}) == 1 and len(set(three)) == 3 for three in triples)
    for row in (WARM, IN_CHILD):
        assert sorted(three[0][1] for three in triples if three[0][0] == row) == sorted(
            ["old", "new", "third"] * 2
        )


def test_more_work_is_a_regression_unless_it_is_not_counted(tmp_path, two_turns):
    more = ("--setup", "new", "HIPGAUGE_SIM_WORK=hipEventRecord:500")
    code, document = ab(tmp_path / "counted", (WARM,), *OLD, *more)
    work = by_name(document, "work")[WARM]
    assert (code, work["verdict"]) == (1, "regressed")
    assert work["new"] - work["old"] == pytest.approx(500, abs=20)
    assert by_name(ab(tmp_path / "timed", (WARM,), *OLD, *more, "--no-work")[1], "work") == {WARM: None}


def test_work_is_counted_though_the_time_ends_within_an_early_turn(tmp_path, monkeypatch):
    measure = turns.Turns._measure

    def one_turn_only(self, drafts):
        if self.count:
            raise turns.DeadlineError
        return measure(self, drafts)

    monkeypatch.setattr(turns.Turns, "_measure", one_turn_only)
    more = ("--setup", "new", "HIPGAUGE_SIM_WORK=hipEventRecord:500")
    code, document = ab(tmp_path, (WARM,), *OLD, *more)
    assert (code, document["turns"]) == (1, 1)


@pytest.mark.parametrize(("odd_counts", "code"), [(1, 0), (2, 0), (3, 1)])
def test_a_small_change_in_a_count_must_show_every_time(tmp_path, two_turns, odd_counts, code):
    script = f"""if [[ $* == *--count*--only* ]]; then
        echo >> {tmp_path}/counts
        [ "$(wc -l < {tmp_path}/counts)" -gt {odd_counts} ] || export HIPGAUGE_SIM_WORK=hipEventRecord:15
    fi
    exec "$bench" "$@" """
    odd = ("--setup", "new", wrapper(tmp_path, script), "--allow-same")
    assert ab(tmp_path / "ab", (WARM,), *OLD, *odd)[0] == code


@pytest.mark.parametrize(("call", "culprit"), [("hipStreamQuery", OTHER), ("hipMalloc", IN_CHILD)])
def test_a_crash_fails_its_benchmark_on_its_side(tmp_path, two_turns, call, culprit):
    crashing = ("--setup", "new", f"HIPGAUGE_SIM_CRASH={call}", f"MARK={tmp_path}")
    code, document = ab(tmp_path, (WARM, OTHER, IN_CHILD), *OLD, *crashing, "--no-work")
    assert (code, by_name(document)[culprit], by_name(document)[WARM]) == (3, "error", "ok")
    assert (load_run(tmp_path / "old").failed, load_run(tmp_path / "new").failed) == ([], [culprit])
    assert culprit == IN_CHILD or f"new, turn 1: {culprit} crashed" in document["doubts"][0]
    assert not marked(tmp_path)


def hanging(mark, call="hipStreamQuery"):
    return ("--setup", "new", f"HIPGAUGE_SIM_DELAY={call}:{FOR_EVER}", f"MARK={mark}", "--no-work")


def test_a_hang_is_named_and_the_rest_is_measured(tmp_path, monkeypatch, two_turns):
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "real")
    _, document = ab(tmp_path, (WARM, OTHER), *OLD, *hanging(tmp_path), "--", "--patience=2")
    assert f"new, turn 1: {OTHER} hung" in document["doubts"][0]
    assert (document["turns"], by_name(document, "processes")[WARM], marked(tmp_path)) == (2, 2, [])


def test_a_hang_is_not_mistaken_for_the_deadline(tmp_path, monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "real")
    result = hipgauge(*words(tmp_path, (OTHER,), *OLD, *hanging(tmp_path), "--time", 10))
    assert (result.code, f"new, turn 1: {OTHER} hung" in result.err, marked(tmp_path)) == (3, True, [])


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_no_process_outlives_ab(tmp_path, monkeypatch, ending):
    """One side hangs in a child. The other is stopped, and its own shell with it."""
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "real")
    waiting = ("--setup", "old", f"MARK={tmp_path}", wrapper(tmp_path, '"$bench" "$@"; exit'))
    argv = words(tmp_path / "ab", (IN_CHILD,), *waiting, *hanging(tmp_path, "hipMalloc"))
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-m", "hipgauge", *map(str, argv)], env=environment) as process:
        assert soon(lambda: [state(pid) for pid in marked(tmp_path)].count("T") == 3)
        process.send_signal(ending)
    assert soon(lambda: not marked(tmp_path))


ONE_AT_A_TIME = """[[ $* == *--benchmark_out* ]] && exec 9>"$0.lock" && ! flock -n 9 && export {}
exec "$bench" "$@"
"""
UPLOAD = "memcpy/h2d/pinned/async/complete/bytes:1048576"


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (ONE_AT_A_TIME.format("HIPGAUGE_SIM_MEMORY_MIB=8"), "do not fit in the GPU's memory together"),
        (ONE_AT_A_TIME.format("HIPGAUGE_SIM_FAIL=hipSetDevice"), "as in exclusive mode"),
        ('[ "$1" = --help ] && exec echo hipgauge-bench\nexec "$bench" "$@"', "a release without lockstep"),
        ('for fd in {3..50}; do eval "exec $fd>&-"; done\nexec "$bench" "$@"', "does not pass open files on"),
    ],
)
def test_it_falls_back_to_fresh_processes_and_says_why(tmp_path, two_turns, script, cause):
    flags = ("--bench", wrapper(tmp_path, script), "--no-work")
    code, document = ab(tmp_path / "ab", (WARM, UPLOAD), *OLD, *SAME, *flags)
    assert (code, document["lockstep"], by_name(document)) == (0, False, {WARM: "ok", UPLOAD: "ok"})
    assert cause in warnings(document)


def test_a_benchmark_too_large_for_one_side_alone_does_not_end_lockstep(tmp_path, monkeypatch, two_turns):
    monkeypatch.setenv("HIPGAUGE_SIM_MEMORY_MIB", "8")
    code, document = ab(tmp_path, (WARM, UPLOAD), *OLD, *SAME, "--no-work")
    assert (code, document["lockstep"], by_name(document)) == (0, True, {WARM: "ok", UPLOAD: "skipped"})


def test_cold_benchmarks_alone_are_no_lockstep(tmp_path, two_turns):
    code, document = ab(tmp_path, (COLD,), *OLD, *SAME, "--no-work")
    assert (code, document["lockstep"], warnings(document)) == (0, False, "")


def test_rows_that_feel_a_neighbour_leave_the_process_that_they_share(tmp_path, two_turns):
    sensitive = ["stream/callback", "stream/host_function"]
    rows = (*sensitive, WARM, "launch/contended/host_threads:4")
    code, document = ab(tmp_path, rows, *OLD, *SAME, "--no-work")
    assert (code, document["lockstep"], document["fresh_benchmarks"]) == (0, True, sensitive)
    assert by_name(document, "processes") == dict.fromkeys(rows, 2)


def test_a_secret_is_in_neither_the_report_nor_the_runs(tmp_path, two_turns):
    secrets = [f"HIP_{name}=hunter2" for name in ("TOKEN", "DB_URL", "COOKIE", "PW", "LICENCE")]
    _, document = ab(tmp_path, (WARM,), *OLD, "--setup", "new", *secrets, "HIP_COLOUR=mauve", "--no-work")
    stored = "".join(path.read_text() for path in tmp_path.glob("new/*"))
    for text in (json.dumps(document), stored):
        assert ("mauve" in text, "hunter2" in text) == (True, False)


def test_an_emulated_gpu_is_counted_and_never_timed(tmp_path):
    emulated = wrapper(
        tmp_path, """[ "$1" = --info ] && exec echo '{"context": {"emulator": "x"}}'\nexec "$bench" "$@" """
    )
    result = hipgauge("bisect", "-o", tmp_path / "ab", "--bench", emulated, *OLD, *SAME)
    assert (result.code, "old: the GPU is emulated" in result.err) == (2, True)
    run = ("run", "-o", tmp_path / "run", "--bench", emulated, "--filter", f"^{WARM}$")
    assert (hipgauge(*run, "--no-work").code, hipgauge(*run).code) == (2, 0)
    assert [path.parent.name for path in tmp_path.glob("run/**/*.json")] == ["work"]


@pytest.mark.parametrize(("metric", "change"), [("p50", 0.05), ("bytes_per_second", 1 / 1.05 - 1)])
def test_repetitions_in_lockstep_cancel_the_host_between_them(metric, change):
    """The host changes speed between rounds, and once between the two sides of a round."""

    def run(repetitions, lockstep):
        process = Process(Path("p"), {}, {WARM: Measurement(metrics={metric: repetitions})})
        return Summaries(Run(Path("run"), (process,), Plan(1, lockstep=lockstep)))

    def difference(lockstep):
        old, new = run((100, 200, 100, 200, 200), lockstep), run((105, 210, 210, 210, 210), lockstep)
        return Sides(old, new).subject(WARM, Metric.named(metric)).pairs.differences[0]

    assert math.expm1(difference(True)) == pytest.approx(change)
    assert metric != "p50" or math.expm1(difference(False)) > 0.3
