"""Values as people type them. Each function raises ValueError with what it expected."""

import math
import re
from contextlib import suppress
from datetime import date, datetime

from hipgauge.metric import DECLARED, Metric

_QUANTITY = re.compile(r"\s*([0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?)\s*(\S*)\s*")
_NANOSECONDS = {"ns": 1.0, "us": 1e3, "µs": 1e3, "\u03bcs": 1e3, "ms": 1e6, "s": 1e9}
_BYTES_PER_SECOND = {"": 1.0, "B/s": 1.0, "kB/s": 1e3, "MB/s": 1e6, "GB/s": 1e9, "TB/s": 1e12}


def _split(value: object) -> tuple[float, str | None]:
    """A number that is finite and not negative, and its unit. Anything else has the unit None."""
    found = _QUANTITY.fullmatch(str(value)) if isinstance(value, str | int | float) else None
    return (float(found[1]), found[2]) if found and math.isfinite(float(found[1])) else (math.nan, None)


def fraction(value: object) -> float:
    """`0.05` or `"5%"`. A bare 1 could mean either 1% or 100%, so it is refused."""
    number, unit = _split(value)
    if unit == "%":
        return number / 100
    if unit == "" and number < 1:
        return number
    raise ValueError('expected a fraction such as 0.05, or a percentage such as "5%"')


def share(value: object) -> float:
    """A fraction of a whole, where 1 can only mean all of it."""
    number = 1.0 if _split(value) == (1, "") else fraction(value)
    if number > 1:
        raise ValueError("expected at most 100%")
    return number


def tolerances(value: object) -> dict[str, float]:
    """A table of fractions, by metric."""
    if not isinstance(value, dict) or not value.keys() <= DECLARED.keys():
        raise ValueError(f'expected a table such as {{ mean = "50%" }}, with keys from {", ".join(DECLARED)}')
    return {name: fraction(one) for name, one in value.items()}


def quantity(value: object, metric: str | None) -> float:
    """An amount of `metric`, which is a time unless it names a counter."""
    if metric is None or Metric.named(metric).unit == "ns":
        units, example = _NANOSECONDS, 'a time with its unit, such as "200 ns" or "1.5 us"'
    elif metric == "bytes_per_second":
        units, example = _BYTES_PER_SECOND, 'a bandwidth such as "40 GB/s"'
    else:
        units, example = {"": 1.0}, "a number that is not negative"
    number, unit = _split(value)
    if unit in units and math.isfinite(number * units[unit]):
        return number * units[unit]
    raise ValueError(f"expected {example}")


def day(value: object) -> date:
    if isinstance(value, datetime):
        return value.date()
    with suppress(ValueError):
        return date.fromisoformat(str(value).strip())
    raise ValueError("expected a date such as 2027-01-31")


def text(value: object) -> str:
    """Whole numbers pass too: a driver version is often typed without quotes."""
    if isinstance(value, str | int) and not isinstance(value, bool) and str(value).strip():
        return str(value).strip()
    raise ValueError("expected text in quotes")
