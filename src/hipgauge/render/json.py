"""A report as strict JSON."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, is_dataclass
from typing import cast

from hipgauge.render.report import Report


def render(report: Report) -> str:
    own = cast(Iterable[str], report.data.get("warnings", ()))
    document = {**report.data, "warnings": list(dict.fromkeys([*own, *report.notices, *report.warnings]))}
    # ASCII output escapes every control character, so the document is safe to print too.
    return json.dumps(strict(document), indent=2, allow_nan=False).replace("\x7f", "\\u007f") + "\n"


def strict(value: object, text: Callable[[str], str] = str) -> object:
    """The same value in JSON's own types. A number that is not finite becomes null."""
    if hasattr(value, "tolist"):  # numpy's scalars and arrays
        value = value.tolist()
    elif is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    match value:
        case float():
            return value if math.isfinite(value) else None
        case None | int():
            return value
        case Mapping():
            return {str(key): strict(item, text) for key, item in value.items()}
        case list() | tuple():
            return [strict(item, text) for item in value]
    return text(str(value))
