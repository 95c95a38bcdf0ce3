"""What differs between two set-ups, said once and in the words that people use."""

import re
from collections.abc import Mapping

from hipgauge.fingerprint import UNSET, Context
from hipgauge.render.report import Cell, Table

Differences = Mapping[str, tuple[str, str]]

_PARTS = ("driver", "runtime")
_FACETS = ("version", "release", "build_id", "library")
_NAMES = {
    "kernel_version": "kernel",
    "kernel_driver_version": "kernel driver",
    "firmware_version": "firmware",
    "hip_version": "HIP headers",
    "hipgauge_version": "hipgauge",
    "libc_version": "libc",
    "host_name": "host",
    "gpu_uuid": "GPU",
}


def in_words(differences: Differences, old: Context, new: Context) -> dict[str, tuple[str, str]]:
    """A library's version, build and path are one difference, and so is the search path that found it."""
    rest, said = dict(differences), {}
    for part in _PARTS:
        if [rest.pop(key) for facet in _FACETS if (key := f"{part}_{facet}") in rest]:
            names = zip(_library(part, old), _library(part, new), strict=True)
            said[part] = next((pair for pair in names if pair[0] != pair[1]), ("several", "another"))
    if all(_known(context, f"{part}_build_id") for part in _PARTS for context in (old, new)):
        rest.pop("env.LD_LIBRARY_PATH", None)
    if "gpu_uuid" in rest and (short := (rest["gpu_uuid"][0][:12], rest["gpu_uuid"][1][:12]))[0] != short[1]:
        rest["gpu_uuid"] = short
    return said | {_NAMES.get(key, key.removeprefix("env.")): pair for key, pair in rest.items()}


def describe(changes: Differences) -> str:
    """`driver 580.178 to 595.45; kernel 6.1 to 6.8`."""
    return "; ".join(f"{what} {old} to {new}" for what, (old, new) in changes.items())


def differences_table(sides: Mapping[str, Differences]) -> Table:
    """For each later side, what `in_words` gave."""
    rows = [
        [Cell(label * (len(sides) > 1)), Cell(what), Cell(f"from {old} to {new}")]
        for label, changes in sides.items()
        for what, (old, new) in changes.items()
    ]
    return Table("What differs", ("in", "what", "change"), rows)


def _library(part: str, context: Context) -> list[str]:
    """Ever longer names for it. The first that tells two sides apart is used."""
    path, version = _known(context, f"{part}_library"), _known(context, f"{part}_version") or UNSET
    if context.get("platform") == "nvidia" and version.isdecimal():
        version = f"CUDA {int(version) // 1000}.{int(version) % 1000 // 10}"
        version = f"one for {version}" if part == "driver" else version
    elif context.get("platform") == "amd" and re.fullmatch(r"\d{8}", version):
        version = f"HIP {version[0]}.{int(version[1:3])}.{int(version[3:])}"
    in_file_name = re.search(r"libcuda\.so\.(\d+\.[\d.]+)$", path)
    release = _known(context, f"{part}_release") or (in_file_name[1] if in_file_name else "")
    short, build = ".".join(release.split(".")[:2]) or version, _known(context, f"{part}_build_id")[:8]
    return [short, release or version, f"{short} (build {build})" if build else short, path or short]


def _known(context: Context, key: str) -> str:
    return "" if (value := context.get(key, "")) in ("unknown", "none") else value
