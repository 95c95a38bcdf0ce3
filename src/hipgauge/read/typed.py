"""Decoded documents as typed values, or a refusal that names the place and the cause."""

from typing import TypeVar

import msgspec

from hipgauge.errors import InputError

T = TypeVar("T")


def typed(value: object, kind: type[T], place: str) -> T:
    """msgspec names a field, but not a mapping's key: convert a mapping's values one by one."""
    try:
        return msgspec.convert(value, kind, strict=False)  # other tools write 6 as 6.0 or "6"
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"{place}: {str(error).replace('`$.', '`')}") from error
