import json

import pytest
from fakes import FakeBench
from support import hipgauge, sim_bench


@pytest.fixture
def fake(tmp_path, monkeypatch):
    return FakeBench(tmp_path, monkeypatch)


def test_a_fit_machine_shows_its_fingerprint_and_measures_nothing(fake):
    result = hipgauge("doctor", "--bench", fake.path, "--device", 1)
    assert result.code == 0
    assert result.out.startswith("Fit to measure on Fake GPU")
    assert "GPU-1" in result.out
    assert not fake.starts()


def test_it_says_what_is_missing_and_which_runtime_it_measures(fake):
    result = hipgauge("doctor", "--bench", fake.path)
    assert "Missing: work cannot be counted" in result.out
    assert "Missing: no baseline fits Fake GPU" in result.out
    assert "It measures /usr/lib/libfake.so" in result.out


def test_a_variable_that_distorts_timing_makes_it_unfit(fake, monkeypatch):
    monkeypatch.setenv("HIP_LAUNCH_BLOCKING", "1")
    result = hipgauge("doctor", "--bench", fake.path, "--format", "json")
    assert result.code == 3
    assert "HIP_LAUNCH_BLOCKING=1" in json.loads(result.out)["problems"][0]


def test_another_executable_cannot_describe_the_gpu(fake, monkeypatch):
    monkeypatch.setenv("FAKE_FOREIGN", "1")
    result = hipgauge("doctor", "--bench", fake.path)
    assert result.code == 2
    assert "is not hipgauge-bench" in result.err


def test_the_simulated_runtime_says_that_it_is_no_gpu():
    assert "simulated runtime" in hipgauge("doctor", "--bench", sim_bench()).out


def test_no_gpu_exits_3(monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_DEVICES", "0")
    result = hipgauge("doctor", "--bench", sim_bench())
    assert result.code == 3
    assert "GPU" in result.err
