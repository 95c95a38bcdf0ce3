"""A report as strict JSON."""

import json
import math
from collections.abc import Mapping

from hipgauge.render.report import Report


def render(report: Report) -> str:
    document = {**report.data, "warnings": [*report.notices, *report.warnings]}
    # ASCII output escapes every control character, so the document is safe to print too.
    return json.dumps(strict(document), indent=2, allow_nan=False).replace("\x7f", "\\u007f") + "\n"


def strict(value: object) -> object:
    """The same value in JSON's own types. A number that is not finite becomes null."""
    if hasattr(value, "tolist"):  # numpy's scalars and arrays
        value = value.tolist()
    match value:
        case float():
            return value if math.isfinite(value) else None
        case None | str() | int():
            return value
        case Mapping():
            return {str(key): strict(item) for key, item in value.items()}
        case list() | tuple():
            return [strict(item) for item in value]
    return str(value)
