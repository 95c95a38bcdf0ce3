"""The `check` and `calibrate` commands: which baseline is chosen, and what the reports say."""

import json
import re
import shlex
from xml.etree import ElementTree

import pytest
from support import hipgauge, sim_bench
from synthetic import CONTROLS, SUITE, counted, edited, make_run, write_run

from hipgauge.model import Status
from hipgauge.reports.reproduce import Invocation, command_for

QUIET = {"run_noise": 0.005, "process_noise": 0.005}
MODES = {"compute_partition": "SPX", "xnack": "xnack-"}


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nights")
    return [write_run(folder / f"n{seed}", make_run(seed, context=MODES, **QUIET)) for seed in range(6)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, nights):
    folder = tmp_path_factory.mktemp("baselines")
    assert hipgauge("baseline", *nights, "-o", folder).code == 0
    return folder


@pytest.fixture
def check(tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)

    def run(*flags, baseline=folder, change=lambda run: run, **kwargs):
        name = f"run{len(list(tmp_path.iterdir()))}"
        write_run(tmp_path / name, change(make_run(99, **QUIET, **kwargs)))
        return hipgauge("check", name, "--baseline", baseline, *flags)

    return run


def test_the_terminal_shows_verdict_then_findings_then_a_command_then_benchmarks(check):
    result = check(scale={"event/record": 1.3, "launch/enqueue/args:0": 2}, context={"driver_version": "101"})
    lines = result.out.splitlines()
    assert (result.code, lines[0]) == (1, "REGRESSION: 2 of 12 benchmarks regressed.")
    parts = (
        "launch/enqueue/args:0",
        "event/record",
        "driver from 100 to 101",
        "hipgauge run",
        "Regressed",
        "What could have been seen",
    )
    places = [" ".join(result.out.split()).index(part) for part in parts]
    assert places == sorted(places)
    assert max(len(line) for line in lines if "/tmp" not in line) <= 80


def test_the_command_selects_the_regressed_rows_and_the_controls(check):
    _, words = pasted(check(scale={"*/bytes:8": 2}).out)
    selected = {name for name in SUITE | CONTROLS if re.search(words[words.index("--filter") + 1], name)}
    assert selected == {"memcpy/h2d/pinned/bytes:8", *CONTROLS}


def pasted(text):
    """The variables that the printed command sets, and hipgauge's arguments."""
    words = shlex.split(text.replace("\\\n", "").partition("Reproduce the worst\n")[2].splitlines()[0])
    start = words.index("hipgauge")
    return dict(word.split("=", 1) for word in words[:start] if "=" in word), words[start + 1 :]


def test_the_command_works_when_pasted_each_time(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "virtual")
    monkeypatch.setenv("HIPGAUGE_SIM_DEVICES", "2")
    name = "memory/managed/malloc/bytes:65536"
    flags = ("--bench", sim_bench(), "--suite=full", "--managed", "--device=1", "--processes=2")
    assert hipgauge("run", "-o", "old", *flags, "--filter", name).code == 0
    assert hipgauge("baseline", "old").code == 0
    monkeypatch.setenv("HIPGAUGE_SIM_DELAY", "hipMallocManaged:50000")
    assert hipgauge("run", "-o", "rocm-6.4", *flags, "--filter", name).code == 0
    variables, words = pasted(hipgauge("check", "rocm-6.4").out)
    assert variables["HIPGAUGE_SIM_DELAY"] == "hipMallocManaged:50000"
    again = hipgauge(*words, "--processes=1")
    assert (again.code, name in again.out, "--device=1" in words) == (1, True, True)
    assert (words[2], pasted(hipgauge("check", "rocm-6.4").out)[1][2]) == (
        "rocm-6.4-again",
        "rocm-6.4-again-2",
    )


def test_the_command_keeps_the_library_path_that_caused_the_regression(check):
    context = {"env.LD_LIBRARY_PATH": "/opt/new lib", "env.HIP_X": "1"}
    variables, _ = pasted(check(scale={"event/*": 2}, context=context).out)
    assert variables == {"LD_LIBRARY_PATH": "/opt/new lib", "HIP_X": "1"}


def test_the_command_keeps_the_executable_and_its_flags():
    words = command_for(
        make_run(), ["event/record"], Invocation("my/bench", ["--no-bind"]), {"--strict": True}
    )
    assert words[-5:] == ["--bench=my/bench", "--check", "--strict", "--", "--no-bind"]


def test_the_headline_vouches_only_for_what_was_judged(check):
    result = check(figures=SUITE | {"graph/launch": 900.0})
    assert result.out.startswith("PASS: no regression in 12 benchmarks.\n")
    mostly_new = check(figures=SUITE | {f"graph/{number}": 900.0 for number in range(13)})
    assert mostly_new.out.startswith("PASS: no regression in 12 benchmarks; most are new, so 13 more")


def test_a_run_that_is_cut_short_is_not_offered_as_a_baseline(check, tmp_path):
    check(context={"gpu_name": "Other"})
    (tmp_path / "run0/process-6.json").unlink()
    result = hipgauge("check", "run0")
    assert (result.code, "no baseline fits" in result.out) == (3, True)
    assert "baseline run0" not in " ".join((result.out + result.err).split())


def test_json_keeps_its_contract(check):
    report = json.loads(check("--format", "json", scale={"event/*": 1.31}, context={"env.HIP_X": "1"}).out)
    worst = report["benchmarks"][0]
    assert (report["verdict"], worst["name"], worst["verdict"]) == ("regression", "event/record", "regressed")
    assert [worst["change"], worst["raw_change"]] == pytest.approx([0.31, 0.31], abs=0.02)
    assert 0.05 <= worst["band"] < 0.08
    assert report["context_changes"] == {"env.HIP_X": ["unset", "1"]}
    assert "env.HIP_X" in report["warnings"][0]


def test_junit_tells_regressions_from_failures(check):
    def broken(run):
        return edited(run, "stream/destroy", status=Status.ERROR, metrics={}, message="<boom>")

    root = ElementTree.fromstring(check("--format", "junit", scale={"event/*": 2}, change=broken).out)
    assert len(root.findall(".//failure")) == 1
    assert "<boom>" in root.find(".//error").get("message")


@pytest.mark.parametrize("name", ["markdown", "csv", "html"])
def test_other_formats_name_the_regression(check, name):
    result = check("--format", name, scale={"event/*": 2})
    assert (result.code, "event/record" in result.out) == (1, True)


def test_the_flag_beats_the_policy_which_beats_the_default(check, tmp_path):
    (tmp_path / "p.toml").write_text('tolerance = "30%"')
    slower = {"scale": {"event/*": 1.2}}
    assert check("--policy", "p.toml", **slower).code == 0
    assert check("--policy", "p.toml", "--tolerance", "10%", **slower).code == 1
    assert check("--tolerance", "10", **slower).code == 2


@pytest.mark.parametrize(
    "context",
    [{"gpu_name": "Other"}, {"gpu_arch": "gfx001"}, {"compute_partition": "CPX"}, {"xnack": "xnack+"}],
)
def test_another_device_never_stands_in_unasked(check, folder, context):
    file = folder / "gfx000/synthetic-gpu.json"
    result = check(context=context)
    assert (result.code, "hipgauge baseline run0 -o" in result.out) == (3, True)
    assert (
        json.loads(check("--format", "json", baseline=file, context=context).out)["verdict"] == "incomplete"
    )
    assert check("--any-device", baseline=file, context=context).code == 0


def test_simulated_figures_never_meet_a_gpus(check, folder):
    result = check("--any-device", baseline=folder / "gfx000/synthetic-gpu.json", context={"gpu_arch": "sim"})
    assert (result.code, "simulated" in result.out) == (3, True)


def test_a_baseline_is_found_under_any_file_name(check, folder, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.json").write_text("[1, 2")
    (tmp_path / "mine/x.json").write_text((folder / "gfx000/synthetic-gpu.json").read_text(), "utf-16")
    assert check(baseline="mine", context={"gpu_index": "3"}).code == 0


@pytest.mark.parametrize("baseline", ["absent.json", "run0/process-1.json"])
def test_a_file_that_is_no_baseline_is_bad_input(check, baseline):
    result = check(baseline=baseline)
    assert (result.code, baseline in result.err) == (2, True)


def test_another_suites_single_files_work_with_an_explicit_baseline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, time in {"old": 100, "same": 103, "slow": 200}.items():
        row = {"name": "BM_sort/8", "iterations": 9, "real_time": time, "cpu_time": time, "time_unit": "ns"}
        (tmp_path / f"{name}.json").write_text(json.dumps({"context": {}, "benchmarks": [row]}))
    assert hipgauge("baseline", "old.json").code == 2
    assert hipgauge("baseline", "old.json", "-o", "b.json").code == 0
    assert hipgauge("check", "same.json").code == 3
    assert [hipgauge("check", f"{n}.json", "--baseline", "b.json").code for n in ("same", "slow")] == [0, 1]


def test_on_sim_a_delay_turns_exactly_its_rows_red_and_a_failure_cannot_pass(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "virtual")
    flags = (
        "--bench",
        sim_bench(),
        "--suite",
        "quick",
        "--filter",
        "^(control|event|stream)/",
        "--processes",
        2,
    )

    def gated(folder):
        result = hipgauge("run", "-o", folder, *flags, "--check", "--format", "json")
        rows = json.loads(result.out)["benchmarks"]
        return result.code, {row["name"]: row["verdict"] for row in rows if row["verdict"] != "ok"}

    assert hipgauge("run", "-o", "first", *flags).code == 0
    assert hipgauge("baseline", "first").code == 0
    assert gated("same") == (0, {})
    monkeypatch.setenv("HIPGAUGE_SIM_DELAY", "hipEventRecord:5000")
    assert gated("slow") == (1, {"event/record": "regressed", "event/round_trip": "regressed"})
    monkeypatch.delenv("HIPGAUGE_SIM_DELAY")
    monkeypatch.setenv("HIPGAUGE_SIM_FAIL", "hipEventRecord")
    recording = ("event/record", "event/round_trip", "stream/wait_event/enqueue")
    assert gated("broken") == (3, dict.fromkeys(recording, "error"))


def test_calibrate_reports_detection(nights):
    report = json.loads(hipgauge("calibrate", *nights, "--format", "json").out)
    caught = {row["slowdown"]: row["caught"] for row in report["detection"]}
    assert report["false_alarms"] == 0
    assert caught.pop(0.05) < 0.7
    assert caught == {0.1: 1, 0.2: 1, 0.3: 1, 0.5: 1}


def test_calibrate_names_a_false_alarm(nights, tmp_path):
    odd = write_run(tmp_path / "odd", make_run(7, scale={"event/record": 1.5}, **QUIET))
    result = hipgauge("calibrate", *nights, odd)
    assert "1 of 7 runs go red" in result.out
    assert "event/record" in result.out


def test_calibrate_needs_two_different_runs(nights):
    assert hipgauge("calibrate", nights[0], nights[0]).code == 2


@pytest.mark.parametrize(
    ("context", "more_work", "told"),
    [
        ({}, 1, True),
        ({"gpu_uuid": "GPU-0"}, 1, False),
        ({"driver_version": "101"}, 1, False),
        ({}, 1.3, False),
    ],
    ids=["another GPU", "a known GPU", "another driver", "more work"],
)
def test_a_report_says_when_the_machine_may_be_the_cause(tmp_path, context, more_work, told):
    old = [write_run(tmp_path / f"n{seed}", counted(make_run(seed, **QUIET))) for seed in range(5)]
    slow = make_run(99, scale={"event/record": 1.5}, context=context, **QUIET)
    new = write_run(tmp_path / "new", counted(slow, {"event/record": more_work}))
    hipgauge("baseline", *old, "-o", tmp_path / "b.json")
    for result in (hipgauge("check", new, "--baseline", tmp_path / "b.json"), hipgauge("diff", old[0], new)):
        assert (result.code, "the cause may be this machine" in " ".join(result.out.split())) == (1, told)


def test_an_update_of_a_baseline_shows_the_work_that_it_takes_in(tmp_path):
    path, first = tmp_path / "b.json", write_run(tmp_path / "first", counted(make_run(0)))
    second = write_run(tmp_path / "second", counted(make_run(1), {"event/record": 3}))
    assert "unsteady" not in hipgauge("baseline", first, "-o", path).out
    refused = hipgauge("baseline", second, "-o", path, "--add")
    assert refused.code == 3 and "--accept event/record" in " ".join(refused.err.split())
    accepted = " ".join(hipgauge("baseline", second, "-o", path, "--accept", "event/*").out.split())
    assert "from 2 runs" in accepted and "event/record (instructions) 4,000 12,000 +200%" in accepted
