"""Where the GPU libraries lie in an installation of ROCm or CUDA, a conda environment or a Python one."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

HIP = "libamdhip64"
CUDA_RUNTIME = "libcudart"
OLDEST_HIP = 6
"""From this major version on, the calls that hipgauge makes have the same binary interface."""

_SYSTEM = Path("/")
_LIBRARIES = (HIP, "libhsa-runtime64", "libcuda", CUDA_RUNTIME, "libhipgauge-sim")
_CUDA_PACKAGE = "nvidia/cuda_runtime/lib"
_IN_SITE_PACKAGES = ("_rocm_sdk_core/lib", "torch/lib", _CUDA_PACKAGE)
_PLACES = (
    *("lib", "lib64", "lib/*-linux-gnu", "usr/lib/*-linux-gnu", "usr/lib64", "compat", "cuda-compat"),
    *(f"{site}{place}" for site in ("", "lib/python3*/site-packages/") for place in _IN_SITE_PACKAGES),
)


def copies(folder: Path, library: str) -> list[Path]:
    """The folder's files of that library, whatever version they have in their names."""
    return sorted(folder.glob(f"{library}.so*"))


def library_folders(root: Path) -> list[Path]:
    """The folders that hold an installation's GPU libraries. Any other folder stands for itself."""
    if any(copies(root, library) for library in _LIBRARIES):
        return [root]
    places = list(_places(root))
    found = (next((place for place in places if copies(place, library)), None) for library in _LIBRARIES)
    return list(dict.fromkeys(filter(None, found))) or [root]


def is_too_old(folder: Path) -> bool:
    """Whether the folder's HIP is from before OLDEST_HIP. PyTorch's copy has no version in its name."""
    majors = [int(major) for file in copies(folder, HIP) for major in re.findall(r"\.so\.(\d+)", file.name)]
    return max(majors, default=OLDEST_HIP) < OLDEST_HIP


def installed_rocm() -> Path | None:
    """The folder of the HIP that a program of this user would most likely run on."""
    folders = (place for root in _rocm_roots() for place in _places(root) if copies(place, HIP))
    return next((folder for folder in folders if not is_too_old(folder)), None)


def installed_cuda_runtime() -> Path | None:
    """The folder of NVIDIA's Python package, which hipgauge depends on."""
    folders = (Path(site, _CUDA_PACKAGE) for site in sys.path if site)
    return next((folder for folder in folders if copies(folder, CUDA_RUNTIME)), None)


def _rocm_roots() -> Iterator[Path]:
    yield from (Path(root) for name in ("ROCM_PATH", "HIP_PATH") if (root := os.environ.get(name)))
    yield from (Path(site) for site in sys.path if site.endswith("-packages"))
    if conda := os.environ.get("CONDA_PREFIX"):
        yield Path(conda)
    yield _SYSTEM / "opt/rocm"
    yield from sorted(_SYSTEM.glob("opt/rocm-*"), key=_release, reverse=True)
    yield _SYSTEM / "usr"


def _release(root: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", root.name)]


def _places(root: Path) -> Iterator[Path]:
    return (place.absolute() for pattern in _PLACES for place in sorted(root.glob(pattern)))
