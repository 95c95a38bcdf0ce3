import csv
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import hipgauge, shared
from synthetic import SUITE, edited, make_run, write_run

from hipgauge.model import Status

LINK = "memcpy/h2d/pinned/bytes:67108864"
FIGURES = {**SUITE, LINK: 1.3e6}
NEW = {"driver_version": "200"}


def node(number, context=None, seed=0, **options):
    noise = {"run_noise": 0.01, "process_noise": 0.01, "processes": 3, "repetitions": 1}
    context = {"gpu_uuid": f"GPU-{number}", **(context or {})}
    return make_run(seed + number, **{"figures": FIGURES, "context": context} | noise | options)


def write_fleet(folder, runs):
    for number, run in enumerate(runs):
        write_run(folder / f"node{number}" / "gpu-0", run)
    return folder


def fleet(*words):
    result = hipgauge("fleet", *words, "--format", "json")
    return result.code, json.loads(result.out)


def place(entry):
    return next(part for part in Path(entry["path"]).parts if part.startswith("node"))


def problems(found):
    return sorted((place(problem), problem["kind"]) for problem in found["problems"])


@pytest.fixture
def survey(tmp_path):
    def run(odd, size=8):
        return fleet(write_fleet(tmp_path / "fleet", [odd.get(n) or node(n) for n in range(size)]))

    return run


@pytest.fixture
def upgrade(tmp_path):
    """Each node keeps its own speed through the upgrade, and those speeds differ by far more than it does."""

    def folders(after, size=6, before=lambda number: {}):
        old = [node(n, host=1 + n / 4, **before(n)) for n in range(size)]
        new = [node(n, host=1 + n / 4, seed=100, **{"context": NEW} | after(n)) for n in range(size)]
        return "--before", write_fleet(tmp_path / "old", old), "--after", write_fleet(tmp_path / "new", new)

    return folders


def verdicts(found, verdict):
    return {row["name"] for row in found["benchmarks"] if row["verdict"] == verdict}


@pytest.mark.parametrize("size", [2, 3, 20])
def test_a_healthy_fleet_passes(survey, size):
    code, found = survey({}, size)
    assert (code, found["outliers"], found["products"][0]["gpus"]) == (0, [], size)


def test_outliers_come_with_their_evidence(survey):
    hot = {"health.throttle_reasons": "hw_thermal"}
    odd = {
        1: node(1, scale={LINK: 2}),
        2: node(2, hot),
        3: node(3, NEW),
        4: node(4, host=1.4),
        5: node(5, host=0.7),
    }
    code, found = survey(odd, size=12)
    outliers = {place(outlier): outlier for outlier in found["outliers"]}
    assert code == 1
    assert {name: outlier["signs"] for name, outlier in outliers.items()} == {
        "node1": ["slow link"],
        "node2": ["throttled"],
        "node3": ["other software"],
        "node4": ["slow link", "slow host"],
    }
    (link,) = outliers["node1"]["benchmarks"]
    assert (link["name"], link["change"]) == (LINK, pytest.approx(1.0, abs=0.1))
    assert "hw_thermal" in outliers["node2"]["health"][0]
    assert outliers["node3"]["context_differences"] == {"driver_version": ["100", "200"]}
    assert {row["name"] for row in outliers["node4"]["benchmarks"]} > set(FIGURES)


def test_several_slow_nodes_do_not_hide_each_other(survey):
    _, found = survey({n: node(n, scale={LINK: 1.5}) for n in range(3)})
    assert sorted(map(place, found["outliers"])) == ["node0", "node1", "node2"]


def test_products_are_judged_apart(survey):
    code, found = survey({n: node(n, {"gpu_name": "Older"}, host=2) for n in range(2)})
    assert (code, [product["gpus"] for product in found["products"]]) == (0, [2, 6])


def test_a_fleet_split_in_half_has_no_odd_driver(survey):
    code, found = survey({n: node(n, NEW) for n in range(4)})
    assert code == 0 and "100 on 4, 200 on 4" in found["warnings"][0]


def test_one_gpu_is_no_fleet(survey):
    assert survey({}, size=1)[0] == 3


def test_broken_nodes_are_listed_without_stopping_the_report(tmp_path):
    runs = [node(n) for n in range(20)]  # enough for reading in parallel
    runs[1] = edited(runs[1], LINK, status=Status.ERROR, metrics={}, message="out of memory")
    runs[2] = edited(node(2, scale={LINK: 2}), LINK, revision=2)
    runs[3] = node(3, figures=SUITE)
    runs[4] = node(4).only(runs[4].names - {LINK})
    folder = write_fleet(tmp_path / "fleet", runs)
    (folder / "node5" / "gpu-0" / "process-1.json").write_text("{]")
    shutil.rmtree(folder / "node6" / "gpu-0")
    code, found = fleet(folder)
    assert (code, found["outliers"]) == (3, [])
    assert problems(found) == [
        *((f"node{n}", "incomplete") for n in (1, 2, 3)),
        *((f"node{n}", "unreadable") for n in (5, 6)),
    ]
    write_run(folder / "node-slow", node(30, host=2))
    assert fleet(folder)[0] == 1


def test_an_upgrade_that_slows_every_node_is_caught(upgrade):
    code, found = fleet(*upgrade(lambda n: {"scale": {"*": 1.1}}))
    assert (code, verdicts(found, "regressed")) == (1, set(FIGURES))
    assert all(0.07 < row["low"] < row["change"] < row["high"] < 0.13 for row in found["benchmarks"])
    assert [(one["field"], one["after"], one["gpus"]) for one in found["upgrade"]] == [
        ("driver_version", "200", 6)
    ]


def test_gpus_are_paired_by_uuid_wherever_they_now_sit(upgrade, tmp_path):
    words = upgrade(lambda n: {"scale": {"event/*": 0.8}})
    (tmp_path / "new" / "node0").rename(tmp_path / "new" / "node9")
    (tmp_path / "new" / "node5").rename(tmp_path / "new" / "node0")
    code, found = fleet(*words)
    assert (code, verdicts(found, "improved"), len(found["nodes"])) == (0, {"event/record"}, 6)


def test_one_node_that_an_upgrade_broke_is_the_worst(upgrade):
    code, found = fleet(*upgrade(lambda n: {"scale": {LINK: 2 if n == 4 else 1}}))
    assert (code, verdicts(found, "regressed"), place(found["nodes"][0])) == (1, set(), "node4")
    assert [row["name"] for row in found["nodes"][0]["outlying"]] == [LINK]


@pytest.mark.parametrize("slowed", range(1, 11))
def test_a_slowdown_on_any_part_of_the_fleet_never_passes(upgrade, slowed):
    assert fleet(*upgrade(lambda n: {"scale": {LINK: 1.4 if n < slowed else 1}}, size=10))[0] in (1, 3)


def test_an_unproven_slowdown_is_called_that(upgrade):
    result = hipgauge("fleet", *upgrade(lambda n: {"scale": {"stream/*": 1.5}} if n < 2 else {}, size=4))
    assert result.code != 0 and "but no proof" in " ".join(result.out.split())


def test_missing_a_speed_up_is_no_slowdown(upgrade):
    assert fleet(*upgrade(lambda n: {"scale": {LINK: 1 if n == 4 else 0.5}}))[0] == 0


def test_missing_unreadable_and_waiting_nodes_are_listed(upgrade, tmp_path):
    words = upgrade(
        lambda n: {0: {"context": {"cpu_governor": "x"}}, 3: {"figures": SUITE}}.get(n, {}),
        size=9,
        before=lambda n: {"context": NEW} if n == 4 else {},
    )
    shutil.rmtree(tmp_path / "new" / "node1")
    (tmp_path / "new" / "node2" / "gpu-0" / "process-2.json").write_text("{]")
    shutil.copytree(tmp_path / "new" / "node5", tmp_path / "new" / "node55")
    code, found = fleet(*words)
    assert (code, len(found["nodes"]), verdicts(found, "ok") >= set(FIGURES)) == (3, 5, True)
    assert problems(found) == [
        ("node0", "not upgraded"),
        ("node1", "missing"),
        ("node2", "unreadable"),
        ("node3", "incomplete"),
        ("node55", "duplicate"),
    ]


def test_an_upgrade_that_no_fingerprint_shows_must_be_vouched_for(upgrade):
    words = upgrade(lambda n: {"context": {}})
    assert (fleet(*words)[0], fleet(*words, "--assume-upgraded")[0]) == (3, 0)


def test_a_single_pair_still_shows_a_gross_slowdown(upgrade):
    code, found = fleet(*upgrade(lambda n: {"scale": {"stream/*": 2}}, size=1))
    assert code == 1 and "stream/destroy" in verdicts(found, "regressed")


def test_nothing_in_common_never_passes(upgrade, tmp_path):
    words = upgrade(lambda n: {"figures": {"other": 1.0}, "controls": {}}, size=2)
    assert fleet(*words)[0] == 3
    shutil.rmtree(tmp_path / "new")
    (tmp_path / "new").mkdir()
    assert fleet(*words)[0] == 3


def test_waivers_hold(upgrade, tmp_path):
    words = upgrade(lambda n: {"scale": {LINK: 3 if n == 0 else 1.3}})
    policy = tmp_path / "policy.toml"
    policy.write_text('[[waiver]]\nmatch = "memcpy/*"\nreason = "known"\nexpires = 9999-01-01')
    assert (fleet(*words)[0], fleet(*words, "--policy", policy)[0]) == (1, 0)


def test_every_format_carries_the_finding(upgrade, tmp_path):
    words = upgrade(lambda n: {"scale": {LINK: 90 if n == 0 else 1}})
    for command in (words, [tmp_path / "new"]):
        forms = ("text", "markdown", "html", "csv", "junit")
        out = {form: hipgauge("fleet", *command, "--format", form).out for form in forms}
        assert all("node0" in out[form] and "67108864" in out[form] for form in forms[:3])
        assert any(LINK in str(row) for row in csv.DictReader(out["csv"].splitlines()))
        assert len(ElementTree.fromstring(out["junit"]).findall(".//failure")) == 1


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--before", "."],
        [".", "--before", ".", "--after", "."],
        ["nowhere"],
        ["--before", "x", "--after", "y"],
    ],
)
def test_bad_usage(words):
    assert hipgauge("fleet", *words).code == 2


def test_recorded_machines(tmp_path):
    for night in shared("recordings").glob("h200/night-*"):
        for driver in ("580", "595"):
            (tmp_path / driver).mkdir(exist_ok=True)
            (tmp_path / driver / night.name).symlink_to(night / f"driver-{driver}")
    _, found = fleet(tmp_path / "580")
    slow_links = {Path(one["path"]).name for one in found["outliers"] if "slow link" in one["signs"]}
    assert (
        {"night-01", "night-09"} <= slow_links <= {"night-01", "night-08", "night-09"}
    )  # as nvbandwidth saw
    _, found = fleet("--before", tmp_path / "580", "--after", tmp_path / "595")
    assert "stream/create/default/low" in verdicts(found, "regressed")
    assert all(row["verdict"] == "ok" for row in found["benchmarks"] if "pinned" in row["name"])
