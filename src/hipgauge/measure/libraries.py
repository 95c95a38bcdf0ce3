"""Which GPU libraries a process really loaded."""

from collections.abc import Mapping
from pathlib import Path

from hipgauge.errors import CannotVouchError


def loaded_libraries(context: Mapping[str, str]) -> list[Path]:
    paths = (context.get(key, "unknown") for key in ("runtime_library", "driver_library"))
    return [Path(path) for path in dict.fromkeys(paths) if path != "unknown"]


def require_loaded(expected: Path, context: Mapping[str, str]) -> None:
    """Raise unless the runtime or the driver library is this file, or comes from this folder."""
    loaded = loaded_libraries(context)
    if not any(_comes_from(library, expected) for library in loaded):
        found = " and ".join(map(str, loaded)) or "no library that it could name"
        raise CannotVouchError(f"expected the runtime at {expected}, but the process loaded {found}")


def _comes_from(library: Path, expected: Path) -> bool:
    real = library.resolve()
    if real.is_relative_to(expected.resolve()) or library.is_relative_to(expected.absolute()):
        return True
    return any(link.resolve() == real for link in expected.glob("*.so*"))
