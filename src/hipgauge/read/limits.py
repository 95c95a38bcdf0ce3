"""How much a file may hold. A few kilobytes of gzip can otherwise unpack to gigabytes of objects."""

from pathlib import Path

from hipgauge.errors import InputError

MAX_BYTES = 128 << 20
MAX_SETTINGS_BYTES = 1 << 20
"""Of a policy or a manifest."""
MAX_NESTING = 64
MAX_VALUES = 4_000_000
MAX_ROWS = 500_000
MAX_BENCHMARKS = 50_000
MAX_FIELDS = 1000
"""Of a context, and of a benchmark's rows."""
MAX_NAME = 4096
MAX_TEXT = 100_000
"""Of a message, or a value in a context."""
MAX_FIGURES = 1_500_000
"""Of a baseline."""


def require_within(found: int, limit: int, what: str, path: Path) -> None:
    if found > limit:
        raise InputError(f"{path}: holds more than the limit of {limit:,} {what}")
