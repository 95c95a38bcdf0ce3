"""`run --suite health --check`: is this machine as good as its kind?"""

import json

import pytest
from executable import measure
from results import GPU, failed, steady, write_folder
from support import ROOT, hipgauge, sim_bench

from hipgauge.baseline import load_baseline
from hipgauge.model import filter_for
from hipgauge.summary.vitals import VITALS

H2D = "memcpy/h2d/pinned/async/on_device/bytes:67108864"
HOST = [name for name, part in VITALS.items() if part.name == "host"]


def machine(folder, slower=None, *, speed=1.0, rows=(), **extra):
    factors = dict.fromkeys(VITALS, speed) | (slower or {})
    timed = [row for name, factor in factors.items() if factor for row in steady(name, 1000 * factor)]
    write_folder(folder, [*timed, *rows], GPU | {"host_name": folder.name}, **extra)
    (folder / "run.manifest").write_text(json.dumps({"format": 1, "processes": 3, "suite": "health"}))
    return folder


def kind(tmp_path, speeds):
    runs = [machine(tmp_path / f"n{place}", speed=speed) for place, speed in enumerate(speeds)]
    assert hipgauge("baseline", *runs, "-o", tmp_path / "kind.json").code == 0
    return lambda run, *flags: hipgauge("check", run, "--baseline", tmp_path / "kind.json", *flags)


@pytest.fixture
def check(tmp_path):
    return kind(tmp_path, (0.97, 0.99, 1, 1.01, 1.04))


@pytest.mark.parametrize(
    ("slower", "sign"),
    [
        ({H2D: 1.3}, "slow link"),
        ({"launch/device_gap": 1.3}, "slow GPU"),
        ({"control/cpu_chain": 1.6}, "slow host"),
        (dict.fromkeys(HOST, 1.6), "slow host"),  # which the gate's controls would excuse
    ],
)
def test_a_sick_part_is_named_in_one_line(check, tmp_path, slower, sign):
    sick = machine(tmp_path / "sick", slower)
    result = check(sick)
    assert (result.code, result.err, result.out.count("\n")) == (1, "", 1)
    assert result.out.startswith(f"UNHEALTHY: {sign} (")
    assert json.loads(check(sick, "--format", "json").out)["signs"] == [sign]


def test_one_disturbed_process_is_outvoted(check, tmp_path):
    run, disturbed = machine(tmp_path / "a"), machine(tmp_path / "b", {H2D: 3})
    (disturbed / "process-1.json").replace(run / "process-1.json")
    assert check(run).code == 0
    (disturbed / "process-2.json").replace(run / "process-2.json")
    assert check(run).code == 1


def test_a_throttled_gpu_fails_at_full_speed(check, tmp_path):
    after = {"health_after": {"health.throttle_reasons": "hardware_thermal"}}
    hot = machine(tmp_path / "hot", hipgauge=after)
    assert check(hot)[:2] == (1, "UNHEALTHY: throttled (hardware_thermal).\n")
    assert 'failures="1"' in check(hot, "--format", "junit").out


def test_a_busier_host_is_healthy_unless_the_tolerance_says_otherwise(check, tmp_path):
    busy = machine(tmp_path / "busy", dict.fromkeys(HOST, 1.35) | {H2D: 1.1})
    assert check(busy).out.startswith("HEALTHY: ")
    assert check(busy, "--tolerance", "25%").code == 1
    assert all(name in check(busy, "--all-rows").out for name in VITALS)


def test_a_kind_whose_machines_differ_has_wider_limits_but_never_passes_half_a_link(tmp_path):
    check = kind(tmp_path, (0.5, 0.7, 1, 1.4, 2))
    assert check(machine(tmp_path / "a", {H2D: 1.5})).code == 0
    assert check(machine(tmp_path / "b", {H2D: 2})).code == 1


def test_a_sick_machine_in_the_baseline_excuses_no_other(tmp_path):
    check = kind(tmp_path, (0.98, 0.99, 1, 1.01, 1.35))
    assert check(machine(tmp_path / "a", {H2D: 1.3})).code == 1


@pytest.mark.parametrize("rows", [[], [failed(H2D)]], ids=["absent", "failed"])
def test_a_part_that_was_not_measured_is_not_healthy(check, tmp_path, rows):
    result = check(machine(tmp_path / "a", {H2D: 0}, rows=rows))
    assert result.code == 3
    assert result.out.startswith("INCOMPLETE: ") and H2D in result.out


def test_a_baseline_that_lacks_a_part_cannot_vouch(tmp_path):
    hipgauge("baseline", machine(tmp_path / "a", {H2D: 0}), "-o", tmp_path / "kind.json")
    result = hipgauge("check", machine(tmp_path / "b"), "--baseline", tmp_path / "kind.json")
    assert result.code == 3
    assert f"has no time for {H2D}" in result.out


@pytest.mark.parametrize("path", sorted((ROOT / "baselines").glob("*/*.json")), ids=lambda path: path.stem)
def test_the_committed_baselines_have_the_suite_as_it_is_measured_today(path):
    rows, entries = measure(f"--benchmark_filter=^{filter_for(VITALS)}$")[1], load_baseline(path).entries
    today = {name.removesuffix("/iterations:1/manual_time"): r.get("revision", 1) for name, r in rows.items()}
    assert today == {name: entries[name].revision for name in VITALS}


def test_every_gpu_is_measured_and_judged_in_one_line(tmp_path, monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "virtual")
    monkeypatch.setenv("HIPGAUGE_SIM_DEVICES", "2")
    run = ("run", "--suite", "health", "--bench", sim_bench())
    once = ("--", "--benchmark_repetitions=1")
    assert (
        "3 processes, 10 benchmarks (0 failed, 0 skipped)\n"
        in hipgauge(*run, "-o", tmp_path / "a", *once).out
    )
    hipgauge("baseline", tmp_path / "a", "-o", tmp_path / "kind.json")
    run += ("--check", "--baseline", tmp_path / "kind.json", "--processes", 1)
    result = hipgauge(*run, "--all-devices", *once)
    assert (result.code, result.err, result.out.count("\n")) == (0, "", 1)
    assert result.out.startswith("HEALTHY: 2 GPUs: ")
    monkeypatch.setenv("HIPGAUGE_SIM_DELAY", "hipLaunchKernelGGL:50000")
    result = hipgauge(*run, "--output", tmp_path / "m.prom", *once)
    assert (result.code, result.err, result.out.count("\n")) == (1, "", 1)
    assert "slow host (launch/" in result.out
    assert 'verdict="regression"} 1' in (tmp_path / "m.prom").read_text()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [((), "-o DIR"), (("--check", "--filter", "x"), "--filter"), (("--check", "--work-only"), "--work-only")],
)
def test_what_would_hollow_the_check_out_is_refused(flags, cause):
    result = hipgauge("run", "--suite", "health", "--bench", sim_bench(), *flags)
    assert result.code == 2
    assert cause in result.err
