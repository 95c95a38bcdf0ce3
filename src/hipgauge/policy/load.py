"""Reading a policy file. A key that means nothing is an error, since a typo would switch a guard off."""

import tomllib
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import NoReturn, TypeVar

from hipgauge.errors import InputError
from hipgauge.model import TIME_METRICS
from hipgauge.policy import values
from hipgauge.policy.rules import Budget, Policy, Rule, Settings, Waiver, is_rate
from hipgauge.read.text import read_text

FORMAT = 1
_SETTINGS = ("tolerance", "absolute_tolerance", "metric", "better")
_TOP = ("format", "false_alarm_rate", "blind_share", "benchmark", "budget", "waiver", *_SETTINGS)

T = TypeVar("T")


class _Table:
    """A TOML table that knows where it stands, for error messages."""

    def __init__(self, place: str, content: Mapping[str, object], known: tuple[str, ...]) -> None:
        self.place, self.content = place, content
        for key in content:
            if key not in known:
                close = get_close_matches(key.lower(), known, n=1)
                hint = f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(known)}"
                self.fail(f"unknown key {key!r}: {hint}")

    def fail(self, cause: str) -> NoReturn:
        raise InputError(f"{self.place}: {cause}")

    def need(self, key: str, convert: Callable[[object], T]) -> T:
        if key not in self.content:
            self.fail(f"{key!r} is missing")
        try:
            return convert(self.content[key])
        except ValueError as error:
            self.fail(f"{key} = {self.content[key]!r}: {error}")

    def get(self, key: str, convert: Callable[[object], T]) -> T | None:
        return self.need(key, convert) if key in self.content else None

    def amount(self, key: str, metric: str | None) -> float | None:
        return self.get(key, lambda value: values.quantity(value, metric))

    def tables(self, key: str, known: tuple[str, ...]) -> Iterator["_Table"]:
        found = self.content.get(key, [])
        for number, content in enumerate(found if isinstance(found, list) else [found], start=1):
            if not isinstance(content, dict):
                self.fail(f"write each {key} as a [[{key}]] table")
            yield _Table(f"{self.place}: [[{key}]] number {number}", content, known)


def load_policy(path: Path | None) -> Policy:
    if path is None:
        return Policy()
    top = _Table(str(path), _parse(path), _TOP)
    rate, blind_share = top.get("false_alarm_rate", values.fraction), top.get("blind_share", values.share)
    if rate is not None and not 1e-9 <= rate <= 0.5:
        top.fail("false_alarm_rate must lie between 1e-9 and 0.5")
    return Policy(
        defaults=_settings(top),
        rules=tuple(
            Rule(table.need("match", values.text), _settings(table))
            for table in top.tables("benchmark", ("match", *_SETTINGS))
        ),
        budgets=tuple(map(_budget, top.tables("budget", ("match", "metric", "at_most", "at_least")))),
        waivers=tuple(map(_waiver, top.tables("waiver", ("match", "reason", "expires", "arch", "driver")))),
        false_alarm_rate=Policy().false_alarm_rate if rate is None else rate,
        blind_share=Policy().blind_share if blind_share is None else blind_share,
    )


def _parse(path: Path) -> dict[str, object]:
    try:
        content = tomllib.loads(read_text(path))
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error
    except RecursionError as error:
        raise InputError(f"{path}: not a policy: nested too deeply") from error
    if str(content.get("format", FORMAT)) != str(FORMAT):
        raise InputError(
            f"{path}: policy format {content['format']!r}, but this hipgauge reads format {FORMAT}"
        )
    return content


def _settings(table: _Table) -> Settings:
    metric, better = table.get("metric", values.text), table.get("better", values.text)
    is_counter = metric is not None and metric not in TIME_METRICS
    if better not in (None, "higher", "lower"):
        table.fail(f'better = {better!r}: expected "higher" or "lower"')
    if better == "higher" and not is_counter:
        table.fail('better = "higher" needs a metric that names a counter: a time is better when lower')
    if better is None and metric is not None and is_counter and not is_rate(metric):
        table.fail(
            f"metric {metric!r} is none of {', '.join(sorted(TIME_METRICS))}: "
            'for a counter, add better = "higher" or better = "lower"'
        )
    return Settings(
        tolerance=table.get("tolerance", values.fraction),
        absolute_tolerance=table.amount("absolute_tolerance", metric),
        metric=metric,
        higher_is_better=is_counter and better != "lower",
    )


def _budget(table: _Table) -> Budget:
    metric = table.get("metric", values.text)
    at_most, at_least = table.amount("at_most", metric), table.amount("at_least", metric)
    if at_most is None and at_least is None:
        table.fail("a budget needs at_most or at_least")
    return Budget(table.need("match", values.text), metric, at_most, at_least)


def _waiver(table: _Table) -> Waiver:
    return Waiver(
        pattern=table.need("match", values.text),
        reason=table.need("reason", values.text),
        expires=table.need("expires", values.day),
        arch=table.get("arch", values.text),
        driver=table.get("driver", values.text),
    )
