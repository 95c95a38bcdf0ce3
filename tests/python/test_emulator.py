"""Runs from an emulated GPU, and what the runtime's switches mean for a verdict."""

import json
from dataclasses import replace

import pytest
from support import compiled, hipgauge, sim_bench
from synthetic import counted, make_run, write_run

from hipgauge.fingerprint import device_of
from hipgauge.read import load_run

ROW = "event/record"
EMULATED = {"emulator": "rocjitsu"}


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def store(fields, *, work=True, timed=False, slower=1, **counts):
        seed = len(list(tmp_path.glob("run*")))
        run = make_run(seed, run_noise=0.005, process_noise=0.005, scale={ROW: slower})
        run = replace(
            run, processes=tuple(replace(p, context={**p.context, **fields}) for p in run.processes)
        )
        return write_run(tmp_path / f"run{seed}", counted(run, **counts, timed=timed) if work else run)

    return store


@pytest.fixture(params=["check", "diff"])
def judge(request, stored):
    def against(fields, run, *flags, **how):
        old = [stored(fields, **how) for _ in range(3)]
        if request.param == "diff":
            return hipgauge("diff", old[0], run, *flags, "--format", "json")
        assert hipgauge("baseline", *old, "-o", "base.json").code == 0
        return hipgauge("check", run, "--baseline", "base.json", *flags, "--format", "json")

    return against


def verdict(result):
    rows = {row["name"]: row for row in json.loads(result.out)["benchmarks"]}
    return result.code, rows[ROW]["verdict"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [({"libc": 400_000}, (0, "ok")), ({"libc": 400_000, "scale": {ROW: 1.1}}, (1, "regressed"))],
)
def test_only_the_runtimes_own_instructions_reach_a_verdict(judge, stored, change, expected):
    result = judge(EMULATED, stored(EMULATED, **change))
    assert verdict(result) == expected
    assert "The GPU is emulated (rocjitsu)" in result.out


@pytest.mark.parametrize(("fields", "unsteady"), [(EMULATED, False), ({}, True)])
def test_a_baseline_states_the_limits_of_the_count_that_is_judged(stored, fields, unsteady):
    runs = [stored(fields, libc=libc) for libc in (1400, 1000, 1800)]
    assert ("unsteady" in hipgauge("baseline", *runs, "-o", "base.json").out) == unsteady
    rows = json.loads(hipgauge("baseline", *runs, "-o", "other.json", "--format", "json").out)["benchmarks"]
    assert any(row["band"] > 0.05 for row in rows) == unsteady


def test_emulated_times_are_never_judged(judge, stored):
    result = judge(EMULATED, stored(EMULATED, timed=True, slower=5), timed=True)
    assert verdict(result) == (0, "ok")
    assert "its times are an emulator's" in result.out


@pytest.mark.parametrize("fields", [EMULATED, {"env.LD_PRELOAD": "/opt/rocm/lib/librocjitsu.so"}])
def test_emulated_times_alone_cannot_pass_or_be_learned(stored, fields):
    old, new = stored(fields, work=False), stored(fields, work=False, slower=5)
    result = hipgauge("diff", old, new)
    assert result.code == 3
    assert "--work-only" in result.out
    assert hipgauge("baseline", old, new, "-o", "base.json").code != 0
    assert "emulated" in hipgauge("show", old).out


@pytest.mark.parametrize(("old", "new"), [({}, EMULATED), (EMULATED, {})])
def test_an_emulated_gpu_never_meets_the_real_one(judge, stored, old, new):
    result = judge(old, stored(new), "--any-device")
    assert result.code == 3
    assert "emulated measurements" in result.out + result.err


def test_an_emulated_gpu_has_a_baseline_of_its_own():
    card = {"gpu_arch": "gfx942", "gpu_name": "AMD Instinct MI300X"}
    assert device_of(card | EMULATED).slug == "gfx942/amd-instinct-mi300x-rocjitsu"
    assert device_of(card | {"emulator": "none"}) == device_of(card)


@pytest.mark.parametrize(
    ("thread", "factor", "expected"),
    [
        ("calling thread", 0.8, (0, "improved")),
        ("unknown", 0.8, (0, "improved")),
        ("helper thread", 0.8, (3, "inconclusive")),
        ("helper thread", 1.2, (1, "regressed")),
    ],
)
def test_work_that_moved_to_a_helper_thread_is_no_improvement(judge, stored, thread, factor, expected):
    result = judge({"dispatch": "calling thread"}, stored({"dispatch": thread}, scale={ROW: factor}))
    assert verdict(result) == expected


def test_work_that_moved_is_not_called_noisy(judge, stored):
    moved = stored({"dispatch": "helper thread"}, scale=dict.fromkeys(make_run(0).names, 0.8))
    result = judge({"dispatch": "calling thread"}, moved)
    assert (result.code, "helper thread" in result.out, "too noisy" in result.out) == (3, True, False)


@pytest.mark.parametrize("priorities", ["ignored", "honoured"])
def test_reports_say_that_priorities_are_ignored(judge, stored, priorities):
    run = stored({"stream_priorities": priorities}, timed=True)
    for result in (judge({}, run, timed=True), hipgauge("show", run)):
        assert ("ignores stream priorities" in result.out) == (priorities == "ignored")


@pytest.fixture
def preloaded(tmp_path, monkeypatch):
    """The simulated runtime, beside an empty library that has the emulator's name."""
    library = compiled("", tmp_path / "librocjitsu.so")
    monkeypatch.setenv("LD_PRELOAD", str(library))
    monkeypatch.delenv("HSA_ENABLE_SDMA", raising=False)
    return sim_bench()


def test_doctor_does_not_call_the_emulator_a_fault(preloaded):
    result = hipgauge("doctor", "--bench", preloaded, "--format", "json")
    report = json.loads(result.out)
    assert (result.code, report["context"]["emulator"]) == (0, "rocjitsu")
    assert hipgauge("doctor", "--bench", preloaded).out.count("Fit to count work, but not to time") == 1


@pytest.mark.parametrize("dma", ["1", "0"])
def test_what_the_emulator_cannot_run_is_skipped_with_the_reason(preloaded, tmp_path, monkeypatch, dma):
    monkeypatch.setenv("HSA_ENABLE_SDMA", dma)
    pitched, large = "2d/complete/width:1024/pitch:1536", "memcpy/h2d/pageable/sync/complete/bytes:16777216"
    chosen = f"memcpy/h2d/pinned/{pitched}|{large}|^{ROW}$"
    result = hipgauge("run", "-o", tmp_path / "run", "--bench", preloaded, "--work-only", "--filter", chosen)
    assert result.code == 0
    run = load_run(tmp_path / "run")
    assert run.work.repetitions(ROW, "runtime_instructions")
    assert "too slow" in run.worst(large).message
    assert ("HSA_ENABLE_SDMA=0" in run.worst(f"memcpy/h2d/pinned/{pitched}").message) == (dma == "1")


def test_an_operation_too_long_to_count_on_a_gpu_is_counted(preloaded, tmp_path, monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_WORK", "hipModuleUnload:310000")
    result = hipgauge("run", "-o", tmp_path / "run", "--bench", preloaded, "--filter", "^module/unload$")
    [(found,)] = load_run(tmp_path / "run").work.repetitions("module/unload", "runtime_instructions")
    assert (result.code, found > 310_000) == (0, True)


# Like AMD's runtime, it polls until the GPU is done, and does more in the first 64 waits for a stream.
RUNTIME = """
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <dlfcn.h>
#include <map>
#include <thread>

static std::atomic<bool> busy;
static void play_the_gpu() {
  const std::chrono::milliseconds span(std::atoi(std::getenv("GPU_MS")));
  for (const auto end = std::chrono::steady_clock::now() + span; std::chrono::steady_clock::now() < end;) {}
  busy = false;
}
extern "C" void hsa_signal_store_screlease() { busy = true, std::thread(play_the_gpu).detach(); }
extern "C" int hipEventRecord(void* event, void* stream) {
  static const auto real = reinterpret_cast<decltype(&hipEventRecord)>(dlsym(RTLD_NEXT, "hipEventRecord"));
  for (hsa_signal_store_screlease(); busy;) {}
  return real(event, stream);
}
extern "C" int hipStreamSynchronize(void* stream) {
  static const auto real = reinterpret_cast<int (*)(void*)>(dlsym(RTLD_NEXT, "hipStreamSynchronize"));
  static std::map<void*, int> waits;
  for (int work = ++waits[stream] <= 64 ? 1000 : 0; work != 0; --work) {}
  return real(stream);
}
"""


@pytest.fixture
def count_in_hsa(preloaded, tmp_path, monkeypatch):
    hsa = tmp_path / "libhsa-runtime64.so.1"
    compiled(RUNTIME, hsa, f"-Wl,-soname,{hsa.name}")
    monkeypatch.setenv("LD_PRELOAD", str(hsa), prepend=":")

    def count(row, milliseconds="0"):
        monkeypatch.setenv("GPU_MS", milliseconds)
        folder = tmp_path / milliseconds
        assert hipgauge("run", "-o", folder, "--bench", preloaded, "--filter", f"^{row}$").code == 0
        [(found,)] = load_run(folder).work.repetitions(row, "instructions_in:libhsa-runtime64")
        return found

    return count


def test_a_count_does_not_depend_on_how_fast_the_emulator_is(count_in_hsa):
    assert count_in_hsa(ROW, "0") == count_in_hsa(ROW, "10")


def test_a_count_is_taken_once_the_streams_signals_exist(count_in_hsa):
    assert count_in_hsa("launch/round_trip") < 1000


def test_ab_only_counts_and_still_refuses_equal_sides(preloaded, tmp_path):
    def ab(folder, *new):
        sides = ("--setup", "old", "--setup", "new", *new)
        return hipgauge("ab", "-o", tmp_path / folder, "--bench", preloaded, "--filter", f"^{ROW}$", *sides)

    result = ab("more", "HIPGAUGE_SIM_WORK=hipEventRecord:500")
    assert (result.code, f"More work in {ROW}" in result.out) == (1, True)
    assert not load_run(tmp_path / "more" / "new").processes
    assert [ab("same").code, ab("allowed", "--allow-same").code, ab("timed", "--no-work").code] == [3, 0, 2]
