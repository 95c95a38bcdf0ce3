"""Inputs on which a pass would be false, each beside one that must stay quiet."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from results import repeated, write
from support import hipgauge
from synthetic import CONTROLS, SUITE, edited, make_run, write_run

from hipgauge.baseline import load_baseline
from hipgauge.fingerprint import device_of, gpu_identity, kinds
from hipgauge.model import Status

ROW = "event/record"
QUIET = {"run_noise": 0.005, "process_noise": 0.005, "context": {"gpu_uuid": "GPU-1"}}
HOSTS = (1.0, 0.97, 1.08, 1.03, 0.95, 1.1)
MI300 = {"gpu_arch": "gfx942", "gpu_name": "AMD Instinct MI300X"}
GENERIC = MI300 | {"gpu_name": "AMD Radeon Graphics"}


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nights")
    runs = [write_run(folder / f"n{n}", make_run(n, host=host, **QUIET)) for n, host in enumerate(HOSTS)]
    assert hipgauge("baseline", *runs, "-o", folder / "base.json").code == 0
    return folder


@pytest.fixture
def check(nights, tmp_path):
    def judge(run, *flags, words=("check", "--baseline", nights / "base.json")):
        folder = write_run(tmp_path / f"run{len(list(tmp_path.iterdir()))}", run)
        result = hipgauge(*words, folder, *flags)
        return result.code, " ".join((result.out + result.err).split())

    return judge


@pytest.fixture(params=["check", "diff", "diff --paired"])
def judge(request, check, nights):
    if request.param == "check":
        return check
    return lambda run, *flags: check(run, *flags, words=(*request.param.split(), nights / "n0"))


def tonight(**options):
    return make_run(99, **QUIET | options)


def slow_in(*factors):
    """The row is this much slower in the first processes."""
    slowed = [tonight(scale={ROW: factor}).processes[place] for place, factor in enumerate(factors)]
    return replace(tonight(), processes=(*slowed, *tonight().processes[len(slowed) :]))


@pytest.mark.parametrize(
    ("factors", "code"),
    [
        ([1000] * 4, 1),
        ([1.6] * 4, 1),
        ([3, 10, 100, 1000, 5], 1),
        ([1000] * 3, 3),
        ([1.8] * 3, 3),
        ([50] * 2, 3),
        ([1000], 0),
        ([1.3, 1.2], 0),
    ],
)
def test_a_runs_own_scatter_never_acquits(judge, factors, code):
    assert judge(slow_in(*factors))[0] == code


def test_nor_does_the_scatter_of_the_older_run(check, tmp_path):
    old = write_run(tmp_path / "old", slow_in(1000, 1000))
    assert check(make_run(5, scale={ROW: 3}, **QUIET), words=("diff", old))[0] == 1


@pytest.mark.parametrize("slowed", ["[!c]*", ROW])
@pytest.mark.parametrize("control", ["control/syscall", "control/host_memcpy"])
def test_a_control_that_moves_alone_excuses_nothing(judge, slowed, control):
    assert judge(tonight(scale={control: 1.5, slowed: 1.4}))[0] in (1, 3)
    assert judge(tonight(scale={control: 1.5}))[0] == 0


def test_a_faster_host_passes_and_hides_no_large_slowdown(check):
    assert check(tonight(host=0.72))[0] == check(tonight(host=0.72, scale={"*/host_memcpy": 0.5}))[0] == 0
    assert check(tonight(host=0.72, scale={ROW: 1.8}))[0] == 1
    assert " improved" not in check(tonight(host=0.72))[1]


def test_on_a_much_faster_host_rows_that_gained_nothing_are_not_vouched_for(check):
    assert check(tonight(scale={"control/*": 0.5}))[0] == 3


def test_hollow_copied_and_mixed_processes_are_no_evidence(judge):
    first, *others = (run := tonight()).processes
    hollow = [
        replace(one, measurements={name: one.measurements[name] for name in CONTROLS}) for one in others
    ]
    revised = edited(run, ROW, revision=2).processes[1:]
    for processes, cause in (
        (hollow, "absent from some"),
        ([first] * 5, "is a copy of"),
        (revised, "revisions 1 and 2"),
    ):
        code, said = judge(replace(run, processes=(first, *processes)))
        assert (code, cause in said) == (3, True)


def test_a_baseline_and_show_refuse_a_copied_process_too(nights, tmp_path):
    run = shutil.copytree(nights / "n0", tmp_path / "run")
    shutil.copy(run / "process-1.json", run / "process-2.json")
    assert hipgauge("show", run).code == hipgauge("baseline", run, "-o", tmp_path / "b.json").code == 3


def test_a_control_that_failed_or_vanished_is_named(judge):
    fewer = {name: time for name, time in CONTROLS.items() if name != "control/syscall"}
    for run in (
        edited(tonight(), "control/syscall", status=Status.ERROR, metrics={}),
        tonight(controls=fewer),
    ):
        code, said = judge(run)
        assert (code, "control/syscall" in said) == (3, True)


@pytest.mark.parametrize(("pattern", "code"), [("*", 3), ("[!c]*", 3), ("event/*", 0)])
def test_a_waiver_over_everything_is_no_pass(judge, tmp_path_factory, pattern, code):
    policy = tmp_path_factory.mktemp("policy") / "p.toml"
    policy.write_text(f'[[waiver]]\nmatch = "{pattern}"\nreason = "known"\nexpires = 2999-01-01\n')
    assert judge(tonight(scale={ROW: 2}), "--policy", policy)[0] == code


def test_a_file_that_is_not_read_is_named(nights, tmp_path):
    run = shutil.copytree(nights / "n0", tmp_path / "run")
    (run / "process-7.csv").write_text("name,real_time\n")
    assert "process-7.csv" in hipgauge("show", run).err
    assert hipgauge("show", nights / "n0").err == ""


def test_a_filter_chooses_rows_and_keeps_the_controls(judge):
    run = tonight(scale={ROW: 2})
    assert [judge(run, f"--filter={wanted}")[0] for wanted in ("^stream", "-event", "record", "nothing")] == [
        0,
        0,
        1,
        2,
    ]
    fewer = tonight(figures={ROW: SUITE[ROW]})
    assert [judge(fewer, "--filter", wanted)[0] for wanted in ("event", "event|stream")] == [0, 3]


def test_zero_is_a_value(tmp_path):
    (policy := tmp_path / "p.toml").write_text('metric = "allocations"\nbetter = "lower"\n')
    none, some = (write(tmp_path / f"{n}.json", repeated("a", 5, 5, 5, allocations=n)) for n in (0, 40))
    for old, new, code, change in (
        (none, some, 1, "0 to 40"),
        (some, none, 0, "40 to 0"),
        (none, none, 0, ""),
    ):
        hipgauge("baseline", old, "-o", tmp_path / "b.json")
        for words in (("diff", old, new), ("check", new, "--baseline", tmp_path / "b.json")):
            result = hipgauge(*words, "--policy", policy)
            assert (result.code, change in result.out) == (code, True)
            assert all(len(word) < 9 for word in result.out.split() if "%" in word)


def test_a_changed_run_setting_is_named(tmp_path):
    old, new = (write(tmp_path / f"{n}.json", repeated(f"a/iterations:{n}", 5, 5, 5)) for n in (10, 9000))
    hipgauge("baseline", old, "-o", tmp_path / "b.json")
    for words in (("diff", old), ("check", "--baseline", tmp_path / "b.json")):
        assert "iterations:10 to iterations:9000" in " ".join(hipgauge(*words, new).err.split())
        assert "settings" not in hipgauge(*words, old).err


def test_concurrent_updates_of_a_baseline_all_count(nights, tmp_path):
    command = [sys.executable, "-m", "hipgauge", "baseline", "--add", "-o", tmp_path / "b.json"]
    jobs = [subprocess.Popen([*command, run], stdout=subprocess.DEVNULL) for run in nights.glob("n[0-3]")]
    assert [job.wait() for job in jobs] == [0] * 4
    assert len(load_baseline(tmp_path / "b.json").sources) == 4
    assert [file.name for file in tmp_path.iterdir()] == ["b.json"]


def test_an_accepted_change_keeps_its_reason(nights, tmp_path):
    file, run = (
        shutil.copy(nights / "base.json", tmp_path),
        write_run(tmp_path / "r", tonight(scale={ROW: 2})),
    )
    assert hipgauge("baseline", run, "--add", "--reason", "why", "-o", file).code == 2
    assert "new queue" in hipgauge("baseline", run, "--accept", ROW, "--reason", "new queue", "-o", file).out
    hipgauge(
        "baseline", write_run(tmp_path / "s", make_run(50, scale={ROW: 2}, **QUIET)), "--add", "-o", file
    )
    assert [source.reason for source in load_baseline(tmp_path / "base.json").sources[-2:]] == [
        "new queue",
        "",
    ]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (MI300 | {"gpu_uuid": "1"}, GENERIC | {"gpu_uuid": "1"}, True),
        (MI300 | {"gpu_uuid": "1"}, MI300 | {"gpu_uuid": "1", "gpu_name": "Aqua Vanjaram"}, True),
        (MI300 | {"gpu_pci_id": "1002:74a1:00"}, GENERIC | {"gpu_pci_id": "1002:74a1:00"}, True),
        (MI300 | {"gpu_memory_bytes": "9"}, GENERIC | {"gpu_memory_bytes": "9"}, True),
        (GENERIC | {"gpu_pci_id": "1002:74a1:00"}, GENERIC | {"gpu_pci_id": "1002:74a0:00"}, False),
        (MI300 | {"gpu_uuid": "1"}, GENERIC | {"gpu_uuid": "2"}, False),
        (MI300 | {"gpu_uuid": "1"}, MI300 | {"gpu_uuid": "1", "compute_partition": "CPX"}, False),
        (MI300 | {"gpu_memory_bytes": "9"}, MI300 | {"gpu_memory_bytes": "9", "gpu_name": "MI308X"}, False),
    ],
)
def test_a_gpu_is_the_same_when_its_hardware_is(one, other, same):
    assert device_of(one).fits(device_of(other)) == device_of(other).fits(device_of(one)) == same
    assert len(set(kinds([other, one]))) == 2 - same


def test_partitions_that_share_a_uuid_are_different_gpus():
    contexts = [MI300 | {"gpu_uuid": "1", "gpu_pci_address": f"0000:05:00.{part}"} for part in range(4)]
    assert len({gpu_identity(context) for context in contexts}) == 4
    assert gpu_identity(contexts[0]) == gpu_identity(contexts[0] | {"gpu_pci_address": "0000:06:00.0"})


def test_what_differs_is_said_once_in_peoples_words(check, tmp_path):
    def driver(release, version, build, folder):
        library = {"driver_release": release, "driver_build_id": build * 40, "driver_version": version}
        paths = {"driver_library": f"{folder}/libcuda.so.1", "env.LD_LIBRARY_PATH": folder}
        return {"context": {"gpu_uuid": "GPU-1", "runtime_build_id": "c" * 40, **library, **paths}}

    old = write_run(tmp_path / "old", make_run(0, **QUIET | driver("580.178.04", "13000", "a", "/usr/lib")))
    said = check(tonight(**driver("595.45.04", "13020", "b", "/opt/new")), words=("diff", old))[1]
    assert said.count("driver from 580.178 to 595.45") == 1
    assert not any(word in said for word in ("13020", "bbbb", "/opt/new"))
    assert (
        "What differs"
        not in check(tonight(**driver("580.178.04", "13000", "a", "/opt/x")), words=("diff", old))[1]
    )


def test_a_pass_says_what_it_ruled_out_and_not_what_is_always_skipped(nights, tmp_path):
    runs = (edited(make_run(seed, **QUIET), ROW, status=Status.SKIPPED, metrics={}) for seed in (1, 2))
    paths = [write_run(tmp_path / f"r{index}", run) for index, run in enumerate(runs)]
    first, *rest = hipgauge("diff", *paths).out.splitlines()
    highest = max(
        row["high"] or 0 for row in json.loads(hipgauge("diff", *paths, "--format", "json").out)["benchmarks"]
    )
    assert first == "PASS: no regression in 11 benchmarks, r1 against r0."
    (seen,) = (line.split() for line in rest if line.startswith("time "))
    assert seen[1] == "11" and 0.03 < float(seen[-1].rstrip("%")) / 100 <= highest + 0.005
    assert "`ab` would see more" in " ".join(rest)


@pytest.mark.parametrize("metric", ["p99", "cpu_time"])
@pytest.mark.parametrize("fault", ["none", "skipped", "gone", "lacks the metric"])
def test_many_runs_notice_a_lost_row_whatever_metric_the_policy_chose(tmp_path, monkeypatch, metric, fault):
    def harmed(run):
        if fault == "skipped":
            return edited(run, ROW, status=Status.SKIPPED, metrics={})
        if fault == "lacks the metric":
            return edited(run, ROW, metrics={"p50": (SUITE[ROW],) * 3})
        return run

    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.toml").write_text(f'[[benchmark]]\nmatch = "{ROW}"\nmetric = "{metric}"')
    for seed in range(14):
        side, gpu = divmod(seed, 7)
        figures = {name: time for name, time in SUITE.items() if (seed, name, fault) != (13, ROW, "gone")}
        run = make_run(seed, figures=figures, **QUIET | {"context": {"gpu_uuid": f"GPU-{gpu}"}})
        write_run(tmp_path / ("before", "after")[side] / f"n{gpu}", harmed(run) if seed == 13 else run)
    hipgauge("history", "add", *sorted(tmp_path.glob("after/*")), "--db", "h.db")
    commands = (
        "fleet after",
        "fleet --before before --after after --assume-upgraded",
        "trend --db h.db --check",
    )
    codes = [hipgauge(*command.split(), "--policy", "p.toml").code for command in commands]
    assert codes == [0 if fault == "none" else 3] * 3
