"""Finding the baseline that fits a device. Another product's never stands in unasked."""

import re
from collections.abc import Iterator
from pathlib import Path

from hipgauge.baseline.load import devices_of, is_baseline_file, load_baseline
from hipgauge.baseline.model import Baseline
from hipgauge.errors import CannotVouchError
from hipgauge.fingerprint import Context, Device, device_of

FOLDER = Path("baselines")

_ARCH = re.compile(r"sm_\d+|gfx[0-9a-f]+")
_PACKAGE = Path(__file__).resolve().parents[1]
_INCLUDED = (_PACKAGE.parents[1] / FOLDER, _PACKAGE / "committed_baselines")
"""In a checkout, and in the installed package."""
_SEARCHED = (FOLDER, *_INCLUDED)


class NoBaselineError(CannotVouchError):
    pass


def conventional_path(device: Device, folder: Path = FOLDER) -> Path:
    return folder / f"{device.slug}.json"


def find_baseline(context: Context, where: Path | None = None, *, any_device: bool = False) -> Baseline:
    """The baseline in a file or folder, or else in ./baselines, the checkout or the installed package."""
    device = device_of(context)
    if where is not None and not where.is_dir():
        return _if_it_fits(load_baseline(where), device, any_device)
    if not device.known:
        raise NoBaselineError(
            "the run names no GPU, so no baseline can be chosen for it: give --baseline FILE"
        )
    for folder in (where,) if where else _SEARCHED:
        for path in _candidates(folder, device):
            if any(other.fits(device) for other in devices_of(path)):
                return load_baseline(path)
    raise NoBaselineError(f"no baseline fits {device}" + (f" in {where}" if where else ""))


def included_for(arch: str) -> list[Path]:
    """The baselines that come with hipgauge, of every product with this architecture."""
    folders = [folder / arch for folder in _INCLUDED] if _ARCH.fullmatch(arch) else []
    return sorted(path for folder in folders for path in folder.glob("*.json"))


def _candidates(folder: Path, device: Device) -> Iterator[Path]:
    conventional = conventional_path(device, folder)
    if conventional.is_file():
        yield conventional
    # Other architectures' folders are passed over, but a folder of another name may hold anything.
    inner = (
        path
        for path in folder.glob("*/*.json")
        if path.parent == conventional.parent or not _ARCH.fullmatch(path.parent.name)
    )
    for path in sorted([*folder.glob("*.json"), *inner]):
        if path != conventional and is_baseline_file(path):
            yield path


def _if_it_fits(baseline: Baseline, device: Device, any_device: bool) -> Baseline:
    other = baseline.device
    mismatch = f"{baseline.path} is for {other}, but the run is from {device}"
    if device.stand_in != other.stand_in:
        raise NoBaselineError(
            f"{mismatch}: {device.stand_in or other.stand_in} measurements never meet a GPU's"
        )
    if device.known and other.known and not baseline.fits(device) and not any_device:
        raise NoBaselineError(f"{mismatch} (--any-device compares them anyway)")
    return baseline
