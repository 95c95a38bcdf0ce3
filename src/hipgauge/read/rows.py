"""One row of a result file, with its values in the types that all later steps rely on."""

import math
from collections.abc import Callable, Sequence, Set
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, ValidationError, convert, field

USUAL_METRICS = (
    "bytes_per_second",
    "cpu_time",
    "idle_cpu",
    "items_per_second",
    "mean",
    "other_thread_cpu",
    "p50",
    "p99",
    "real_time",
    "retained_bytes",
    "retained_device_bytes",
    "retained_handles",
    "stall_period",
    "stall_time",
    "window_p50",
)
"""Those that `ResultRow` has fields for, in order. A file with any other takes twice as long to read."""


class ResultRow(Struct, gc=False):
    """Fields are in the library's order, which is the fastest to decode. A value may be NaN."""

    name: str
    family_index: Annotated[int, Meta(ge=0, lt=2**53)] | None = None
    """The registration that it comes from. The number shifts with the filter, so it is no name."""
    per_family_instance_index: int | None = None
    run_name: str = ""
    run_type: Literal["iteration", "aggregate", ""] = ""
    repetitions: int = 0
    repetition_index: int | None = None
    threads: int | None = None
    aggregate_name: str = ""
    aggregate_unit: Literal["time", "percentage", ""] = ""
    error_occurred: bool = False
    error_message: str = ""
    skipped: bool = False
    skip_message: str = ""
    iterations: int | None = None
    real_time: float | UnsetType | None = UNSET
    cpu_time: float | None = None
    time_unit: Literal["ns", "us", "ms", "s"] | UnsetType = UNSET
    bytes_per_second: float | None = None
    items_per_second: float | None = None
    gate_p99: float = 0
    idle_cpu: float | None = None
    mean: float | None = None
    other_thread_cpu: float | None = None
    p50: float | None = None
    p99: float | None = None
    retained_bytes: float | None = None
    retained_device_bytes: float | None = None
    retained_handles: float | None = None
    revision: float | None = None
    stall_period: float | None = None
    stall_time: float | None = None
    window_p50: float | None = None
    label: str = ""
    written: dict[str, Any] | None = field(default=None, name="as written")
    """All its fields, where it may have counters besides these."""

    @staticmethod
    def of(fields: object) -> "ResultRow":
        """From any spelling, such as a number in quotes. An unknown unit stays, to be refused."""
        if not isinstance(fields, dict):
            return ResultRow("")
        try:
            row = convert(fields, ResultRow)
        except (ValidationError, UnicodeError):
            known = {key: _READERS[key](value) for key, value in fields.items() if key in _READERS}
            row = ResultRow(**{"name": "", **known})
        row.written = fields
        return row


class UsualRow(ResultRow, forbid_unknown_fields=True):
    """One with no other fields, which a file can be decoded to without losing any."""


def counters(rows: Sequence[ResultRow], fields: Set[str]) -> list[tuple[str, Sequence[float | None]]]:
    """Those of the fields that no attribute holds, with each row's value."""
    written = [row.written or {} for row in rows]
    return [(key, [_number(one.get(key)) for one in written]) for key in fields if key not in _READERS]


def plain(value: object) -> str:
    """Text that can be encoded: JSON can spell half a surrogate pair."""
    return text if (text := str(value)).isascii() else text.encode(errors="replace").decode()


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None if value is None else math.nan


def _flag(value: object) -> bool:
    return value.strip().lower() in ("true", "1") if isinstance(value, str) else bool(value)


_READERS: dict[str, Callable[[Any], Any]] = {
    **{key: lambda value: value for key in ResultRow.__struct_fields__ if key != "written"},
    **dict.fromkeys((*USUAL_METRICS, "revision"), _number),
    **dict.fromkeys(("error_occurred", "skipped", "gate_p99"), _flag),
    **dict.fromkeys(("error_message", "skip_message", "label"), lambda value: str(value or "")),
    **dict.fromkeys(("name", "aggregate_name"), lambda value: value if isinstance(value, str) else ""),
    "family_index": lambda n: int(n) if isinstance(n, (int, float)) and 0 <= n < 2**53 else None,
    "repetitions": lambda n: n if isinstance(n, int) else 0,
}
