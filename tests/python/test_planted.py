"""Eight kinds of regression, each planted in another call, are red for the right reason in each command."""

import json

import pytest
from executable import measure, needs_counting
from support import hipgauge, sim_bench
from test_lockstep import two_turns  # noqa: F401

pytestmark = needs_counting

# The plant, the benchmark that must show it, and the metric in which it must.
KINDS = {
    "more instructions": ("WORK=hipEventCreate:600", "event/create", "instructions"),
    "a system call": ("SYSCALL=hipStreamWaitEvent:1", "stream/wait_event/enqueue", "syscalls"),
    "a lock": ("LOCK=hipLaunchKernel:1", "launch/enqueue/call:launch_kernel", "atomics"),
    "a cache miss": ("DELAY=hipStreamQuery:400", "stream/query_idle", "p50"),
    "a stall": ("DELAY=hipEventRecord:1300000:1000", "event/record", "mean"),
    "a helper": ("HELPER=hipMemsetAsync:3000", "memory/memset/async/enqueue/bytes:4096", "other_thread_cpu"),
    "a leak": ("LEAK=hipStreamCreate:32", "stream/create/plain", "retained_bytes"),
    "a scan": (
        "SCAN=hipPointerGetAttributes:3",
        "memory/crowded/pointer_attributes/memory:device",
        "instructions",
    ),
}
BYSTANDER = "device/get_attribute"
NAMES = [BYSTANDER, *(name for _, name, _ in KINDS.values())]


def planted():
    variables = {}
    for plant, _, _ in KINDS.values():
        kind, value = plant.split("=")
        variables.setdefault(f"HIPGAUGE_SIM_{kind}", []).append(value)
    return {variable: ",".join(values) for variable, values in variables.items()}


@pytest.fixture
def command(monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "virtual")
    row = measure(f"--benchmark_filter=^{BYSTANDER}$", f"--sustain={BYSTANDER}")[1][BYSTANDER]
    if "retained_bytes" not in row:
        pytest.skip("a sanitizer has its own heap")
    chosen = ("--bench", sim_bench(), "--suite", "full", "--filter", f"^({'|'.join(NAMES)})$")
    return lambda *words: hipgauge(*words, *chosen, "--", "--benchmark_repetitions=3")


def require_every_kind_found(result):
    found = {row["name"]: row for row in json.loads(result.out)["benchmarks"]}
    verdicts = {
        kind: (found[name]["verdict"], found[name]["metrics"][metric]["verdict"])
        for kind, (_, name, metric) in KINDS.items()
    }
    assert verdicts == dict.fromkeys(KINDS, ("regressed", "regressed"))
    assert (result.code, found[BYSTANDER]["verdict"]) == (1, "ok")


def test_the_gate_passes_an_unchanged_runtime_and_finds_every_kind(tmp_path, command, monkeypatch):
    before = [tmp_path / f"before-{number}" for number in range(3)]
    assert [command("run", "-o", folder, "--processes", 2).code for folder in before] == [0, 0, 0]
    baseline = tmp_path / "baseline.json"
    assert hipgauge("baseline", *before, "-o", baseline).code == 0
    check = ("--processes", 2, "--check", "--baseline", baseline, "--format", "json")
    assert command("run", "-o", tmp_path / "unchanged", *check).code == 0
    for variable, value in planted().items():
        monkeypatch.setenv(variable, value)
    require_every_kind_found(command("run", "-o", tmp_path / "planted", *check))


@pytest.mark.usefixtures("two_turns")
def test_so_does_ab(tmp_path, command):
    ab = ("ab", "--format", "json", "--seed", 1, "--time", 300, "--setup", "old", "--setup", "new")
    assert command(*ab, "HIP_COLOUR=mauve", "-o", tmp_path / "unchanged").code == 0
    plants = [f"{variable}={value}" for variable, value in planted().items()]
    require_every_kind_found(command(*ab, *plants, "-o", tmp_path / "planted"))
