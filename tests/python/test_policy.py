"""Reading a policy, and what its budgets and waivers do to rows."""

from datetime import date
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import FIXTURES, ROOT
from synthetic import make_run

from hipgauge.errors import InputError
from hipgauge.judge import enforce
from hipgauge.judge.options import Options
from hipgauge.metric import Metric, as_change
from hipgauge.policy import Budget, Policy, Rule, Settings, Waiver, load_policy
from hipgauge.reports.sentences import note, sentences
from hipgauge.summary.summaries import Summaries
from hipgauge.verdict import Result, Verdict

SAMPLE = FIXTURES / "formats" / "policy-v1.toml"
WAIVER = '[[waiver]]\nmatch = "event/*"\nreason = "known"\nexpires = 2030-01-31\n'
TODAY = date(2030, 1, 31)


@pytest.fixture
def load(tmp_path):
    def parse(text, encoding="utf-8"):
        (tmp_path / "p.toml").write_text(text, encoding, newline="")
        return load_policy(tmp_path / "p.toml")

    return parse


def apply(policy, verdict=Verdict.REGRESSED, today=TODAY, name="event/record"):
    run, options = make_run(), Options(policy, today=today)
    result = enforce.within_budgets(Result(name=name, verdict=verdict), Summaries(run), options)
    result = enforce.waived(result, run.context, options)
    reasons = [*enforce.expired_waivers(run.context, options), *enforce.idle_patterns(run.names, options)]
    return SimpleNamespace(verdict=result.verdict, note=note(result)), sentences(reasons)


def test_the_first_format_opens_whole():
    assert load_policy(SAMPLE) == Policy(
        defaults=Settings(0.1, 100.0),
        rules=(
            Rule("memcpy/*", Settings(None, 2e9, "bytes_per_second", higher_is_better=True)),
            Rule("cache/*", Settings(0.25, 3.0, "misses")),
        ),
        budgets=(Budget("launch/*", "p99", 50_000.0, 1000.0),),
        waivers=(Waiver("event/*", "known", date(2030, 1, 31), "gfx9*", "13020"),),
        false_alarm_rate=0.01,
        blind_share=0.75,
    )


def test_the_example_is_valid():
    assert load_policy(ROOT / "examples" / "policy.toml").settings("memcpy/h2d/pageable/x").tolerance == 0.15


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_policy_saved_on_windows(load, encoding):
    assert load(SAMPLE.read_text("utf-8").replace("\n", "\r\n"), encoding) == load_policy(SAMPLE)


def test_later_rules_override_key_by_key(load):
    policy = load(
        'tolerance = 0.02\n[[benchmark]]\nmatch = "a/*"\ntolerance = 0.1\nmetric = "p99"\n'
        '[[benchmark]]\nmatch = "a/b/*"\ntolerance = "20 %"\n'
    )
    assert policy.settings("a/b/c") == Settings(tolerance=0.2, metric="p99")
    assert policy.settings("b") == Settings(tolerance=0.02)


def test_the_larger_of_the_two_tolerances_holds():
    options = Options(Policy(Settings(tolerance=0.1, absolute_tolerance=200.0)))
    costs = [options.tolerated("a", Metric.named("p50"), time, 0.05) for time in (400, 40_000)]
    assert list(map(as_change, costs)) == pytest.approx([0.5, 0.1])


def test_an_absolute_tolerance_does_not_carry_over_to_another_unit(load):
    policy = load('absolute_tolerance = "1 us"\n[[benchmark]]\nmatch = "a"\nmetric = "items_per_second"')
    assert policy.settings("a").absolute_tolerance is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tolerence = 0.1", "did you mean 'tolerance'"),
        ("[[benchmark]]\nmatch = 'a'\nlimit = 1", "[[benchmark]] number 1: unknown key 'limit'"),
        ("[[benchmark]]\ntolerance = 0.1", "'match' is missing"),
        ("tolerance = 5", '"5%"'),
        ("tolerance = 1", '"5%"'),
        ("tolerance = -0.1", "fraction"),
        ("tolerance = nan", "fraction"),
        ("tolerance = true", "fraction"),
        ("tolerance = 5%", "line 1"),
        ("absolute_tolerance = 200", "with its unit"),
        ("false_alarm_rate = 0", "between"),
        ("metric = 'p95'", "better ="),
        ("metric = 'p99'\nbetter = 'higher'", "a time is better when lower"),
        ("waiver = 3", "[[waiver]] table"),
        ("[[budget]]\nmatch = 'a'", "at_most or at_least"),
        (WAIVER.replace('reason = "known"', ""), "number 1: Object missing required field `reason`"),
        (WAIVER.replace("2030-01-31", "'01/02/2030'"), "2027-01-31"),
        (" \n", "empty"),
        ("work_tolerance = 2", "work_tolerance = 2: expected a fraction"),
        ("format = 2\nnovel = 1", "format 2"),
        ("a = " + "[" * 5000, "nested"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes_name_the_file_and_the_cause(load, text, cause):
    with pytest.raises(InputError, match=r"p\.toml") as caught:
        load(text)
    assert cause in str(caught.value)


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.data(),
    st.sampled_from(["[]", "{}", "1e999", "''", "-1", "true", "10:30:00", "[{a = 1}]", "'1e308 s'"]),
)
def test_any_wrong_value_is_read_or_refused(load, data, junk):
    lines = SAMPLE.read_text("utf-8").splitlines()
    place = data.draw(st.sampled_from([i for i, line in enumerate(lines) if "=" in line]))
    lines[place] = f"{lines[place].partition('=')[0]}= {junk}"
    try:
        assert load("\n".join(lines)) != load_policy(SAMPLE)
    except InputError as error:
        assert "p.toml" in str(error)


def test_a_waiver_holds_through_its_last_day_and_then_says_so(load):
    row, warnings = apply(load(WAIVER))
    assert (row.verdict, warnings) == ("waived", [])
    assert "known" in row.note
    row, warnings = apply(load(WAIVER), today=date(2030, 2, 1))
    assert row.verdict == "regressed"
    assert "expired on 2030-01-31" in warnings[0]


@pytest.mark.parametrize(
    ("scope", "verdict"),
    [
        ("arch = 'gfx000'", "waived"),
        ("arch = 'sm_90'", "regressed"),
        ("driver = 100", "waived"),
        ("driver = '1.*'", "waived"),
        ("arch = 'gfx000'\ndriver = '101'", "regressed"),
    ],
)
def test_a_waiver_can_be_for_one_architecture_or_driver(load, scope, verdict):
    assert apply(load(WAIVER + scope))[0].verdict == verdict


@pytest.mark.parametrize(
    ("limit", "verdict"),
    [
        ("at_most = '1.6 µs'", "ok"),
        ("at_most = '1.4us'", "regressed"),
        ("metric = 'p99'\nat_most = '1.6 us'", "regressed"),
        ("at_least = '2 us'", "regressed"),
        ("metric = 'bytes_per_second'\nat_least = '1 GB/s'", "error"),
    ],
)
def test_a_budget_limits_the_figure_itself(load, limit, verdict):
    assert apply(load(f"[[budget]]\nmatch = 'event/*'\n{limit}"), Verdict.OK)[0].verdict == verdict


def test_no_budget_turns_a_host_control_red(load):
    policy = load("[[budget]]\nmatch = '*'\nat_most = '1 ns'")
    assert apply(policy, Verdict.OK, name="control/syscall")[0].verdict == "ok"


def test_a_pattern_that_matches_nothing_is_a_warning(load):
    _, warnings = apply(load("[[benchmark]]\nmatch = 'strem/*'\n[[benchmark]]\nmatch = 'stream/*'"))
    assert warnings == ["the policy's pattern strem/* matches no benchmark"]


def test_work_has_a_tolerance_of_its_own(load):
    policy = load("work_tolerance = '2%'\n[[benchmark]]\nmatch = 'a'\nwork_tolerance = 0.2")
    assert [policy.settings(name) for name in "ab"] == [Settings(work_tolerance=n) for n in (0.2, 0.02)]
