"""A node's folder wherever a run is accepted, and a fleet by host."""

import csv
import io
import json
import shutil

import pytest
from nights import said
from profiles import rocprof
from support import hipgauge, sim_bench
from synthetic import counted, make_run, write_run

import hipgauge as api

SLOW = {"launch/*": 1.6}
NEW = {"driver_version": "200"}


def write_node(folder, seed=0, slow=(), gpus=2, scale=SLOW, work=None, **context):
    """The GPUs whose indices are in `slow` are scaled."""
    for index in range(gpus):
        own = {"host_name": folder.name, "gpu_count": str(gpus), "gpu_uuid": f"GPU-{folder.name}-{index}"}
        noise = {"run_noise": 0.01, "process_noise": 0.01, "processes": 3, "repetitions": 1}
        run = make_run(
            seed * 10 + index, scale=scale if index in slow else None, context=own | context, **noise
        )
        write_run(folder / f"gpu-{index}", run if work is None else counted(run, work))
    return folder


def document(*words):
    result = hipgauge(*words, "--format", "json")
    return result.code, json.loads(result.out)


@pytest.fixture
def base(tmp_path):
    nodes = [write_node(tmp_path / "kind" / f"k{n}", 20 + n) for n in range(3)]
    assert "from 6 runs" in said(hipgauge("baseline", *nodes, "-o", tmp_path / "base.json"))
    return tmp_path / "base.json"


def test_a_node_has_the_verdict_of_its_worst_gpu(tmp_path, base):
    good, bad = write_node(tmp_path / "n1"), write_node(tmp_path / "n2", 1, slow=[1])
    assert api.check(good, base).verdict == api.diff(good, write_node(tmp_path / "n3", 2)).verdict == "pass"
    for words in (("check", bad, "--baseline", base), ("diff", good, bad), ("diff", good / "gpu-0", bad)):
        code, found = document(*words)
        assert (code, [gpu["verdict"] for gpu in found["gpus"]]) == (1, ["pass", "regression"])
        assert {row["gpu"] for row in found["benchmarks"] if row["verdict"] == "regressed"} == {"gpu-1"}
        assert "1 of 2 GPUs. gpu-1: " in said(hipgauge(*words))
        for form in ("html", "markdown", "junit", "prometheus"):
            assert "gpu-1" in hipgauge(*words, "--format", form).out


@pytest.mark.parametrize("harm", ["first", "last", "empty", "garbled"])
def test_a_gpu_that_is_missing_never_passes(tmp_path, base, harm):
    good, node = write_node(tmp_path / "n1"), write_node(tmp_path / "n2", 1)
    lost = node / ("gpu-0" if harm == "first" else "gpu-1")
    shutil.rmtree(lost)
    if harm in ("empty", "garbled"):
        lost.mkdir()
    if harm == "garbled":
        (lost / "process-1.json").write_text("no JSON")
    db, whole = tmp_path / "h.db", [("check", node, "--baseline", base), ("show", node), ("diff", good, node)]
    for words in (*whole, ("diff", node, good), ("fleet", good, node)):
        result = hipgauge(*words)
        assert (result.code, lost.name in result.out) == (3, True), words
    for words in (
        ("baseline", "-o", tmp_path / "b.json"),
        ("calibrate", good),
        ("history", "add", "--db", db),
    ):
        result = hipgauge(*words, node)
        assert (result.code in (2, 3), lost.name in result.err) == (True, True), words
    assert len(document("history", "list", "--db", db)[1]["runs"]) == 1


def test_a_history_stores_and_excludes_a_node_gpu_by_gpu(tmp_path):
    node, db = write_node(tmp_path / "n1"), tmp_path / "h.db"
    assert hipgauge("history", "add", node, "--db", db).out.count("added as run") == 2
    assert hipgauge("history", "exclude", node, "--db", db, "--reason", "x").out.count("excluded") == 2


def test_csv_rows_name_their_host_gpu_and_date(tmp_path, base):
    node = write_node(tmp_path / "n1")
    for words in (("show", node), ("check", node, "--baseline", base), ("fleet", node)):
        rows = csv.DictReader(io.StringIO(hipgauge(*words, "--format", "csv").out))
        places = {(row["host"], row["gpu"], row["date"][:10]) for row in rows}
        assert places == {("n1", "GPU-n1-0", "2026-01-01"), ("n1", "GPU-n1-1", "2026-01-02")}


def test_every_gpu_is_measured_gzipped_gated_and_measured_again(tmp_path, monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "virtual")
    run = ("run", "--all-devices", "--gzip", "--bench", sim_bench(), "--filter", "^event/record$")
    run += ("--processes", 2)
    assert hipgauge(*run, "-o", tmp_path / "a").code == 0
    assert {path.suffix for path in tmp_path.glob("a/**/process-*")} == {".gz"}
    hipgauge("baseline", tmp_path / "a", "-o", tmp_path / "b.json")
    monkeypatch.setenv("HIPGAUGE_SIM_DELAY", "hipEventRecord:5000")
    result = hipgauge(*run, "-o", tmp_path / "b", "--no-work", "--check", "--baseline", tmp_path / "b.json")
    assert (result.code, "2 of 2 GPUs" in result.out) == (1, True)
    again = [api.load_run(tmp_path / f"b/gpu-{index}/recheck").context["gpu_index"] for index in (0, 1)]
    assert again == ["0", "1"]


def test_a_fleet_lists_slow_and_dead_nodes_as_slurm_writes_them(tmp_path):
    for n in range(1, 9):
        write_node(tmp_path / f"n{n:02}", n, slow={3: [0, 1], 4: [1]}.get(n, ()), host_name=f"n{n:02}.hpc")
    (tmp_path / "n11").mkdir()
    assert hipgauge("fleet", tmp_path, "--format", "hostlist")[:2] == (1, "n[03-04,11]\n")
    hosts = [(one["host"], len(one["paths"])) for one in document("fleet", tmp_path)[1]["hosts"]]
    assert hosts == [("n03.hpc", 2), ("n04.hpc", 1), ("n11", 1)]
    assert hipgauge("fleet", *tmp_path.glob("n0[5-8]"), "--format", "hostlist")[:2] == (0, "")


def test_a_folder_is_not_taken_for_a_host_where_folders_are_named_otherwise(tmp_path):
    write_node(tmp_path / "monday", host_name="n1")
    (tmp_path / "n2").mkdir()
    result = hipgauge("fleet", tmp_path, "--format", "hostlist")
    assert (result.code, result.out, "no host is known" in said(result)) == (3, "", True)


def test_one_renamed_host_hides_no_dead_node(tmp_path):
    for n in range(3):
        write_node(tmp_path / f"n{n}", n, host_name=f"n{n}" if n else "spare")
    (tmp_path / "n7").mkdir()
    assert hipgauge("fleet", tmp_path, "--format", "hostlist")[:2] == (3, "n7\n")


def test_a_node_that_died_in_an_upgrade_is_listed_once(tmp_path):
    for n in range(3):
        write_node(tmp_path / "old" / f"n{n}", n, host_name=f"n{n}.hpc")
        write_node(tmp_path / "new" / f"n{n}", 50 + n, gpus=2 * bool(n), host_name=f"n{n}.hpc", **NEW)
    (tmp_path / "new" / "n0").mkdir()
    code, found = document("fleet", "--before", tmp_path / "old", "--after", tmp_path / "new")
    assert (code, found["sign_off"], len(found["problems"])) == (3, "cannot tell", 1)
    assert [one["host"] for one in found["hosts"]] == ["n0.hpc"]


def canary(tmp_path, after, size=3, gpus=2, **before):
    for n in range(size):
        write_node(tmp_path / "old" / f"n{n}", n, gpus=gpus, **before)
        write_node(tmp_path / "new" / f"n{n}", 50 + n, gpus=gpus, **NEW | after(n))
    return "fleet", "--before", tmp_path / "old", "--after", tmp_path / "new"


@pytest.mark.parametrize("gpus", [1, 2, 8])
def test_one_sick_node_of_three_is_named_and_does_not_decide(tmp_path, gpus):
    words = canary(tmp_path, lambda n: {"slow": range(gpus * (n == 1))}, gpus=gpus)
    code, found = document(*words)
    assert (code, found["sign_off"], [one["host"] for one in found["hosts"]]) == (1, "go", ["n1"])
    assert {row["verdict"] for row in found["benchmarks"]} == {"ok"}
    assert hipgauge(*words, "--format", "markdown").out.startswith("### GO, but look at n1: ")
    assert hipgauge(*words, "--format", "hostlist").out == "n1\n"


def test_a_sick_node_hides_no_slowdown_of_the_others(tmp_path):
    words = canary(tmp_path, lambda n: {"slow": (0, 1), "scale": {"launch/*": 3 if n == 1 else 1.15}})
    found = document(*words)[1]
    changes = [row["change"] for row in found["benchmarks"] if row["verdict"] == "regressed"]
    assert (found["sign_off"], changes) == ("no-go", pytest.approx([0.15] * 3, abs=0.03))


@pytest.mark.parametrize(
    ("after", "size", "gpus", "code", "decision"),
    [
        (lambda n: {}, 3, 2, 0, "go"),
        (lambda n: {"slow": range(2 * (n < 3))}, 10, 2, 1, "no-go"),
        (lambda n: {"slow": range(n)}, 2, 1, 1, "cannot tell"),
        (lambda n: {"driver_version": "100"} if n == 2 else {}, 3, 2, 3, "cannot tell"),
    ],
    ids=["unharmed", "three of ten", "one of two", "not upgraded"],
)
def test_the_decision(tmp_path, after, size, gpus, code, decision):
    result = hipgauge(*canary(tmp_path, after, size, gpus))
    assert (result.code, result.out.partition(":")[0]) == (code, decision.upper())


def test_the_sign_off_says_what_changed_why_and_what_it_costs(tmp_path):
    words = canary(tmp_path, lambda n: {"slow": (0, 1), "work": SLOW}, work={})
    (tmp_path / "app.csv").write_text(rocprof(("hipLaunchKernel", 1000, 2_000_000)))
    words += ("--workload", tmp_path / "app.csv")
    assert document(*words)[1]["workload"]["change_ns"] == pytest.approx(1000 * 2000 * 0.6, rel=0.1)
    for form in ("markdown", "html"):
        page = hipgauge(*words, "--format", form).out
        for fact in ("NO-GO: ", "200 on 6 GPUs of 3 nodes", "hip::validate", "This workload would spend"):
            assert fact in page
    assert hipgauge("fleet", tmp_path / "new", *words[-2:]).code == 2


def test_a_large_baseline_is_read_side_by_side_and_still_finds_its_wild_run(tmp_path):
    noise = {"run_noise": 0.01, "process_noise": 0.01, "processes": 3, "repetitions": 1}
    runs = [write_run(tmp_path / f"r{n}", make_run(n, host=1 + 4 * (n == 27), **noise)) for n in range(45)]
    assert hipgauge("baseline", *runs, "-o", tmp_path / "b.json").code == 0
    learned = json.loads((tmp_path / "b.json").read_text())["runs"]
    assert [place for place, run in enumerate(learned) if run.get("wild")] == [27]
    (runs[30] / "process-1.json").write_text("no JSON")
    result = hipgauge("baseline", *runs, "-o", tmp_path / "c.json")
    assert (result.code, "r30" in result.err) == (2, True)


def test_many_runs_of_one_gpu_do_not_flood_the_log(tmp_path):
    for n in range(14):
        write_node(tmp_path / f"n{n}", n, gpus=1, gpu_uuid="GPU-0")
    told = said(hipgauge("fleet", tmp_path))
    assert (told.count("from the same GPU"), "in 3 more runs" in told) == (10, True)
