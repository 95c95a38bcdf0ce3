"""Reading a policy file. A key that means nothing is an error, since a typo would switch a guard off."""

import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from hipgauge.errors import InputError
from hipgauge.metric import DECLARED, Metric
from hipgauge.model import TIME_METRICS
from hipgauge.policy import values
from hipgauge.policy.rules import Budget, Policy, Rule, Settings, Waiver
from hipgauge.read.limits import MAX_SETTINGS_BYTES
from hipgauge.read.text import read_text
from hipgauge.read.typed import typed

FORMAT = 1
_SETTINGS = ("metric", "better", "tolerance", "absolute_tolerance", "work_tolerance", "tolerances")
_TABLES = {
    "benchmark": ("match", *_SETTINGS),
    "budget": ("match", "metric", "at_most", "at_least"),
    "waiver": ("match", "reason", "expires", "arch", "driver"),
}
_MAX_KEY_PARTS = 16
_DEEP_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{_MAX_KEY_PARTS}}}"""
)
"""The parser's memory grows with the square of a dotted key's length."""
_AMOUNTS = ("absolute_tolerance", "at_most", "at_least")
_NOTATIONS: dict[str, Callable[[object], object]] = {
    "tolerance": values.fraction,
    "work_tolerance": values.fraction,
    "tolerances": values.tolerances,
    "false_alarm_rate": values.fraction,
    "blind_share": values.share,
    "expires": values.day,
    **dict.fromkeys(_TABLES, lambda found: found if isinstance(found, list) else [found]),
}


def load_policy(path: Path | None) -> Policy:
    if path is None:
        return Policy()
    top = _read(_parse(path), ("format", "false_alarm_rate", "blind_share", *_TABLES, *_SETTINGS), str(path))
    if not 1e-9 <= top.get("false_alarm_rate", 0.5) <= 0.5:
        raise InputError(f"{path}: false_alarm_rate must lie between 1e-9 and 0.5")

    def tables(key: str) -> Iterator[tuple[dict[str, Any], str]]:
        for number, content in enumerate(top.get(key, ()), start=1):
            if not isinstance(content, dict):
                raise InputError(f"{path}: write each {key} as a [[{key}]] table")
            table = _read(content, _TABLES[key], place := f"{path}: [[{key}]] number {number}")
            if "match" not in table:
                raise InputError(f"{place}: 'match' is missing")
            if key == "budget" and table.keys().isdisjoint(_AMOUNTS):
                raise InputError(f"{place}: a budget needs at_most or at_least")
            yield table | {"pattern": table["match"]}, place

    return replace(
        typed(top, Policy, str(path)),
        defaults=_settings(top, str(path)),
        rules=tuple(Rule(table["match"], _settings(table, place)) for table, place in tables("benchmark")),
        budgets=tuple(typed(table, Budget, place) for table, place in tables("budget")),
        waivers=tuple(typed(table, Waiver, place) for table, place in tables("waiver")),
    )


def _parse(path: Path) -> dict[str, Any]:
    if not (text := read_text(path, MAX_SETTINGS_BYTES)).strip():
        raise InputError(f"{path}: the policy is empty: for the defaults, name none, or write format = 1")
    if _DEEP_KEY.search(text):
        raise InputError(f"{path}: a dotted key has more than the limit of {_MAX_KEY_PARTS} parts")
    try:
        content = tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error
    except RecursionError as error:
        raise InputError(f"{path}: not a policy: nested too deeply") from error
    if str(version := content.get("format", FORMAT)) != str(FORMAT):
        raise InputError(f"{path}: policy format {version!r}, but this hipgauge reads format {FORMAT}")
    return content


def _read(content: dict[str, Any], known: tuple[str, ...], place: str) -> dict[str, Any]:
    """A table's values, from the ways in which people write them."""
    for key in (key for key in content if key not in known):
        close = get_close_matches(key.lower(), known, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(known)}"
        raise InputError(f"{place}: unknown key {key!r}: {hint}")
    table: dict[str, Any] = {}
    for key in filter(content.__contains__, known):  # the metric before any amount of it
        read, value = _NOTATIONS.get(key, values.text), content[key]
        try:
            table[key] = values.quantity(value, table.get("metric")) if key in _AMOUNTS else read(value)
        except ValueError as error:
            raise InputError(f"{place}: {key} = {value!r}: {error}") from error
    return table


def _settings(table: dict[str, Any], place: str) -> Settings:
    metric = table.get("metric", "p50")
    usual = "lower" if metric in DECLARED else "higher" if Metric.named(metric).unit else None
    if (better := table.get("better", usual)) not in ("higher", "lower"):
        raise InputError(
            f'{place}: for {metric!r}, write better = "higher" or better = "lower". '
            f"The times are {', '.join(sorted(TIME_METRICS))}"
        )
    if better == "higher" and metric in TIME_METRICS:
        raise InputError(f'{place}: better = "higher" needs a counter as metric: a time is better when lower')
    return typed(table | {"higher_is_better": better == "higher"}, Settings, place)
