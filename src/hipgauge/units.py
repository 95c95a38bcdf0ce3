"""Numbers as people read them."""

import math
from collections.abc import Sequence


def _scaled(value: float, step: int, units: tuple[str, ...]) -> str:
    rank = 0
    while abs(value) >= step - 0.5 and rank < len(units) - 1:
        value, rank = value / step, rank + 1
    return f"{value:.0f} {units[rank]}" if abs(value) >= 999.5 else f"{value:.3g} {units[rank]}"


def duration(nanoseconds: float) -> str:
    return _scaled(nanoseconds, 1000, ("ns", "µs", "ms", "s"))


def size(count: float) -> str:
    return _scaled(count, 1024, ("B", "KiB", "MiB", "GiB", "TiB"))


def bandwidth(bytes_per_second: float) -> str:
    return _scaled(bytes_per_second, 1000, ("B/s", "kB/s", "MB/s", "GB/s", "TB/s"))


def number(value: float) -> str:
    """`5,412`, `2.5`, `1.2e+09`."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"


def percent(fraction: float) -> str:
    """A signed change: 0.31 is `+31%`."""
    if not math.isfinite(fraction):
        return "n/a"
    return f"{fraction:+z.1%}" if abs(fraction) < 0.0995 else f"{fraction:+.0%}"


def count(number: int, noun: str) -> str:
    """`1 process`, `6 processes`."""
    if number == 1:
        return f"1 {noun}"
    return f"{number} {noun}{'es' if noun.endswith('s') else 's'}"


def listed(names: Sequence[str], most: int = 3) -> str:
    """`a, b, c and 4 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
