"""Judging counts of work, on made-up runs."""

import csv
import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from support import hipgauge
from synthetic import SUITE, counted, edited, make_run, write_run

from hipgauge import check, load_run
from hipgauge.model import Status

ROW = "event/record"
CREATE = sorted(name for name in SUITE if name.startswith("stream/create"))
QUIET = {"run_noise": 0.005, "process_noise": 0.005}


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def stored(tmp_path):
    """Writes a run with work, and with times unless `timed` is false."""

    def store(work=None, *, timed=True, change=lambda run: run, **time):
        seed = len(list(tmp_path.glob("run*")))
        run = counted(make_run(seed, **QUIET | time), **work or {}, timed=timed)
        return write_run(tmp_path / f"run{seed}", change(run))

    return store


@pytest.fixture(params=["check", "diff"])
def judge(request, stored):
    """Sets a run against unchanged ones, by either command."""

    def against_unchanged(run, *flags, old=None, form="json"):
        old = old or [stored() for _ in range(3)]
        words = ["diff", old[0], run]
        if request.param == "check":
            assert hipgauge("baseline", *old, "-o", "base.json").code == 0
            words = ["check", run, "--baseline", "base.json"]
        result = hipgauge(*words, *flags, "--format", form)
        if form != "json":
            return result.code, result.out
        report = json.loads(result.out)
        return result.code, report | {"rows": {row["name"]: row for row in report["benchmarks"]}}

    return against_unchanged


def with_counts(**counts):
    """Changes a run so that `ROW` has these counts."""

    def change(run):
        metrics = run.work.processes[0].measurements[ROW].metrics | {k: (v,) for k, v in counts.items()}
        return replace(run, work=edited(run.work, ROW, metrics=metrics))

    return change


def test_a_finding_leads_with_what_got_worse(judge, stored):
    code, text = judge(stored(change=with_counts(syscalls=0, atomics=30)), form="text")
    assert (code, f"More locking in {ROW}: 18 more locked instructions" in text) == (1, True)


def time_alone(run):
    return replace(run, work=None, plan=replace(run.plan, work_processes=0))


def red(report):
    return sorted(name for name, row in report["rows"].items() if row["verdict"] == "regressed")


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize(("factor", "expected"), [(1.04, []), (1.06, [ROW]), (0.8, [])])
def test_five_percent_more_work_is_a_regression(judge, stored, timed, factor, expected):
    code, report = judge(stored({"scale": {ROW: factor}}, timed=timed))
    assert (code, red(report)) == (len(expected), expected)
    row = report["rows"][ROW]
    assert (row["work"]["old"], row["work"]["new"]) == (4000, pytest.approx(4000 * factor))
    assert row["work"]["change"] == pytest.approx(factor - 1)
    assert row["change"] == (pytest.approx(0, abs=0.03) if timed else None)


def test_a_reference_of_work_alone_serves_runs_of_either_kind(judge, stored):
    old = [stored(timed=False)]
    assert [judge(stored(timed=timed), old=old)[0] for timed in (True, False)] == [0, 0]
    assert red(judge(stored({"scale": {ROW: 1.1}}), old=old)[1]) == [ROW]


def test_time_against_work_cannot_be_vouched_for(judge, stored):
    timed = stored(change=time_alone)
    assert judge(timed, old=[stored(timed=False)])[0] == 3
    assert judge(stored(timed=False), old=[timed])[0] == 3
    code, report = judge(timed)
    assert (code, "work" in report["rows"][ROW]) == (0, False)
    assert any("this run lacks them: atomics, instructions" in warning for warning in report["warnings"])


def test_more_work_passes_if_the_time_is_shown_to_have_improved(judge, stored):
    code, report = judge(stored({"scale": {ROW: 1.2}}, scale={ROW: 0.6}))
    row = report["rows"][ROW]
    assert (code, row["verdict"], row["work"]["verdict"]) == (0, "improved", "regressed")


def test_less_work_does_not_excuse_more_time(judge, stored):
    assert red(judge(stored({"scale": {ROW: 0.5}}, scale={ROW: 1.6}))[1]) == [ROW]


def test_no_control_adjusts_a_count_and_work_vouches_where_time_cannot(judge, stored):
    code, report = judge(stored(host=3))
    assert (code, report["rows"][ROW]["work"]["change"]) == (0, 0)
    assert report.get("comparisons", [report])[0]["vouched"]["work"] == len(SUITE)
    assert red(judge(stored({"scale": {ROW: 1.1}}, host=3))[1]) == [ROW]


def test_the_flag_beats_the_policy_which_beats_five_percent(judge, stored, tmp_path):
    (tmp_path / "p.toml").write_text('[[benchmark]]\nmatch = "event/*"\nwork_tolerance = "20%"')
    run = stored({"scale": {ROW: 1.1}})
    assert judge(run, "--tolerance", "50%")[0] == 1
    assert judge(run, "--policy", "p.toml")[0] == 0
    assert judge(run, "--policy", "p.toml", "--work-tolerance", "8%")[0] == 1


def test_a_waiver_and_a_budget_cover_work(judge, stored, tmp_path):
    (tmp_path / "w.toml").write_text(f'[[waiver]]\nmatch = "{ROW}"\nreason = "meant"\nexpires = 2999-01-01')
    (tmp_path / "b.toml").write_text(f'[[budget]]\nmatch = "{ROW}"\nmetric = "instructions"\nat_most = 3000')
    assert judge(stored({"scale": {ROW: 2}}), "--policy", "w.toml")[0] == 0
    assert red(judge(stored(timed=False), "--policy", "b.toml")[1]) == [ROW]


@pytest.mark.parametrize("timed", [True, False])
def test_a_budget_on_time_is_checked_or_no_pass(judge, stored, tmp_path, timed):
    (tmp_path / "b.toml").write_text(f'[[budget]]\nmatch = "{ROW}"\nat_most = "1 ns"')
    code, report = judge(stored(timed=timed), "--policy", "b.toml")
    assert (code, "its budget" in report["rows"][ROW]["note"]) == (1 if timed else 3, True)


def test_a_spike_does_not_move_the_figure(judge, stored):
    def spiked(run):
        (first, *others), (spike, *_) = run.work.processes, counted(run, {ROW: 9}).work.processes
        return replace(
            run, work=replace(run.work, processes=(replace(first, measurements=spike.measurements), *others))
        )

    code, report = judge(stored(change=spiked))
    assert (code, report["rows"][ROW]["work"]["change"]) == (0, 0)


def test_an_unsteady_count_learns_a_wider_band(stored):
    old = [stored({"scale": {ROW: factor}}) for factor in (1, 0.92, 1.08, 1, 1.02)]
    hipgauge("baseline", *old, "-o", "base.json")
    scales = ({ROW: 1.15}, {ROW: 1.5}, {"stream/destroy": 1.06})
    assert [hipgauge("check", stored({"scale": s}), "--baseline", "base.json").code for s in scales] == [
        0,
        1,
        1,
    ]
    assert hipgauge("diff", old[0], stored({"scale": scales[0]}), "--baseline", "base.json").code == 0


@pytest.mark.parametrize("field", ["libc_version", "compiler"])
def test_under_other_host_software_only_the_runtimes_work_is_judged(judge, stored, field):
    old = [stored(context={field: "1"})]
    assert judge(stored({"libc": 2000}, context={field: "1"}), old=old)[0] == 1
    code, report = judge(stored({"libc": 2000}, context={field: "2"}), old=old)
    assert (code, report["rows"][ROW]["work"]["metric"]) == (0, "runtime_instructions")
    assert any(field in warning and "runtime_instructions" in warning for warning in report["warnings"])
    assert red(judge(stored({"scale": {ROW: 1.1}}, context={field: "2"}), old=old)[1]) == [ROW]


@pytest.mark.parametrize("timed", [True, False])
def test_a_count_that_is_lost_never_passes_and_one_that_never_was_is_no_news(judge, stored, timed):
    capped = {"uncounted": {ROW: "more than 60000 steps"}}
    code, report = judge(stored(capped, timed=timed))
    assert (code, report["rows"][ROW]["note"]) == (3, "more than 60000 steps")
    assert judge(stored(capped, timed=timed), old=[stored(capped)])[0] == 0


@pytest.mark.parametrize("timed", [True, False])
def test_a_lost_count_shows_in_a_row_that_only_some_runs_have(stored, timed):
    fewer = {"figures": {name: time for name, time in SUITE.items() if name != ROW}, "timed": timed}
    hipgauge("baseline", stored(**fewer), stored(timed=timed), stored(**fewer), "-o", "base.json")
    runs = stored(timed=timed), stored({"uncounted": {ROW: "more than 60000 steps"}}, timed=timed)
    assert [hipgauge("check", run, "--baseline", "base.json").code for run in runs] == [0, 3]


def test_a_lost_count_shows_in_a_row_with_a_wild_time(stored):
    old = [*(stored() for _ in range(6)), stored(scale={ROW: 3})]
    assert f"is an outlier on {ROW}" in " ".join(hipgauge("baseline", *old, "-o", "base.json").err.split())
    run = stored({"uncounted": {ROW: "more than 60000 steps"}})
    assert hipgauge("check", run, "--baseline", "base.json").code == 3


@pytest.mark.parametrize("timed", [True, False])
def test_a_count_that_comes_and_goes_is_not_missed(stored, timed):
    capped = {"uncounted": {ROW: "more than 60000 steps"}}
    hipgauge("baseline", stored(capped, timed=timed), "-o", "base.json")
    hipgauge("baseline", stored(), "--add", "-o", "base.json")
    assert hipgauge("check", stored(capped), "--baseline", "base.json").code == 0
    hipgauge("baseline", stored(), "--accept", ROW, "-o", "base.json")
    assert hipgauge("check", stored(capped), "--baseline", "base.json").code == 3


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("accepted", [ROW, "stream/destroy"])
def test_a_lost_count_shows_after_an_accepted_change(stored, timed, accepted):
    hipgauge("baseline", stored(timed=timed), stored(timed=timed), "-o", "base.json")
    assert hipgauge("baseline", stored(timed=timed), "--accept", accepted, "-o", "base.json").code == 0
    run = stored({"uncounted": {ROW: "more than 60000 steps"}}, timed=timed)
    assert hipgauge("check", run, "--baseline", "base.json").code == 3


def without(run, *metrics):
    """The run with these times of one row gone, or with all of them."""
    kept = {key: one for key, one in run.benchmarks[ROW][0].metrics.items() if key not in metrics}
    if metrics:
        return edited(run, ROW, metrics=kept)
    return replace(run.only(run.names - {ROW}), work=run.work)


@pytest.mark.parametrize(("factor", "code"), [(1, 3), (0.8, 3), (1.2, 1)])
def test_a_count_does_not_make_up_for_a_lost_time(judge, stored, factor, code):
    assert judge(stored({"scale": {ROW: factor}}, change=without))[0] == code


def test_a_count_does_not_make_up_for_the_policys_metric(judge, stored, tmp_path):
    (tmp_path / "p.toml").write_text(f'[[benchmark]]\nmatch = "{ROW}"\nmetric = "p99"')
    assert judge(stored(), "--policy", "p.toml")[0] == 0
    code, report = judge(stored(change=lambda run: without(run, "p99")), "--policy", "p.toml")
    assert code == 3
    assert "p99" in report["rows"][ROW]["note"]


@pytest.mark.parametrize("fault", ["time", "count", "count, with no times", "budget"])
def test_the_report_lists_a_row_that_keeps_the_run_from_passing_and_why(judge, stored, tmp_path, fault):
    budget = f'[[budget]]\nmatch = "{ROW}"\nmetric = "bytes_per_second"\nat_least = 1'
    (tmp_path / "p.toml").write_text(budget if fault == "budget" else "format = 1")
    work = {"uncounted": {ROW: "too long"}} if "count" in fault else None
    run = stored(work, timed="no times" not in fault, change=without if fault == "time" else replace)
    note = judge(run, "--policy", "p.toml")[1]["rows"][ROW]["note"]
    code, text = judge(run, "--policy", "p.toml", form="markdown")
    (line,) = (line for line in text.replace("\\", "").splitlines() if line.startswith(f"| {ROW} "))
    assert code == 3
    assert note and note in line


def test_a_second_look_that_only_counts_a_slow_row_does_not_clear_it(stored):
    hipgauge("baseline", stored(), stored(), stored(), "-o", "base.json")
    slow = stored(scale={ROW: 2})
    second_looks = load_run(stored()), load_run(stored(change=without))
    assert [check(slow, "base.json", remeasure=lambda _, run=run: run).exit_code for run in second_looks] == [
        0,
        1,
    ]


def test_counts_do_not_make_up_for_a_metric_that_no_row_has(stored):
    runs = stored(), stored()
    assert [hipgauge("diff", *runs, "--metric", m).code for m in ("p99", "typo_per_second")] == [0, 3]


@pytest.mark.parametrize("timed", [True, False])
def test_accepting_one_kind_of_evidence_keeps_the_other(stored, timed):
    hipgauge("baseline", stored(), stored(), "-o", "base.json")
    slower, more = {"scale": {ROW: 2}}, {"scale": {ROW: 1.2}}
    meant = stored(change=time_alone, **slower) if timed else stored(more, timed=False)
    assert hipgauge("baseline", meant, "--accept", ROW, "-o", "base.json").code == 0
    assert hipgauge("check", stored(more, **slower), "--baseline", "base.json").code == 1
    as_accepted = stored(**slower) if timed else stored(more)
    assert hipgauge("check", as_accepted, "--baseline", "base.json").code == 0
    revised = stored(timed=False, change=lambda run: replace(run, work=edited(run.work, ROW, revision=2)))
    refused = hipgauge("baseline", revised, "--accept", ROW, "-o", "base.json")
    assert refused.code == 3 and "accept a run that has both" in " ".join(refused.err.split())


def test_a_count_that_failed_or_did_not_finish_never_passes(judge, stored):
    def failing(run):
        return replace(run, work=edited(run.work, ROW, status=Status.ERROR, metrics={}, message="boom"))

    assert judge(stored(change=failing))[1]["rows"][ROW]["verdict"] == "error"
    (run := stored()).joinpath("work/process-2.json").unlink()
    code, report = judge(run)
    assert (code, "2 of 3 planned counting processes" in report["doubts"][0]) == (3, True)


def test_rows_that_moved_together_are_one_finding_with_its_reason(judge, stored):
    run = stored({"scale": {"stream/create/*": 1.1}}, scale={"stream/create/*": 1.5, ROW: 2})
    text = " ".join(judge(run, form="text")[1].split())
    assert "+400 instructions (+10%), all in libamdhip64, all in hip::validate" in text
    assert "stream/create, 3 benchmarks: +" in text
    assert "the same 4,000 instructions, so the cause is not in this thread's code" in text
    assert [sorted(one["benchmarks"]) for one in judge(run)[1]["findings"]] in (
        [[ROW], CREATE],
        [CREATE, [ROW]],
    )


def test_every_format_carries_work(judge, stored):
    run = stored({"scale": {ROW: 1.1}})
    out = {form: judge(run, form=form)[1] for form in ("csv", "junit", "html", "prometheus")}
    assert next(csv.DictReader(io.StringIO(out["csv"])))["work_verdict"] == "regressed"
    assert "+400 instructions" in ElementTree.fromstring(out["junit"]).find(".//failure").get("message")
    assert ">Work" in out["html"]
    assert "hipgauge_work_change_ratio" in out["prometheus"]


def test_in_turns_work_is_judged_too(stored):
    def in_turns(run):
        return replace(run, plan=replace(run.plan, alternated=True))

    more = {"scale": {ROW: 1.2}}
    assert hipgauge("diff", "--paired", stored(change=in_turns), stored(more, change=in_turns)).code == 1
    assert hipgauge("diff", "--paired", stored(), stored(more)).code == 1


def test_work_can_be_added_to_a_baseline_of_time_and_a_change_in_it_accepted(stored):
    hipgauge("baseline", *(stored(change=time_alone) for _ in range(5)), "-o", "base.json")
    more, slower = stored({"scale": {ROW: 1.1}}), stored(scale={"stream/destroy": 1.3})
    assert hipgauge("check", more, "--baseline", "base.json").code == 0
    assert hipgauge("baseline", stored(timed=False), "--add", "-o", "base.json").code == 0
    assert [hipgauge("check", run, "--baseline", "base.json").code for run in (more, slower)] == [1, 1]
    assert hipgauge("baseline", more, "--accept", ROW, "-o", "base.json").code == 0
    assert hipgauge("check", stored({"scale": {ROW: 1.1}}), "--baseline", "base.json").code == 0


@pytest.mark.parametrize("timed", [True, False])
def test_calibrate_says_what_work_would_catch(stored, timed):
    runs = [stored(timed=timed), stored(timed=timed), stored({"scale": {ROW: 1.2}}, timed=timed)]
    report = json.loads(hipgauge("calibrate", *runs, "--format", "json").out)
    assert [run["false_alarms"] for run in report["runs"]] == [[], [], [ROW]]
    assert report["detection"][1]["caught_work"] == 1  # the odd run widened no limit


@pytest.mark.parametrize("timed", [True, False])
def test_show_gives_the_counts_or_why_there_are_none(stored, timed):
    run = stored({"uncounted": {"stream/destroy": "timed on the device"}}, timed=timed)
    result = hipgauge("show", run, "--format", "json")
    rows = {row["name"]: row for row in json.loads(result.out)["benchmarks"]}
    assert (result.code, rows[ROW]["work"]["instructions"]) == (0, 4000)
    assert rows["stream/destroy"]["not_counted"] == "timed on the device"
    assert "4,000" in hipgauge("show", run).out


def test_the_counts_are_never_read_as_times(stored):
    for inner in ("work", "work/process-1.json"):
        result = hipgauge("diff", stored() / inner, stored({"scale": {ROW: 2}}) / inner)
        assert (result.code, "name the run" in result.err) == (2, True)


def test_the_processor_time_of_an_idle_process_is_a_metric_of_its_own(judge, stored):
    def burning(cores):
        return lambda run: edited(run, ROW, metrics={**run.worst(ROW).metrics, "idle_cpu": (cores,) * 3})

    old = [stored(change=burning(0.05)) for _ in range(3)]
    assert judge(stored(change=burning(0.05), host=1.2), old=old)[1]["rows"][ROW]["change"] == 0
    code, report = judge(stored(change=burning(1)), old=old)
    assert (code, red(report), report["rows"][ROW]["metric"]) == (1, [ROW], "idle_cpu")


@pytest.mark.parametrize(("libc", "own", "code"), [(4600, 1, 0), (5400, 1, 1), (4300, 1.04, 1)])
def test_the_state_of_the_heap_is_no_regression(judge, stored, libc, own, code):
    assert judge(stored({"libc": libc, "scale": {"*": own}}), old=[stored({"libc": 4000})])[0] == code
