"""The gate on an executable that is older than its baseline."""

from functools import cache

import pytest
from gates import QUIET, code, having, warnings
from synthetic import CONTROLS, SUITE, counted, make_run

from hipgauge.baseline.learn import learn
from hipgauge.gate.judgement import judge
from hipgauge.judge.options import Options


def of_version(version, seed=99, without=(), **kwargs):
    """A run whose catalogue lacks some benchmarks, of an executable that may not say its version."""
    figures, controls = ({k: v for k, v in rows.items() if k not in without} for rows in (SUITE, CONTROLS))
    context = {"hipgauge_version": version} if version else {}
    return make_run(seed, figures=figures, controls=controls, context=context, **QUIET, **kwargs)


ADDED = ("control/syscall", "event/record")


@cache
def of_two_versions():
    old = [of_version("0.9.0", seed, ADDED) for seed in range(3)]
    return learn([*old, *(of_version("0.10.0", seed) for seed in range(3, 8))], print)


@pytest.mark.parametrize("version", ["0.9.0", "0.1.0", "0.9.1-rc1"])
def test_an_older_executable_is_excused_the_benchmarks_added_since(version):
    judgement = judge(of_version(version, without=ADDED), of_two_versions(), Options(strict=True))
    assert (code(judgement), having(judgement, "missing")) == (0, set())
    (warning,) = (said for said in warnings(judgement) if said.startswith("not judged"))
    assert "2 benchmarks" in warning and f"hipgauge {version}, such as control/syscall" in warning


@pytest.mark.parametrize("version", ["0.10.0", "1.0.0", "nightly", None])
def test_no_other_executable_is_excused(version):
    judgement = judge(of_version(version, without=["event/record"]), of_two_versions(), Options())
    assert (code(judgement), having(judgement, "missing")) == (3, {"event/record"})


def test_an_older_executable_still_answers_for_what_its_version_measures():
    lacking = judge(of_version("0.9.0", without=[*ADDED, "stream/destroy"]), of_two_versions(), Options())
    assert (code(lacking), having(lacking, "missing")) == (3, {"stream/destroy"})
    slow = judge(
        of_version("0.9.0", without=ADDED, scale={"stream/destroy": 1.5}), of_two_versions(), Options()
    )
    assert (code(slow), having(slow, "regressed")) == (1, {"stream/destroy"})


def test_an_older_executable_with_nothing_to_compare_does_not_pass():
    newer = learn([of_version("0.10.0", seed) for seed in range(5)], print)
    assert code(judge(of_version("0.9.0", without=ADDED), newer, Options())) == 0
    assert code(judge(of_version("0.9.0", without=SUITE), newer, Options())) == 3


@pytest.mark.parametrize(
    ("version", "work", "expected"),
    [("0.9.0", 1.02, 0), ("0.9.0", 1.1, 3), ("0.9.0", 1.3, 1), ("0.10.0", 1.1, 1), ("0.11.0", 1.1, 1)],
)
def test_a_small_rise_in_an_older_executables_count_gets_no_verdict(version, work, expected):
    newer = learn([counted(of_version("0.10.0", seed)) for seed in range(5)], print)
    assert code(judge(counted(of_version(version), {"event/record": work}), newer, Options())) == expected


def test_an_older_executable_answers_for_a_count_that_its_own_version_gave():
    both = learn(
        [counted(of_version(version, seed)) for seed, version in enumerate(["0.9.0", "0.10.0"])], print
    )
    assert code(judge(counted(of_version("0.9.0"), {"event/record": 1.1}), both, Options())) == 1
