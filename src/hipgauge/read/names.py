"""What a row's name says: which benchmark it belongs to, and whether it is an aggregate."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from hipgauge.read.rows import ResultRow

_RUN_SETTING = re.compile(
    r"(?:iterations|repeats|min_time|min_warmup_time):[\d.]+[sx]?|(?:manual|real|process)_time"
)
_CENTRES = ("median", "mean")
_STATISTICS = frozenset({*_CENTRES, "stddev", "cv"})
_COMPLEXITY = frozenset({"BigO", "RMS"})


@lru_cache(maxsize=4096)  # every process of every run has the same names
def split_name(name: str) -> tuple[str, str]:
    """A benchmark's identity, and the run settings that Google Benchmark appended to it."""
    parts, settings = name.split("/"), list[str]()
    threads = [parts.pop()] if len(parts) > 1 and parts[-1].startswith("threads:") else []
    while len(parts) > 1 and _RUN_SETTING.fullmatch(parts[-1]):
        settings.insert(0, parts.pop())
    return "/".join(parts + threads), "/".join(settings)


def identity(name: str) -> str:
    return split_name(name)[0]


def classify(rows: Sequence[ResultRow]) -> Iterator[tuple[str, str, ResultRow]]:
    """Each row's benchmark and statistic, which is empty for a repetition. Complexity fits are dropped."""
    names = set[str]()
    summarised: tuple[str, object] | None = None
    for row in rows:
        if row.run_type == "iteration":
            yield row.name, "", row
            continue
        if row.run_type == "aggregate":
            name, statistic = _marked(row)
        else:
            names = names or {one.name for one in rows}
            name, statistic = _unmarked(row, names, summarised)
        summarised = (name, row.iterations) if statistic else None
        if statistic not in _COMPLEXITY:
            yield name, statistic, row


def _marked(row: ResultRow) -> tuple[str, str]:
    name, statistic = row.name, row.aggregate_name
    if statistic:
        return name.removesuffix(f"_{statistic}"), statistic
    stem, _, suffix = name.rpartition("_")
    return (stem, suffix) if stem and suffix in _STATISTICS | _COMPLEXITY else (name, "")


def _unmarked(row: ResultRow, names: set[str], summarised: tuple[str, object] | None) -> tuple[str, str]:
    """Old JSON, and CSV, mark an aggregate only by a suffix, which a benchmark's own name may have too."""
    name = row.name
    stem, _, suffix = name.rpartition("_")
    if not stem or f"{name}_mean" in names:
        return name, ""
    among_aggregates = f"{stem}_mean" in names or f"{stem}_median" in names
    known = (suffix in _STATISTICS and among_aggregates) or suffix == "BigO"
    fit = suffix == "RMS" and (f"{stem}_BigO" in names or "rms" in (row.written or ()))
    # A suite's own statistics follow the standard ones, with the same count of iterations.
    custom = summarised == (stem, row.iterations) and f"{stem}_stddev" in names
    return (stem, suffix) if known or fit or custom else (name, "")
