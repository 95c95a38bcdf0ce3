"""A green fleet needs evidence, and work is some of it."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from nights import counted, night, said, save, slowed, with_metric
from scenes import each_measurement
from support import hipgauge

ROW = "event/record"
MORE = {ROW: 1.11}
NEW = {"driver_version": "200"}


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def node(number, context=None, seed=0, **options):
    context = {"gpu_uuid": f"GPU-{number}", **(context or {})}
    return night(seed + number, context=context, **{"processes": 6} | options)


def folder(name, make, size=8):
    for number in range(size):
        save(Path(name, f"n{number}"), make(number))
    return name


def upgrade(after, before=node, size=4):
    new = folder("new", lambda n: after(n, lambda **options: node(n, NEW, 100, **options)), size)
    return "--before", folder("old", before, size), "--after", new


def fleet(*words):
    result = hipgauge("fleet", *words, "--format", "json")
    return result.code, json.loads(result.out)


def named(entries):
    return sorted(Path(entry["path"]).name for entry in entries)


def policy(text):
    Path("policy.toml").write_text(text)
    return "--policy", "policy.toml"


@pytest.mark.parametrize(
    ("size", "slow", "scale"),
    [
        (8, 4, {"*": 2.5}),
        (8, 4, {ROW: 1.3}),
        (4, 2, {"stream/*": 1.5}),
        (9, 6, {ROW: 1.5}),
        (10, 8, {ROW: 3}),
    ],
)
def test_a_fleet_in_two_groups_names_both(size, slow, scale):
    folder(
        "f", lambda n: node(n, {"iommu": "on" if n < slow else "off"}, scale=scale if n < slow else {}), size
    )
    code, found = fleet("f")
    (groups,) = found["groups"]
    assert (code, groups["context_differences"]) == (1, {"iommu": ["off", "on"]})
    assert (groups["slow"], groups["fast"]) == tuple(
        [f"f/n{n}" for n in part] for part in (range(slow), range(slow, size))
    )
    text = said(hipgauge("fleet", "f"))
    assert "slow group: f/n0, f/n1" in text and f"fast group: f/n{slow}" in text


def test_a_few_lucky_machines_make_no_outliers_of_the_rest():
    assert fleet(folder("f", lambda n: node(n, host=0.75 if n < 2 else 1), 10))[0] == 0


@pytest.mark.parametrize("size", [2, 8])
@pytest.mark.parametrize(("processes", "code"), [(1, 0), (3, 3), (4, 1)])
@pytest.mark.parametrize("factor", [3, 1000])
def test_a_node_s_own_scatter_never_acquits_it(size, processes, code, factor):
    found = fleet(folder("f", lambda n: slowed(node(n), ROW, factor if n == 1 else 1, processes), size))
    assert found[0] == code and named(found[1]["outliers"] + found[1]["problems"]) == ["n1"] * bool(code)


@pytest.mark.parametrize("metric", ["p99", "cpu_time"])
@pytest.mark.parametrize(("processes", "code"), [(1, 0), (3, 3), (4, 1)])
def test_nor_does_it_whatever_metric_the_policy_chose(metric, processes, code):
    folder("f", lambda n: slowed(node(n), ROW, 1000 if n == 1 else 1, processes))
    assert fleet("f", *policy(f'metric = "{metric}"'))[0] == code


@pytest.mark.parametrize(("size", "hit"), [(1, 1), (4, 1), (4, 4)])
@pytest.mark.parametrize(("processes", "code"), [(1, 0), (4, 1)])
def test_nor_does_it_after_an_upgrade(size, hit, processes, code):
    words = upgrade(lambda n, new: slowed(new(), ROW, 1000 if n < hit else 1, processes), size=size)
    assert fleet(*words)[0] == code


ODD_ONES = {
    "a dangling link": lambda path: path.symlink_to("gone"),
    "a link to itself": lambda path: path.symlink_to(path.name),
    "alone of its kind": lambda path: save(path, node(9, {"gpu_name": "Other"})),
    "nothing in common": lambda path: save(path, node(9, figures={"other": 5.0}, controls={})),
    "a broken file": lambda path: path.with_suffix(".json").write_text("{]"),
}


@pytest.mark.parametrize("kind", ODD_ONES)
def test_a_node_that_cannot_be_read_or_compared_withholds_a_pass(kind):
    ODD_ONES[kind](Path(folder("f", node, 4), "n9"))
    code, found = fleet("f")
    assert (code, [name.removesuffix(".json") for name in named(found["problems"])]) == (3, ["n9"])


def test_nothing_in_a_folder_is_passed_over_in_silence():
    folder("f", node, 4)
    save(Path("loose"), node(9, host=3, processes=1)).joinpath("process-1.json").rename("f/n9.json")
    for stray in ("f/n8.tar", "f/n0/process-7.json.xz"):
        Path(stray).write_text("?")
    Path("f/report.json").write_text("{}")
    code, found = fleet("f")
    assert (code, named(found["outliers"]), found["problems"]) == (1, ["n9.json"], [])
    assert all(name in " ".join(found["warnings"]) for name in ("n8.tar", "process-7.json.xz", "report.json"))


def test_copies_of_one_run_are_no_fleet():
    shutil.copytree(Path(folder("f", node, 1), "n0"), "f/n1")
    assert fleet("f")[0] == 3


def test_a_waiver_over_everything_is_no_pass():
    words, waiver = (
        upgrade(lambda n, new: new()),
        '[[waiver]]\nmatch = "*"\nreason = "r"\nexpires = 9999-01-01',
    )
    assert fleet(*words, *policy(waiver))[0] == fleet("new", *policy(waiver))[0] == 3


def test_partitions_that_share_a_uuid_are_paired_one_by_one():
    def partition(n):
        return {"gpu_uuid": "GPU-1", "gpu_pci_address": f"0000:05:00.{n}", "compute_partition": "CPX"}

    folder("old", lambda n: node(n, partition(n)), 4)
    folder("new", lambda n: node(n, partition(3 - n) | NEW, 100), 4)
    code, found = fleet("--before", "old", "--after", "new")
    assert (code, len(found["nodes"]), fleet("new")[1]["warnings"]) == (0, 4, [])


def test_a_gpu_under_a_generic_name_is_still_one_of_the_fleet():
    names = ("AMD Instinct MI300X", "AMD Radeon Graphics")
    folder(
        "f", lambda n: node(n, {"gpu_name": names[n == 0], "gpu_pci_id": "1002:74a1"}, host=1 + (n == 0)), 5
    )
    code, found = fleet("f")
    assert (code, len(found["products"]), named(found["outliers"])) == (1, 1, ["n0"])


def test_a_changed_run_setting_is_named():
    words = upgrade(lambda n, new: new())
    for file in Path("new").glob("*/*.json"):
        file.write_text(file.read_text().replace(ROW, f"{ROW}/iterations:10"))
    assert f"{ROW}: unset on 4, iterations:10 on 4" in said(hipgauge("fleet", *words))


def test_a_filter_chooses_rows():
    words = upgrade(lambda n, new: new(scale={ROW: 3 if n == 0 else 1}))
    for command in (words, ["new"]):
        assert [hipgauge("fleet", *command, "--filter", one).code for one in ("stream", "event", "nil")] == [
            0,
            1,
            2,
        ]


def test_a_counter_that_leaves_zero():
    def allocating(run, count):
        return with_metric(run, "misses", lambda name: count * (name == ROW))

    def make(n, count=0, **options):
        return allocating(node(n, **options), count)

    rules = policy('metric = "misses"\nbetter = "lower"')
    words = upgrade(lambda n, new: allocating(new(), 40), before=make)
    for command in (words, [folder("f", lambda n: make(n, 40 * (n == 0)), 4)]):
        result = hipgauge("fleet", *command, *rules)
        assert result.code == 1 and "0 to 40" in said(result) and "00000" not in result.out
        assert hipgauge("fleet", *command).code == 0


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("size", [2, 6])
def test_more_work_makes_an_outlier_and_is_the_reason(size, timed):
    code, found = fleet(folder("f", lambda n: counted(node(n), MORE if n == 1 else {}, timed=timed), size))
    (outlier,) = found["outliers"]
    assert (code, named([outlier]), outlier["signs"]) == (1, ["n1"], ["more work"])
    assert outlier["benchmarks"][0]["why"] == "+110 instructions (+10%), all in libamdhip64"
    assert fleet("f", "--work-tolerance", "12%")[0] == 0


def test_nodes_with_and_without_work_or_with_another_libc_mix():
    def make(n):
        run = node(n, {"libc_version": "2.39" if n == 0 else "2.36"})
        return run if n == 1 else counted(run, timed=n != 2, outside=400.0 if n == 0 else 100.0)

    code, found = fleet(folder("f", make, 6))
    assert code == 0 and "runtime_instructions" in found["warnings"][0]


@pytest.mark.parametrize(
    "kinds",
    [
        ["both", "both", "both", "both"],
        ["both", "work", "work", "work"],
        ["work", "work", "time", "time"],
        ["time", "work", "work", "work", "work", "both"],
        ["work", "time", "time", "time", "time", "both"],
    ],
)
def test_a_benchmark_that_is_gone_shows_whatever_each_node_measured(kinds):
    def make(n, gone=()):
        run = node(n) if kinds[n] == "time" else counted(node(n), timed=kinds[n] == "both")
        return each_measurement(run, lambda _: None, gone if n == 0 else (), "both" if run.work else "time")

    assert fleet(folder("whole", make, len(kinds)))[0] == 0
    result, found = fleet(folder("f", lambda n: make(n, [ROW]), len(kinds)))
    assert (result, named(found["problems"])) == (3, ["n0"])
    assert f"{ROW} went unmeasured" in found["problems"][0]["detail"]


@pytest.mark.parametrize(
    ("time", "timed", "verdict"), [(1, True, "regressed"), (1, False, "regressed"), (0.8, True, "improved")]
)
def test_an_upgrade_is_judged_by_work(time, timed, verdict):
    words = upgrade(
        lambda n, new: counted(new(scale={ROW: time}), MORE, timed=timed), lambda n: counted(node(n))
    )
    code, found = fleet(*words)
    (row,) = (row for row in found["benchmarks"] if row["verdict"] != "ok")
    assert (code, row["name"], row["verdict"]) == (verdict == "regressed", ROW, verdict)
    assert (row["work"]["old"], row["work"]["new"]) == pytest.approx((1100, 1210))
    assert "+110 instructions (+10%), all in libamdhip64" in said(hipgauge("fleet", *words))


@pytest.mark.parametrize(("outside", "code"), [(1115.0, 0), (1900.0, 1)])
def test_an_upgrade_allows_for_the_allocator_as_check_does(outside, code):
    words = upgrade(
        lambda n, new: counted(new(), outside=outside), lambda n: counted(node(n), outside=1000.0)
    )
    result, found = fleet(*words)
    assert (
        result == code and max(row["work"]["change"] for row in found["benchmarks"] if "work" in row) > 0.05
    )


def test_an_upgrade_s_junit_gives_each_reason_once():
    words = upgrade(lambda n, new: counted(new(), MORE), lambda n: counted(node(n)))
    hipgauge("fleet", *words, "--output", "out.xml")
    (failure,) = ElementTree.parse("out.xml").iter("failure")
    assert failure.get("message").count("+110 instructions") == 1


def test_an_upgrade_with_work_on_one_side_is_judged_by_time():
    code, found = fleet(*upgrade(lambda n, new: new(), lambda n: counted(node(n))))
    assert (code, found["warnings"]) == (0, ["not judged, since this run lacks them: instructions"])


def test_more_work_is_red_even_where_another_thread_dispatches():
    folder("old", lambda n: counted(node(n, {"dispatch": "helper"}), {"*": 0.5}), 2)
    folder("new", lambda n: counted(node(n, {"dispatch": "direct"}, 100)), 2)
    code, found = fleet("--before", "old", "--after", "new")
    assert code == 1 and all(one["work"]["change"] > 0.5 for one in found["benchmarks"] if not one["control"])
