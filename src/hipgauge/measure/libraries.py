"""Which GPU libraries a process really loaded."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from hipgauge.errors import CannotVouchError
from hipgauge.measure.installations import copies

_PARTS = ("runtime", "driver")


def loaded_libraries(context: Mapping[str, str]) -> list[Path]:
    return list(dict.fromkeys(Path(path) for part in _PARTS if (path := _field(context, f"{part}_library"))))


def library_identities(context: Mapping[str, str]) -> list[str]:
    """Build ids where known, since a copy of a library in another folder is the same library."""
    return [
        _field(context, f"{part}_build_id") or os.path.realpath(path)
        for part in _PARTS
        if (path := _field(context, f"{part}_library"))
    ]


def _field(context: Mapping[str, str], key: str) -> str:
    return "" if (value := context.get(key, "")) in ("unknown", "none") else value


def require_loaded(places: Sequence[Path], context: Mapping[str, str]) -> None:
    """Raise unless the runtime or the driver library is one of these files, or from one of these folders."""
    loaded = loaded_libraries(context)
    if not any(_comes_from(library, place) for library in loaded for place in places):
        expected = " or ".join(map(str, places))
        found = " and ".join(map(str, loaded)) or "no library that it could name"
        raise CannotVouchError(f"expected the runtime at {expected}, but the process loaded {found}")
    require_unmixed(places, context)


def require_unmixed(folders: Sequence[Path], context: Mapping[str, str]) -> None:
    """Raise if the folders have their own version of a library that the process took from elsewhere."""
    for library in loaded_libraries(context):
        name = library.name.partition(".so")[0]
        offered = [copy for folder in folders for copy in copies(folder, name)]
        if offered and not any(_comes_from(library, folder) for folder in folders):
            raise CannotVouchError(
                f"the process loaded {library} in place of {offered[-1]}, so it would measure a mix of two "
                "installations: use an executable that was built for that version"
            )


def _comes_from(library: Path, expected: Path) -> bool:
    real = library.resolve()
    if real.is_relative_to(expected.resolve()) or library.is_relative_to(expected.absolute()):
        return True
    return any(link.resolve() == real for link in expected.glob("*.so*"))
