"""Finding the benchmark executable, and the runtime for it to load."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hipgauge.errors import CannotVouchError, InputError
from hipgauge.measure import installations

NAME = "hipgauge-bench"
PLATFORMS = ("amd", "nvidia", "sim")
SEARCH_PATH = "LD_LIBRARY_PATH"
TRY_SIM = "To try hipgauge on a simulated runtime, pass --platform sim"

_PACKAGE = Path(__file__).resolve().parents[1]
_INSTALLED = _PACKAGE / "native"
_BUILDS = _PACKAGE.parents[1] / "build"
_DEVICE_FILES = {"amd": ("/dev/kfd",), "nvidia": ("/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so.1")}


@dataclass(frozen=True, slots=True)
class Program:
    """An executable, with the variables to start it under."""

    path: Path
    variables: Mapping[str, str] = field(default_factory=dict)
    rocm: Path | None = None
    """The folder of the HIP library for which it was chosen."""


def find_program(
    given: str | None, platform: str | None = None, variables: Mapping[str, str] | None = None
) -> Program:
    """The one asked for, else the one on the PATH, else our own for the GPU that is present."""
    variables = variables or {}
    if given is not None:
        return _for_search_path(_given(given), variables)
    if platform is None and (on_path := shutil.which(NAME)):
        return _for_search_path(Path(on_path), variables)
    platform = platform or _present_platform()
    if not _INSTALLED.is_dir() and (built := _BUILDS / platform / NAME).is_file():
        return _for_search_path(built, variables)
    program = _for_search_path(prefix_of(platform) / "bin" / NAME, variables)
    if platform == "amd" and not program.rocm and _copies_by_soname(program.path):
        return _with_installed_rocm(program)
    return _with_cuda_runtime(program) if platform == "nvidia" else program


def prefix_of(platform: str | None) -> Path:
    """Where the Python package has a platform's executable, CMake package and examples."""
    platform = platform or _present_platform()
    prefix = _INSTALLED / platform
    if (prefix / "bin" / NAME).is_file():
        return prefix
    if (why := prefix / "left-out.txt").is_file():
        raise InputError(
            f"{NAME} for {platform} was left out when hipgauge was built from source. Install hipgauge's "
            f"wheel, or mend this and install again: {why.read_text(encoding='utf-8').strip()}"
        )
    raise InputError(
        f"cannot find {NAME} for {platform}: install hipgauge's wheel, build it in a checkout with "
        f"cmake --preset {platform} && cmake --build --preset {platform}, or name it with --bench"
    )


def supplied_folders() -> list[Path]:
    """Those that `find_program` may add to a search path that lacks the runtime."""
    return list(filter(None, (installations.installed_rocm(), installations.installed_cuda_runtime())))


def search_path(variables: Mapping[str, str]) -> list[Path]:
    """The folders in which the loader looks first, under these variables and our own."""
    folders = variables.get(SEARCH_PATH, os.environ.get(SEARCH_PATH, "")).split(":")
    return [Path(folder) for folder in folders if folder]


def _given(name: str) -> Path:
    path = Path(name if os.path.lexists(name) else shutil.which(name) or name).absolute()
    if not path.exists():
        raise InputError(f"{name}: no such executable")
    if not path.is_file() or not os.access(path, os.X_OK):
        raise InputError(f"{name}: not an executable file")
    return path


def _present_platform() -> str:
    if "librocjitsu" in os.environ.get("LD_PRELOAD", ""):  # AMD's emulator
        return "amd"
    present = [platform for platform, files in _DEVICE_FILES.items() if any(map(os.path.exists, files))]
    if not present:
        raise CannotVouchError(
            "no GPU found: there is no /dev/kfd (AMD) and no /dev/nvidiactl (NVIDIA). Load the GPU's driver, "
            f"or give the container the GPU. {TRY_SIM}"
        )
    # Many processors have an AMD GPU built in, which nobody computes on unless ROCm is installed.
    return present[0] if len(present) == 1 or installations.installed_rocm() else present[-1]


def _copies_by_soname(executable: Path) -> dict[str, Path]:
    """Copies of an AMD executable that differ only in the name by which they ask the loader for HIP."""
    stem = f"{NAME}-hip"
    found = sorted(executable.parent.glob(f"{stem}*"), reverse=True) if executable.name == NAME else []
    return {f"{installations.HIP}.so.{copy.name.removeprefix(stem)}".rstrip("."): copy for copy in found}


def _for_search_path(executable: Path, variables: Mapping[str, str]) -> Program:
    """The loader passes over a HIP of another soname, and would still take the ROCr that lies beside it."""
    if _copies_by_soname(executable):
        for folder in search_path(variables):
            if installations.copies(folder, installations.HIP):
                return Program(_copy_for(executable, folder), variables, folder)
    return Program(executable, variables)


def _copy_for(executable: Path, folder: Path) -> Path:
    copies = _copies_by_soname(executable)
    fitting = [copy for soname, copy in copies.items() if (folder / soname).exists()]
    if not fitting or installations.is_too_old(folder):
        found = installations.copies(folder, installations.HIP)[-1]
        raise CannotVouchError(
            f"{executable} runs on ROCm 6 and 7, and cannot load {found}: build hipgauge from source for it"
        )
    return fitting[0]


def _with_installed_rocm(program: Program) -> Program:
    folder = installations.installed_rocm()
    if folder is None:
        raise CannotVouchError(
            f"no ROCm 6 or later found: {installations.HIP} is not in {SEARCH_PATH}, ROCM_PATH, this Python "
            "or conda environment, /opt/rocm or the system's libraries. Install ROCm or PyTorch for ROCm, "
            "or set ROCM_PATH. For ROCm 5, build hipgauge from source"
        )
    is_system = any(map(folder.is_relative_to, ("/usr/lib", "/usr/lib64")))
    variables = program.variables if is_system else _searching(folder, program.variables)
    return Program(_copy_for(program.path, folder), variables, folder)


def _with_cuda_runtime(program: Program) -> Program:
    """The executable finds NVIDIA's package by itself where that is installed beside ours."""
    folder = installations.installed_cuda_runtime()
    if folder is None or folder.resolve().is_relative_to(_PACKAGE.parent):
        return program
    if any((place / "libcudart.so.12").exists() for place in search_path(program.variables)):
        return program
    return Program(program.path, _searching(folder, program.variables))


def _searching(folder: Path, variables: Mapping[str, str]) -> dict[str, str]:
    return {**variables, SEARCH_PATH: ":".join(map(str, [*search_path(variables), folder]))}
