"""Conditions that distort timing, as warnings that say what to do about them."""

import math
from collections.abc import Iterator, Sequence

from hipgauge.fingerprint import Context, device_of
from hipgauge.model import Run

HOT_CELSIUS = 85
CLOCK_DROP = 0.10

_VARIABLE_EFFECTS = {
    "CUDA_LAUNCH_BLOCKING": "makes every launch wait for its kernel",
    "HIP_LAUNCH_BLOCKING": "makes every launch wait for its kernel",
    "AMD_SERIALIZE_KERNEL": "makes launches wait",
    "AMD_SERIALIZE_COPY": "makes copies wait",
    "AMD_LOG_LEVEL": "makes the runtime write a log",
    "HIP_TRACE_API": "makes the runtime trace its calls",
    "HSA_ENABLE_DEBUG": "turns on debugging support in the runtime",
    "HSA_TOOLS_LIB": "loads a tool into the runtime",
    "ROCP_TOOL_LIBRARIES": "loads a profiler into the runtime",
    "CUDA_INJECTION64_PATH": "loads a tool into the driver",
    "LD_PRELOAD": "loads a library that can intercept runtime calls",
}
_HARMLESS_THROTTLES = frozenset({"", "none", "unknown", "idle", "gpu_idle"})


def warnings(run: Run) -> list[str]:
    """What may have distorted a run, from the readings before and after each process."""
    after = [process.health_after for process in run.processes]
    return [*_build_and_variables(run.context), *_gpu_state(_readings(run)), *_clocks(after)]


def throttle_reasons(run: Run) -> list[str]:
    """Why the GPU was held back, before or after any process. Being idle is no such reason."""
    return _throttles(_readings(run))


def context_warnings(context: Context) -> list[str]:
    """What would distort a run on a machine in this state."""
    return [*_build_and_variables(context), *_governor(context), *_gpu_state([context])]


def _readings(run: Run) -> list[Context]:
    return [reading for process in run.processes for reading in (process.context, process.health_after)]


def _throttles(readings: Sequence[Context]) -> list[str]:
    reasons = {r.strip() for state in readings for r in state.get("health.throttle_reasons", "").split(",")}
    return sorted(reasons - _HARMLESS_THROTTLES)


def _build_and_variables(context: Context) -> Iterator[str]:
    if context.get("hipgauge_build_type", "").lower() == "debug":
        yield "hipgauge-bench is a debug build, which adds to every time: build it as Release"
    emulated = device_of(context).emulator  # which is preloaded, and no fault
    for name, effect in _VARIABLE_EFFECTS.items():
        if (value := context.get(f"env.{name}", "")) not in ("", "0") and not (
            name == "LD_PRELOAD" and emulated
        ):
            yield f"{name}={value} {effect}: unset it, unless that is what you measure"


def _governor(context: Context) -> Iterator[str]:
    governor = context.get("cpu_governor", "unknown")
    if governor not in ("performance", "unknown", "none", "") and not device_of(context).stand_in:
        yield f"the CPU governor is {governor}, so the host's speed varies: set it to performance"


def _gpu_state(readings: Sequence[Context]) -> Iterator[str]:
    if throttles := _throttles(readings):
        yield f"the GPU was throttled ({', '.join(throttles)}): check its cooling and power limit"
    if (hottest := max(_numbers(readings, "health.temperature_c"), default=0)) >= HOT_CELSIUS:
        yield f"the GPU reached {hottest:g} °C, near where it throttles: check its cooling"
    if (others := max(_numbers(readings, "health.other_processes"), default=0)) > 0:
        noun = "process" if others == 1 else "processes"
        yield f"{others:g} other {noun} used the GPU: measure when it is free"


def _clocks(after: Sequence[Context]) -> Iterator[str]:
    """Only readings taken straight after work are comparable, because an idle GPU lowers its clocks."""
    busy = [state for state in after if "idle" not in state.get("health.throttle_reasons", "")]
    for part in ("core", "memory"):
        clocks = _numbers(busy, f"health.{part}_clock_mhz")
        if clocks and min(clocks) < (1 - CLOCK_DROP) * max(clocks):
            yield (
                f"the GPU's {part} clock ranged from {min(clocks):g} to {max(clocks):g} MHz between "
                "processes: lock its clocks for steadier times"
            )


def _numbers(readings: Sequence[Context], key: str) -> list[float]:
    numbers = []
    for reading in readings:
        try:
            numbers.append(float(reading.get(key, "")))
        except ValueError:
            continue
    return list(filter(math.isfinite, numbers))
