import json
import math
import random
import shutil
from pathlib import Path

import pytest
from support import hipgauge, sim_bench

from hipgauge.commands import bisect as bisect_command
from hipgauge.compare import builds
from hipgauge.compare.bisection import Aim, Answer, Impasse, Trial, bisect
from hipgauge.compare.comparison import compare
from hipgauge.judge.options import Options
from hipgauge.measure.setups import for_builds
from hipgauge.model import Measurement, Process, Run
from hipgauge.render import render
from hipgauge.reports.bisect import bisect_report

ROWS = ("event/record", "launch/enqueue", "stream/create")


def search(costs, broken=(), noise=0.002, seed=0):
    """`costs` has each build's cost of the first rows. `noise` may be a function of the build."""
    rng = random.Random(seed)

    def run(build, names):
        own = costs[int(build)]
        scales = dict(zip(ROWS, own if isinstance(own, tuple) else (own,), strict=False))
        spread = noise(int(build)) if callable(noise) else noise

        def row(name):
            return Measurement(metrics={"p50": (1000 * scales.get(name, 1) * rng.lognormvariate(0, spread),)})

        return Run(
            Path(build),
            tuple(Process(Path(str(n)), {}, {name: row(name) for name in names}) for n in range(12)),
        )

    def trial(question):
        if faults := {build: "crashed" for build in (question.old, question.new) if int(build) in broken}:
            return Trial(None, faults)
        names = list(question.slowdowns) or ROWS
        return Trial(compare(run(question.old, names), run(question.new, names), Options(paired=True)))

    return bisect([str(number) for number in range(len(costs))], trial, lambda step: None)


@pytest.mark.parametrize(
    ("count", "first_bad"), [(2, 1), (3, 1), (3, 2), *((30, n) for n in (1, 7, 15, 16, 29))]
)
def test_it_halves_and_confirms(count, first_bad):
    found = search([1] * first_bad + [1.2] * (count - first_bad))
    assert (found.last_good, found.first_bad, found.exit_code) == (str(first_bad - 1), str(first_bad), 1)
    assert (list(found.slowdowns), found.unexplained, found.untried) == ([ROWS[0]], [], [])
    assert len(found.steps) <= 2 + math.ceil(math.log2(count - 1))
    assert found.steps[-1].question.aim is Aim.CONFIRM


def test_a_slowdown_just_past_the_threshold_is_followed_through_noise():
    answers = [search([1] * 11 + [1.04] * 19, noise=0.01, seed=seed) for seed in range(20)]
    assert {found.first_bad for found in answers} <= {"11", None}
    assert sum(found.first_bad == "11" for found in answers) >= 18
    assert sum(bool(found.unexplained) for found in answers) <= 1


@pytest.mark.parametrize("costs", [[1] * 8, [1.2] * 4 + [1] * 4])
def test_ends_that_agree_or_improve_take_one_comparison(costs):
    found = search(costs)
    assert (found.exit_code, found.first_bad, len(found.steps)) == (0, None, 1)


@pytest.mark.parametrize(
    ("costs", "first_bad", "unexplained"),
    [
        ([1] * 3 + [1.1] * 3 + [1.3] * 3, "3", ROWS[0]),
        ([(1, 1)] * 2 + [(1.2, 1)] * 4 + [(1.2, 1.5)] * 2, "2", ROWS[1]),
        ([1.02**n for n in range(12)], "2", ROWS[0]),
    ],
)
def test_several_steps_are_told_with_the_first(costs, first_bad, unexplained):
    found = search(costs)
    assert (found.first_bad, found.unexplained, found.exit_code) == (first_bad, [unexplained], 1)


@pytest.mark.parametrize(
    ("broken", "answer"),
    [({4, 2}, ("5", "6", [])), ({0, 8}, ("5", "6", [])), ({5, 6}, ("4", "7", ["5", "6"]))],
)
def test_broken_builds_are_stepped_over(broken, answer):
    found = search([1] * 6 + [1.2] * 3, broken)
    assert (found.last_good, found.first_bad, found.untried) == answer


@pytest.mark.parametrize("broken", [{3}, {0, 1, 2}])
def test_it_cannot_tell_what_lies_beyond_a_broken_end(broken):
    found = search([1, 1, 1, 1.2], broken)
    assert (found.exit_code, found.first_bad) == (3, None)


def test_a_noisy_comparison_acquits_no_build():
    found = search([1, 1] + [1.05] * 7, noise=lambda build: 0.3 if build == 4 else 0.002)
    assert (found.steps[1].answer, found.first_bad) == (Answer.UNCLEAR, "2")


def test_an_answer_that_is_not_confirmed_is_none():
    class Fading(list):
        asked = 0

        def __getitem__(self, build):
            self.asked += 1
            return super().__getitem__(build) if self.asked <= 2 else 1

    found = search(Fading([1, 1, 1.2]))
    assert (found.exit_code, found.first_bad, found.impasse) == (3, None, Impasse.UNCONFIRMED)
    assert "did not show it slower" in bisect_report(found, builds.Caveats()).headline


@pytest.mark.parametrize(
    ("folders", "names"),
    [(("a/1", "a/2"), ["1", "2"]), (("x 1/lib", "-x2/lib"), ["x_1", "_x2"]), (("a/a", "a/b", "b/a"), None)],
)
def test_builds_are_named_by_what_tells_them_apart(tmp_path, monkeypatch, folders, names):
    monkeypatch.setenv("LD_LIBRARY_PATH", "/inherited")
    for folder in folders:
        (tmp_path / folder).mkdir(parents=True)
    given = for_builds([tmp_path / folder for folder in folders])
    assert [name for name, _ in given] == (names or ["build-1", "build-2", "build-3"])
    assert given[0][1] == f"LD_LIBRARY_PATH={tmp_path / folders[0]}:/inherited"


def command(out, *flags):
    chosen = ["-o", out, "--bench", sim_bench(), "--filter", "^(event/record|stream/query_idle)$"]
    return hipgauge("bisect", *chosen, *flags, "--", "--benchmark_repetitions=1")


@pytest.fixture
def _virtual_clock(monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "virtual")


@pytest.mark.usefixtures("_virtual_clock")
def test_the_command_steps_over_a_crash_explains_and_resumes(tmp_path, monkeypatch):
    slow = ("HIPGAUGE_SIM_DELAY=hipEventRecord:500", "HIPGAUGE_SIM_WORK=hipEventRecord:100")
    sides = [
        ("a",),
        ("b",),
        ("c", *slow),
        ("d", "HIPGAUGE_SIM_CRASH=hipEventRecord"),
        ("e", *slow),
        ("f", *slow),
    ]
    flags = [word for side in sides for word in ("--setup", *side)]
    measured, turn = [], builds.Turns._turn

    def interrupted_once(self, order):
        measured.append("".join(sorted(order)))
        if measured.count("ac") == 3 and measured[-1] == "ac":
            raise KeyboardInterrupt
        turn(self, order)

    monkeypatch.setattr(builds.Turns, "_turn", interrupted_once)
    first = command(tmp_path, *flags)
    assert (first.code, "the same command resumes" in first.err) == (3, True)
    before = len(measured)

    reports, emit = [], bisect_command.emit
    monkeypatch.setattr(bisect_command, "emit", lambda *given: reports.append(given[0]) or emit(*given))
    result = command(tmp_path, *flags, "--format", "json")
    document = json.loads(result.out)
    assert (result.code, document["last_good"], document["first_bad"]) == (1, "b", "c")
    assert "af" in measured[:before] and "af" not in measured[before:]
    assert [(step["new"], step["answer"]) for step in document["steps"]] == [
        *(("f", "bad"), ("d", "broken"), ("c", "bad"), ("b", "good"), ("c", "bad"))
    ]
    assert "event/record crashed" in document["steps"][1]["note"] and "b against a" in result.err
    (row,) = document["benchmarks"]
    assert (row["name"], row["work"]["verdict"], document["several_steps"]) == (
        "event/record",
        "regressed",
        False,
    )
    assert row["change"] == pytest.approx(row["total_change"])
    for name in ("text", "markdown", "html", "junit"):
        assert "c is the first bad build" in render(reports[0], name)


@pytest.mark.usefixtures("_virtual_clock")
def test_a_build_must_supply_the_runtime_and_differ_and_a_search_that_ended_is_measured_anew(tmp_path):
    old, new, library = tmp_path / "old", tmp_path / "new", sim_bench().parent / "libhipgauge-sim.so"
    old.mkdir()
    new.mkdir()
    shutil.copy(library, old)
    flags = (tmp_path / "out", "--builds", old, new)
    empty = command(*flags)
    assert (empty.code, "expected the runtime at" in empty.err) == (3, True)
    (new / library.name).write_text("no library")
    corrupt = command(*flags)
    assert (corrupt.code, "does not load" in corrupt.err) == (3, True)
    shutil.copy(library, new)
    same = command(*flags)
    assert (same.code, "old and new are the same" in same.err) == (3, True)
    for measured in (1, 2):
        assert command(*flags, "--allow-same").out.startswith("PASS: the ends agree")
        assert len(list(tmp_path.glob("out/ends-*"))) == measured


def test_bad_builds_are_refused(tmp_path):
    (tmp_path / "a:b").mkdir()
    for folders, cause in {
        (".",): "two or more",
        (".", "absent"): "is not a folder",
        (".", "."): "given twice",
        (".", "a:b"): "cannot hold",
    }.items():
        result = command(tmp_path / "out", "--builds", *(tmp_path / folder for folder in folders))
        assert (result.code, cause in result.err) == (2, True)
    assert not (tmp_path / "out").exists()
