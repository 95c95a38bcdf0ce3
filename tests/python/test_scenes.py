"""The same evidence gets the same verdict from every command."""

import re
from dataclasses import replace

import pytest
from scenes import BENCHMARK, COMMANDS, Stage, changed, each_measurement, more_work, plus, sound_run, times
from support import hipgauge
from synthetic import write_run

from hipgauge.metric import DECLARED, Metric
from hipgauge.model import Measurement, Status


def both(*edits):
    def edit(run):
        for one in edits:
            run = one(run)
        return run

    return edit


def becomes(measurement, part="both"):
    return lambda run: each_measurement(run, lambda _: measurement, part=part)


def lacking(metric):
    def without(one):
        return replace(one, metrics={name: values for name, values in one.metrics.items() if name != metric})

    return lambda run: each_measurement(run, without, part="both")


FASTER, HELPER = changed(time=times(0.6)), changed(other_thread_cpu=times(160))

# The exit code, and the metrics that regressed.
SCENES = {
    "nothing changed": (both(), 0, ""),
    "slower": (changed(time=times(1.6)), 1, "p50"),
    "faster": (FASTER, 0, ""),
    "more work": (more_work(1.2), 1, "instructions"),
    "less work": (more_work(0.8), 0, ""),
    "more work, but faster": (both(more_work(1.2), FASTER), 0, ""),
    "more work in libc alone": (changed(instructions=plus(500)), 1, "instructions"),
    "a count that collapsed": (changed(instructions=times(0.003), runtime_instructions=times(0.003)), 3, ""),
    "a count of zero": (changed(instructions=times(0), runtime_instructions=times(0)), 3, ""),
    "a lost count": (becomes(Measurement(message="past the cap"), "work"), 3, ""),
    "a lost mean": (lacking("mean"), 3, ""),
    "a failed benchmark": (becomes(Measurement(Status.ERROR, message="no device")), 3, ""),
    "a skipped benchmark": (becomes(Measurement(Status.SKIPPED, message="unsupported")), 3, ""),
    "a vanished benchmark": (becomes(None), 3, ""),
    "a stall": (changed(mean=times(1.6)), 1, "mean"),
    "the same stall in a faster call": (both(FASTER, changed(mean=times(1 / 0.6))), 0, ""),
    "work for a helper": (HELPER, 1, "other_thread_cpu"),
    "work moved to a helper": (both(more_work(0.5), FASTER, HELPER), 1, "other_thread_cpu"),
    "a wait for a helper": (both(more_work(0.7), changed(thread_waits=plus(1))), 1, "thread_waits"),
    "a leak": (changed(retained_bytes=plus(32)), 1, "retained_bytes"),
    "a leak in a faster call": (both(changed(retained_bytes=plus(512)), FASTER), 1, "retained_bytes"),
    "a leak on the device": (changed(retained_device_bytes=plus(256)), 1, "retained_device_bytes"),
    "a leak of descriptors": (changed(retained_handles=plus(0.1)), 1, "retained_handles"),
    "a system call": (changed(syscalls=plus(1)), 1, "syscalls"),
    "a lock": (changed(atomics=plus(2)), 1, "atomics"),
    "an allocation": (changed(allocations=plus(1)), 1, "allocations"),
    "a barrier": (changed(packets=plus(1)), 1, "packets"),
    "a counter that no policy names": (changed(misses=times(3), spills=times(3)), 0, ""),
}


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    return Stage(tmp_path_factory.mktemp("stage"))


def regressed(report):
    metrics = (one["metrics"] for one in report["benchmarks"] if one["verdict"] == "regressed")
    return " ".join(name for own in metrics for name, one in own.items() if one["verdict"] == "regressed")


@pytest.mark.parametrize("scene", SCENES)
def test_every_command_gives_a_scene_the_same_verdict(stage, scene):
    edit, code, metrics = SCENES[scene]
    found = {command: stage.judge(command, edit) for command in COMMANDS}
    assert {command: (own, regressed(report)) for command, (own, report) in found.items()} == dict.fromkeys(
        COMMANDS, (code, metrics)
    )
    assert all(
        BENCHMARK in str([report["doubts"], report.get("problems")])
        for own, report in found.values()
        if own == 3
    )


@pytest.mark.parametrize("counter", ["misses", "spills"], ids=["timed", "counted"])
@pytest.mark.parametrize(("edit", "code"), [(times(1), 0), (times(1.6), 1), (times(0.5), 0), (None, 3)])
def test_a_users_counter_is_kept_so_that_a_later_policy_can_name_it(stage, tmp_path, counter, edit, code):
    (policy := tmp_path / "p.toml").write_text(
        f'[[benchmark]]\nmatch = "launch/*"\nmetric = "{counter}"\nbetter = "lower"'
    )
    scene = changed(**{counter: edit}) if edit else lacking(counter)
    assert {c: stage.judge(c, scene, "--policy", policy)[0] for c in COMMANDS} == dict.fromkeys(
        COMMANDS, code
    )


def test_a_metric_that_no_benchmark_has_is_no_pass(stage, tmp_path):
    (policy := tmp_path / "p.toml").write_text('metric = "mises"\nbetter = "lower"')
    assert {c: stage.judge(c, both(), "--policy", policy)[0] for c in COMMANDS} == dict.fromkeys(COMMANDS, 3)


def test_a_policy_sets_one_metrics_tolerance(stage, tmp_path):
    (policy := tmp_path / "p.toml").write_text('tolerances = { mean = "100%" }')
    stall, lock = SCENES["a stall"][0], SCENES["a lock"][0]
    found = {c: [stage.judge(c, edit, "--policy", policy)[0] for edit in (stall, lock)] for c in COMMANDS}
    assert found == {command: [0, 1] for command in COMMANDS}


@pytest.mark.parametrize(
    ("name", "more", "code"), [(BENCHMARK, 1.1, 0), (BENCHMARK, 1.3, 1), ("event/record", 1.1, 1)]
)
def test_a_count_that_flickers_in_an_included_baseline_needs_more_to_be_red(
    stage, tmp_path, monkeypatch, name, more, code
):
    levels = enumerate((1, 1.1, 1, 1, 1.1))
    seen = [write_run(tmp_path / str(seed), more_work(level)(sound_run(seed))) for seed, level in levels]
    assert hipgauge("baseline", *seen, "-o", tmp_path / "gfx000" / "another-product.json").code == 0
    monkeypatch.setattr("hipgauge.baseline.find._INCLUDED", [tmp_path])
    scene = changed([name], instructions=times(more), runtime_instructions=times(more))
    assert {c: stage.judge(c, scene)[0] for c in COMMANDS} == dict.fromkeys(COMMANDS, code)
    slightly = changed(["event/record"], instructions=times(1.02), runtime_instructions=times(1.02))
    assert stage.judge("diff", slightly, "--work-tolerance", "1%")[0] == 1


def test_work_too_small_to_matter_is_excused_and_reported(tmp_path):
    stage = Stage(tmp_path, prepare=changed(time=times(1000)))
    assert {c: stage.judge(c, more_work(1.2))[0] for c in COMMANDS} == dict.fromkeys(COMMANDS, 0)
    said = " ".join(hipgauge(*stage.words("check", more_work(1.2))).out.split())
    assert f"More work in {BENCHMARK}: +1,000 instructions (+20%)" in said
    assert "cannot be 1% of its time" in said


def test_the_allocator_may_wander_in_a_run_that_does_not_count_it_apart(tmp_path):
    stage = Stage(tmp_path, prepare=both(lacking("allocator_instructions"), changed(instructions=plus(3000))))
    for gain, code in ((800, 0), (1200, 1)):
        found = {c: stage.judge(c, changed(instructions=plus(gain)))[0] for c in COMMANDS}
        assert found == dict.fromkeys(COMMANDS, code)


def test_one_declaration_makes_a_metric_stored_and_judged_everywhere(tmp_path, monkeypatch):
    monkeypatch.setitem(DECLARED, "doorbells", Metric("doorbells", judged=True, tolerance=0.1, counted=True))

    def ringing(run):
        return each_measurement(
            run, lambda one: replace(one, metrics=one.metrics | {"doorbells": (4.0,)}), part="work"
        )

    stage = Stage(tmp_path, prepare=ringing)
    for command in COMMANDS:
        code, report = stage.judge(command, changed(doorbells=plus(1)))
        (found,) = (one["metrics"]["doorbells"] for one in report["benchmarks"] if one["name"] == BENCHMARK)
        assert (code, found["verdict"]) == (1, "regressed")
        assert [found["old"], found["new"], found["change"]] == pytest.approx([4, 5, 0.25])


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (changed(retained_bytes=plus(512)), f"A leak in {BENCHMARK}: leaks 512 bytes a call."),
        (changed(other_thread_cpu=plus(4000)), "keeps another thread busy for 4"),
        (changed(syscalls=plus(1), **{"syscalls_of:ioctl": plus(1)}), "one more ioctl"),
        (changed(atomics=plus(2)), "2 more locked instructions (12 to 14)"),
        (more_work(1.2), "+1,000 instructions (+20%)"),
        (more_work(0.8), f"Less work in {BENCHMARK}: -1,000 instructions (-20%)"),
    ],
)
def test_a_finding_names_its_kind_and_states_no_noise_as_a_change(stage, edit, words):
    said = " ".join(hipgauge(*stage.words("check", edit)).out.split())
    assert words in said
    assert "time: no clear change" in said


def test_a_leak_that_grew_is_given_as_so_much_more(tmp_path):
    stage = Stage(tmp_path, prepare=changed(retained_bytes=plus(800)))
    said = " ".join(hipgauge(*stage.words("check", changed(retained_bytes=plus(1000)))).out.split())
    assert "leaks 1,000 bytes more a call." in said


def test_a_stall_is_named_with_its_length_and_period_even_by_one_run(stage):
    def stalling(one):
        stall = {"mean": (1.6 * one.metrics["p50"][0],), "stall_time": (480_000.0,), "stall_period": (100.0,)}
        return replace(one, metrics=one.metrics | stall)

    words = stage.words("check", lambda run: each_measurement(run, stalling))
    for line in (words, ["show", words[1]]):
        assert re.search(
            r"stalls for 4[78]\d µs about once in 100 calls", " ".join(hipgauge(*line).out.split())
        )
    assert "stalls for" not in hipgauge("show", stage.nights[0]).out


def test_the_allocators_own_instructions_count_only_with_more_calls_of_it(tmp_path):
    stage, gain = Stage(tmp_path), plus(1000)
    for calls, code in ((0, 0), (1, 1)):
        edit = changed(instructions=gain, allocator_instructions=gain, allocations=plus(calls))
        assert {c: stage.judge(c, edit)[0] for c in COMMANDS} == dict.fromkeys(COMMANDS, code)
