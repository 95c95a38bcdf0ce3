"""A folder as a run."""

import gzip
import json

import pytest
from results import GPU, row, text, times, write, write_folder
from support import FIXTURES

from hipgauge.errors import InputError
from hipgauge.model import Plan, Status
from hipgauge.read import load_run
from hipgauge.summary.complete import shortfalls

ROWS = [row("a", 1), row("b", 2)]


def plan(folder, **fields):
    (folder / "run.manifest").write_text(json.dumps({"format": 1, "processes": 3} | fields))
    return folder


def test_processes_come_in_natural_order_and_count_once(tmp_path):
    for number in (10, 1):
        write(tmp_path / f"process-{number}.json", [row("a", number)])
    for number in (1, 2):
        (tmp_path / f"process-{number}.json.gz").write_bytes(gzip.compress(text([row("a", number)]).encode()))
    for stray in ("._process-1.json", "process-3.log", "process-3.partial"):
        (tmp_path / stray).write_text("x")
    assert times(load_run(tmp_path)) == {"a": [1, 2, 10]}


def test_a_report_saved_in_the_folder_is_passed_over(tmp_path):
    (write_folder(tmp_path, ROWS) / "report.json").write_text('{"benchmarks": [{"name": "a", "change": 0}]}')
    run = load_run(tmp_path)
    assert len(run.processes) == 3 and "report.json holds no results" in run.warnings[0]


def test_a_damaged_process_is_never_passed_over(tmp_path):
    (write_folder(tmp_path, ROWS) / "process-2.json").write_text("{}")
    with pytest.raises(InputError, match=r"process-2\.json"):
        load_run(tmp_path)


def test_a_whole_run_has_no_shortfall(tmp_path):
    run = load_run(plan(write_folder(tmp_path, ROWS), suite="quick", filter="^[ab]", later="ignored"))
    assert (run.plan, run.shortfalls, run.warnings) == (Plan(3, "quick", "^[ab]"), (), ())
    assert run.left_out("c") and not run.left_out("a2")


@pytest.mark.parametrize(
    ("fields", "shortfall"),
    [({"processes": 6}, "only 3 of 6 planned"), ({"failures": ["process 2: killed"]}, "process 2: killed")],
)
def test_the_manifest_tells_of_lost_processes(tmp_path, fields, shortfall):
    assert shortfall in load_run(plan(write_folder(tmp_path, ROWS), **fields)).shortfalls[0]


@pytest.mark.parametrize("remains", ["", '{"context": {"da'])
def test_a_process_that_left_nothing_is_a_shortfall(tmp_path, remains):
    (write_folder(tmp_path, ROWS) / "process-1.json").write_text(remains)
    run = load_run(tmp_path)
    assert (len(run.processes), run.context["gpu_arch"]) == (2, "sm_90")
    assert "process-1.json" in run.shortfalls[0]


def test_a_run_interrupted_before_its_first_process(tmp_path):
    run = load_run(plan(tmp_path))
    assert run.processes == () and "only 0 of 3" in run.shortfalls[0]


def test_a_cut_off_process_does_not_undo_what_the_suite_left_out(tmp_path):
    write_folder(tmp_path, ROWS, hipgauge={"format": 1, "left_out": ["c"]})
    (tmp_path / "process-3.json").write_text(text(ROWS, GPU)[:-40])
    assert load_run(tmp_path).left_out("c")


@pytest.mark.parametrize("pattern", ["(", "[[:digit:]]"])
def test_a_filter_that_cannot_be_applied_excuses_nothing(tmp_path, pattern):
    assert not load_run(plan(write_folder(tmp_path, ROWS), filter=pattern)).left_out("c1")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"format": 2}, "format 2 .* upgrade"), ({"processes": "six"}, "Expected `int`.*processes")],
)
def test_a_bad_manifest_is_refused(tmp_path, fields, cause):
    with pytest.raises(InputError, match=rf"run\.manifest: .*{cause}"):
        load_run(plan(write_folder(tmp_path, ROWS), **fields))


@pytest.mark.parametrize(
    "other", [{"gpu_name": "NVIDIA H100"}, {"gpu_arch": "sim"}, {"xnack": "on"}, {"gpu_uuid": "GPU-2"}]
)
def test_a_folder_that_mixes_devices_is_refused(tmp_path, other):
    context = GPU | {"xnack": "off", "gpu_uuid": "GPU-1"}
    write(write_folder(tmp_path, ROWS, context) / "process-4.json", ROWS, context | other)
    with pytest.raises(InputError, match=r"mixes devices: process-1\.json .* process-4\.json"):
        load_run(tmp_path)


def test_processes_that_disagree_are_pointed_out(tmp_path):
    write(write_folder(tmp_path, ROWS) / "process-4.json", ROWS[:1], GPU | {"driver_version": "13020"})
    (software,), (rows,) = load_run(tmp_path).warnings, shortfalls(load_run(tmp_path))
    assert (
        "driver_version (13000 and 13020)" in software
        and "absent from some processes: process-4.json lacks b" in rows
    )


def test_a_folder_without_results_points_to_the_runs_inside(tmp_path):
    write_folder(tmp_path / "gpu-0", ROWS)
    with pytest.raises(InputError, match=r"holds no results.*gpu-0"):
        load_run(tmp_path)


def test_a_missing_path(tmp_path):
    with pytest.raises(InputError, match="nowhere: cannot read: No such file"):
        load_run(tmp_path / "nowhere")


def test_a_run_of_format_1_opens_whole():
    run = load_run(FIXTURES / "formats" / "run-v1")
    assert (run.plan, run.shortfalls, run.warnings) == (Plan(2, "quick", "-graph"), (), ())
    assert times(run, "p50") == {"memcpy/h2d/bytes:4096": [8000, 8250, 8500, 8750]}
    assert (run.worst("memcpy/h2d/bytes:4096").revision, run.context["gpu_arch"]) == (2, "sim")
    assert (run.worst("memcpy/peer").status, run.worst("event/record").status) == (
        Status.SKIPPED,
        Status.ERROR,
    )
    assert run.left_out("stream/destroy") and run.left_out("launch/graph")
    assert run.processes[1].health_after == {"health.throttle_reasons": "none"}
