"""The `baseline` command, and the file that it writes."""

import json
import shutil
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import FIXTURES, hipgauge
from synthetic import SUITE, edited, make_run, write_run

from hipgauge.baseline import load_baseline
from hipgauge.baseline.save import save_baseline
from hipgauge.model import Status

SAMPLE = FIXTURES / "formats" / "baseline-v1.json"
QUIET = {"run_noise": 0.005, "process_noise": 0.005}


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def night(tmp_path):
    def write(seed, change=lambda run: run, **kwargs):
        return write_run(tmp_path / f"night-{seed}", change(make_run(seed, **{**QUIET, **kwargs})))

    return write


@pytest.fixture
def nights(night):
    return [night(seed) for seed in range(6)]


@pytest.fixture
def file(tmp_path, nights):
    assert hipgauge("baseline", *nights, "-o", "b.json").code == 0
    return tmp_path / "b.json"


def line(file, name, metric="p50"):
    return json.loads(file.read_text())["benchmarks"][name]["metrics"][metric]


def verdicts(run, file):
    report = json.loads(hipgauge("check", run, "--baseline", file, "--format", "json").out)
    return {row["name"]: row["verdict"] for row in report["benchmarks"] if row["verdict"] != "ok"}


def flat(text):
    return " ".join(text.split())


def test_it_goes_to_the_conventional_place_where_check_finds_it(tmp_path, nights):
    assert hipgauge("baseline", *nights[:5]).code == 0
    assert (tmp_path / "baselines/gfx000/synthetic-gpu.json").is_file()
    assert hipgauge("check", nights[5]).code == 0


def test_a_trailing_slash_names_a_folder(tmp_path, nights):
    assert hipgauge("baseline", nights[0], "-o", "new/").code == 0
    assert (tmp_path / "new/gfx000/synthetic-gpu.json").is_file()


@pytest.mark.parametrize("update", [["--add"], ["--accept", "event/*"]])
def test_an_update_builds_on_the_baseline_that_check_uses(file, night, tmp_path, monkeypatch, update):
    monkeypatch.setattr("hipgauge.baseline.find._SEARCHED", (tmp_path / "baselines", tmp_path))
    shipped = file.read_text()
    result = hipgauge("baseline", night(7), *update)
    assert (result.code, "this builds on" in result.err, file.read_text()) == (0, True, shipped)
    assert len(load_baseline(tmp_path / "baselines/gfx000/synthetic-gpu.json").sources) == 7


def test_accepting_needs_a_baseline_and_adding_starts_one(night):
    refused = hipgauge("baseline", run := night(0), "--accept", "*")
    assert (refused.code, "no baseline to accept into" in refused.err) == (2, True)
    assert "from 1 run." in flat(hipgauge("baseline", run, "--add").out)


def test_a_baseline_given_as_a_run_is_called_one(file, nights):
    result = hipgauge("diff", file, nights[0])
    assert (result.code, "this is a baseline, not a run" in result.err) == (2, True)


def test_the_file_is_sorted_and_holds_bands_and_provenance(file, tmp_path):
    document = json.loads(file.read_text())
    assert json.dumps(document) == json.dumps(document, sort_keys=True)
    assert str(tmp_path) not in file.read_text()
    assert (document["context"]["driver_version"], document["context"]["host_name"]) == ("100", "node")
    assert [run["date"][:10] for run in document["runs"]] == [f"2026-01-0{day}" for day in range(1, 7)]
    for metric, centre in {"p50": 1500, "real_time": 1650, "p99": 3000}.items():
        assert line(file, "event/record", metric)["centre"] == pytest.approx(centre, rel=0.01)
        assert 0.05 <= line(file, "event/record", metric)["band"] < 0.07


def test_neither_order_nor_repeats_nor_adding_later_change_the_file(file, nights, tmp_path):
    assert "counts once" in flat(hipgauge("baseline", *nights[::-1], nights[0], "-o", "other.json").err)
    assert (tmp_path / "other.json").read_text() == file.read_text()
    hipgauge("baseline", *nights[:5], "-o", "other.json")
    for old in nights[:5]:
        shutil.rmtree(old)
    assert hipgauge("baseline", nights[5], "--add", "-o", "other.json").code == 0
    assert (tmp_path / "other.json").read_text() == file.read_text()


def test_few_runs_are_provisional(nights):
    result = hipgauge("baseline", *nights[:2], "-o", "b.json")
    assert "provisional" in result.out
    assert "3 more runs" in flat(result.err)


def test_replacing_prints_what_moves(file, night):
    runs = [night(seed, scale={"event/record": 1.3}) for seed in range(10, 15)]
    report = hipgauge("baseline", *runs, "-o", file).out
    assert "+30%" in next(text for text in report.splitlines() if text.startswith("event/record"))
    assert "stream/destroy" not in report


@pytest.mark.parametrize("wildness", [{"host": 3}, {"scale": {"[!c]*": 1.3}}, {"run_noise": 1}])
def test_a_wild_run_is_named_and_leaves_the_bands_alone(nights, night, tmp_path, wildness):
    result = hipgauge("baseline", *nights, night(7, **wildness), "-o", "b.json")
    assert "night-7" in result.err
    assert "is an outlier, far" in flat(result.err)
    assert max(line(tmp_path / "b.json", name)["band"] for name in SUITE) < 0.07


def test_a_run_that_is_wild_on_one_row_teaches_the_others(nights, night, tmp_path):
    result = hipgauge("baseline", *nights, night(7, scale={"event/record": 3}), "-o", "b.json")
    assert "is an outlier on event/record" in flat(result.err)
    assert line(tmp_path / "b.json", "event/record")["band"] < 0.07
    assert len(load_baseline(tmp_path / "b.json").current("stream/destroy")) == 7


def test_accepting_moves_only_the_chosen_rows_and_keeps_their_bands(file, night):
    scale = {"stream/create/*": 1.5, "event/record": 1.5}
    before, changed = line(file, "event/record"), night(10, scale=scale)
    assert hipgauge("baseline", changed, "--accept", "stream/create/*", "-o", file).code == 0
    assert line(file, "event/record")["centre"] == before["centre"]
    assert verdicts(night(11, scale=scale), file) == {"event/record": "regressed"}
    slower = night(12, scale={"stream/create/*": 1.5, "stream/create/priority:low": 1.12})
    assert verdicts(slower, file) == {"stream/create/priority:low": "regressed"}


def test_a_wild_run_stays_out_after_a_change_is_accepted(file, night):
    hipgauge("baseline", night(7, scale={"[!c]*": 2}), "--add", "-o", file)
    assert hipgauge("baseline", night(8, scale={"[!c]*": 1.3}), "--accept", "*", "-o", file).code == 0
    assert line(file, "event/record")["band"] < 0.08


def test_a_run_can_be_added_and_then_accepted_without_counting_twice(file, night):
    changed = night(10, scale={"event/record": 2})
    assert "--accept" in hipgauge("baseline", changed, "--add", "-o", file).err
    for _ in range(2):
        assert hipgauge("baseline", changed, "--accept", "event/*", "-o", file).code == 0
    assert sum(figure is not None for figure in line(file, "event/record")["figures"]) == 7
    assert verdicts(night(11, scale={"event/record": 2}), file) == {}


def test_accepting_takes_in_new_revisions_and_drops_vanished_rows(file, night):
    figures = {name: time for name, time in SUITE.items() if name != "stream/destroy"}
    changed = night(10, lambda run: edited(run, "event/record", revision=2), figures=figures)
    assert verdicts(changed, file) == {"event/record": "error", "stream/destroy": "missing"}
    refused = hipgauge("baseline", changed, "--add", "-o", file)
    assert (refused.code, "--accept" in refused.err) == (2, True)
    assert hipgauge("baseline", changed, "--accept", "event/*", "--accept", "*/destroy", "-o", file).code == 0
    assert verdicts(changed, file) == {}


def failing(run):
    return edited(run, "event/record", status=Status.ERROR, metrics={}, message="boom")


def test_a_failed_benchmark_gives_no_figure(file, night):
    broken = night(10, failing)
    assert hipgauge("baseline", broken, "--accept", "event/*", "-o", file).code == 3
    assert "event/record" in hipgauge("baseline", broken, "--add", "-o", file).err
    assert line(file, "event/record")["figures"][-1] is None


@pytest.mark.parametrize(
    ("kwargs", "flags", "code", "cause"),
    [
        ({"change": lambda run: replace(run, processes=run.processes[:4])}, ["--add"], 3, "not complete"),
        ({"context": {"gpu_name": "Other"}}, ["--add"], 2, "one kind of device"),
        ({"context": {"gpu_name": "Other"}}, [], 2, "choose another"),
        ({"figures": {}}, [], 3, "no benchmark"),
        ({}, ["--accept", "strem/*"], 2, "matches no benchmark"),
        ({}, ["--last", "3"], 2, "--db"),
    ],
)
def test_a_refusal_leaves_the_file_whole(file, night, kwargs, flags, code, cause):
    before = file.read_text()
    result = hipgauge("baseline", night(10, **kwargs), *flags, "-o", file)
    assert (result.code, cause in result.err, file.read_text()) == (code, True, before)


def test_it_never_grows_past_what_can_be_read(file, night, monkeypatch):
    monkeypatch.setattr("hipgauge.baseline.learn.MAX_RUNS", 6)
    result = hipgauge("baseline", night(10), "--add", "-o", file)
    assert (result.code, "at most 6 runs" in result.err) == (2, True)


def test_results_are_never_overwritten(nights):
    target = nights[0] / "process-1.json"
    before = target.read_text()
    assert hipgauge("baseline", *nights, "-o", target).code == 2
    assert target.read_text() == before


def test_it_learns_from_a_history(nights, tmp_path):
    assert hipgauge("history", "add", *nights, "--db", "runs.db").code == 0
    assert hipgauge("baseline", "--db", "runs.db", "--last", 5, "-o", "b.json").code == 0
    dates = [source.date[:10] for source in load_baseline(tmp_path / "b.json").sources]
    assert dates == [f"2026-01-0{day}" for day in range(2, 7)]


def test_a_newer_format_is_neither_read_nor_replaced(file, nights):
    file.write_text(file.read_text().replace('"format_version": 1', '"format_version": 2'))
    for command in (("check", nights[0], "--baseline", file), ("baseline", nights[0], "-o", file)):
        result = hipgauge(*command)
        assert (result.code, "newer" in result.err) == (2, True)


def test_the_first_format_opens_whole(tmp_path):
    baseline = load_baseline(SAMPLE)
    entry = baseline.entries["event/record"]
    assert (entry.steps, entry.gate_p99, entry.revision) == ((6,), True, 2)
    assert [source.is_outlier for source in baseline.sources] == [False] * 5 + [True, False]
    assert baseline.entries["stream/destroy"].outliers == (1,)
    assert baseline.sources[6].context["driver_version"] == "101"
    assert baseline.current("event/record")[6].value == pytest.approx(3000, rel=0.02)
    save_baseline(baseline, tmp_path / "again.json")
    assert replace(load_baseline(tmp_path / "again.json"), path=SAMPLE) == baseline


def places(value):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield value, key
        yield from places(child)


@settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.data(), st.sampled_from([None, True, -1, 0, 1e300, float("nan"), 1e-9, "", [], {}, [0], {"a": 1}]))
def test_a_damaged_baseline_gives_a_verdict_or_a_cause(nights, tmp_path, data, junk):
    document = json.loads(SAMPLE.read_text())
    found = list(places(document))
    holder, key = found[data.draw(st.integers(0, len(found) - 1))]
    holder[key] = junk
    (tmp_path / "b.json").write_text(json.dumps(document))
    result = hipgauge("check", nights[0], "--baseline", "b.json", "--format", "json")
    assert "b.json" in result.err if result.code == 2 else json.loads(result.out)["verdict"]
