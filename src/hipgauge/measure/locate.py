"""Finding the benchmark executable."""

import os
import shutil
from pathlib import Path

from hipgauge.errors import InputError

NAME = "hipgauge-bench"
_BUILDS = Path(__file__).resolve().parents[3] / "build"
_DEVICE_FILES = {"amd": Path("/dev/kfd"), "nvidia": Path("/dev/nvidiactl")}


def find_executable(given: str | None, builds: Path = _BUILDS) -> Path:
    """The one asked for, else the one on the PATH, else the checkout's build for the GPU that is present."""
    if given is not None:
        return _given(given)
    if on_path := shutil.which(NAME):
        return Path(on_path)
    for platform in sorted(_DEVICE_FILES, key=lambda platform: not _DEVICE_FILES[platform].exists()):
        if (built := builds / platform / NAME).is_file():
            return built
    advice = (
        f"cannot find {NAME}: build it with scripts/quickstart.sh in a checkout, put the bin folder of "
        "an installed copy on the PATH, or name it with --bench"
    )
    if (simulated := builds / "sim" / NAME).is_file():
        advice += f". For the simulated runtime, which measures no GPU, pass --bench {simulated}"
    raise InputError(advice)


def _given(name: str) -> Path:
    path = Path(name if os.path.lexists(name) else shutil.which(name) or name).absolute()
    if not path.exists():
        raise InputError(f"{name}: no such executable")
    if not path.is_file() or not os.access(path, os.X_OK):
        raise InputError(f"{name}: not an executable file")
    return path
