import pytest
from results import row, write

from hipgauge.read import load_run
from hipgauge.summary import health

HEALTHY = {
    "hipgauge_build_type": "Release",
    "library_build_type": "debug",
    "cpu_governor": "performance",
    "env.CUDA_LAUNCH_BLOCKING": "0",
    "health.core_clock_mhz": "1980",
    "health.memory_clock_mhz": "unknown",
    "health.temperature_c": "41",
    "health.throttle_reasons": "none",
    "health.other_processes": "0",
}


def run_warnings(folder, *after):
    idle = HEALTHY | {"health.core_clock_mhz": "345", "health.throttle_reasons": "idle"}
    for number, reading in enumerate(after):
        write(folder / f"{number}.json", [row("a", 1)], idle, hipgauge={"health_after": HEALTHY | reading})
    return health.warnings(load_run(folder))


def test_a_healthy_machine_gets_no_warning(tmp_path):
    assert health.context_warnings(HEALTHY) == health.context_warnings({}) == []
    assert run_warnings(tmp_path, {}, {"health.core_clock_mhz": "1950"}) == []


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("hipgauge_build_type", "Debug", "debug build"),
        ("cpu_governor", "powersave", "governor is powersave"),
        ("env.CUDA_LAUNCH_BLOCKING", "1", "CUDA_LAUNCH_BLOCKING=1"),
        ("env.AMD_LOG_LEVEL", "4", "AMD_LOG_LEVEL=4"),
        ("health.temperature_c", "91", "91 °C"),
        ("health.throttle_reasons", "idle,power_cap", "throttled (power_cap)"),
        ("health.other_processes", "2", "2 other processes"),
    ],
)
def test_each_condition_gets_one_warning(key, value, words):
    (warning,) = health.context_warnings(HEALTHY | {key: value})
    assert words in warning


def test_a_reading_after_any_one_process_counts(tmp_path):
    throttled = {"health.core_clock_mhz": "1400", "health.throttle_reasons": "thermal"}
    reason, clock = run_warnings(tmp_path, {}, throttled, {})
    assert "thermal" in reason and "from 1400 to 1980 MHz" in clock
