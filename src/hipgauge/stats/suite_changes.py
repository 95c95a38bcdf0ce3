"""Steps and drift in a whole suite, with false alarms limited across it.

1. Each series, and the mean of each group of related ones, is searched alone. They share the false-alarm
   rate, and half of it goes to the runs at which something is known to have changed.
2. Steps that may be at one run vote on which run that is. Those runs are the events.
3. Each group, then each series, is tested at the events alone. That takes less evidence than a search, and
   cannot raise an alarm in a history that has no event.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy.special import ndtr

from hipgauge.stats.arrays import Floats
from hipgauge.stats.change_search import Thresholds, has_room, prune, ramps, search, step_scores, threshold
from hipgauge.stats.constants import (
    CONFIRMATION_RATE,
    FEWEST_FOR_A_PRIOR,
    MEMBER_SIGN,
    MIN_RUNS,
    PLAUSIBLE_SCORE,
    RAMP_SHARE,
    RECENT_RUNS,
)
from hipgauge.stats.discoveries import discoveries
from hipgauge.stats.level_model import LevelFit, Move, RunSeries, flat_fit
from hipgauge.stats.variances import variance_prior


@dataclass(frozen=True, slots=True)
class Suite:
    series: Sequence[RunSeries]
    """All of one length, each with a value or more."""
    errors: Sequence[float]
    """For each series, the usual standard error within a run, or 0."""
    smallest: Sequence[float]
    """For each series, the smallest change worth a term."""
    groups: Sequence[Sequence[int]]
    hints: Floats
    """For each run, how much is known to have changed since the one before, on any scale."""


def fit_suite(suite: Suite, false_alarm_rate: float) -> list[LevelFit]:
    """For each series, a fit whose changes are all significant."""
    rows, groups = len(suite.series), suite.groups
    pooled = [_pooled([suite.series[i] for i in group]) for group in groups]
    pooled_errors = [float(np.median([suite.errors[i] for i in group])) for group in groups]
    series = [*_with_priors(suite.series, suite.errors), *_with_priors(pooled, pooled_errors)]
    smallest = [*suite.smallest, *(min(suite.smallest[i] for i in group) for group in groups)]
    halves = bool(rows) + bool(groups)
    shares = [1 / (halves * count) for count in (rows, len(groups)) for _ in range(count)]

    by_share = {share: _thresholds(suite.hints, false_alarm_rate * share) for share in set(shares)}
    searching = [replace(by_share[share], smallest=smallest[i]) for i, share in enumerate(shares)]
    fits = [search(flat_fit(one), searching[i]) for i, one in enumerate(series)]
    stepped = _vote([_plausible_runs(fit, searching[i]) for i, fit in enumerate(fits)])
    events = sorted(set().union(*stepped))

    for member, event in _moved_with_groups(fits[:rows], groups, fits[rows:], events):
        stepped[member].add(event)
    at_events = np.full(len(suite.hints), np.inf)
    at_events[events] = threshold(CONFIRMATION_RATE / max(rows * len(events), 1))
    return [_confirm(fits[i], stepped[i], replace(searching[i], steps=at_events)) for i in range(rows)]


def _thresholds(hints: Floats, rate: float) -> Thresholds:
    runs = len(hints)
    shares = np.full(runs, 1 / max(runs - 2 * MIN_RUNS + 1, 1))
    if hints.any():
        shares = (shares + hints / hints.sum()) / 2
    ramp = threshold(rate * RAMP_SHARE / max(len(ramps(runs)), 1))
    return Thresholds(threshold(rate * (1 - RAMP_SHARE) * shares), float(ramp), 0.0)


def _pooled(members: Sequence[RunSeries]) -> RunSeries:
    values = np.array([member.values for member in members])
    centred = np.ma.masked_invalid(values - np.nanmedian(values, axis=1, keepdims=True))
    breaks = sorted({run for member in members for run in member.breaks})
    return replace(members[0], values=centred.mean(axis=0).filled(np.nan), breaks=tuple(breaks))


def _with_priors(series: Sequence[RunSeries], errors: Sequence[float]) -> list[RunSeries]:
    """A few runs say little about one series' noise, but it goes with the disagreement within its runs."""
    known = [fit.variance() if fit and fit.dof >= 2 else (0, 0) for fit in map(_recent, series)]
    variances, dof = np.reshape(np.array(known, dtype=float), (-1, 2)).T
    if np.count_nonzero(dof) < FEWEST_FOR_A_PRIOR:
        return list(series)
    priors, weight = variance_prior(variances * dof, dof, np.square(errors), 0.0)
    return [replace(one, prior_variance=float(priors[i]), prior_dof=weight) for i, one in enumerate(series)]


def _recent(series: RunSeries) -> LevelFit | None:
    """A quick fit to the last runs, with any clear step taken out."""
    start = max(len(series.values) - RECENT_RUNS, 0)
    breaks = tuple(run - start for run in series.breaks if run > start)
    kinds = None if series.kinds is None else series.kinds[start:]
    recent = RunSeries(series.values[start:], series.controls[start:], breaks, series.host, kinds)
    if np.isfinite(recent.values).sum() < 2 * MIN_RUNS:
        return None
    return search(flat_fit(recent), _thresholds(np.zeros(len(recent.values)), CONFIRMATION_RATE))


def _plausible_runs(fit: LevelFit, thresholds: Thresholds) -> list[dict[int, float]]:
    """For each step, the runs at which it may be, each with a vote that is larger for a better fit."""
    ballots = []
    for step in (change for change in fit.changes if change.is_step):
        scores = step_scores(fit.without(step), thresholds)
        if np.isfinite(scores.max()):
            votes = scores - scores.max() + PLAUSIBLE_SCORE
            ballots.append({int(run): float(votes[run]) for run in np.flatnonzero(votes > 0)})
    return ballots


def _vote(ballots: Sequence[Sequence[dict[int, float]]]) -> list[set[int]]:
    """For each series, the runs at which its steps are placed, so that few runs serve them all."""
    placed: list[set[int]] = [set() for _ in ballots]
    waiting = [(index, ballot) for index, own in enumerate(ballots) for ballot in own]
    while waiting:
        totals: Counter[int] = Counter()
        for _, ballot in waiting:
            totals.update(ballot)
        winner = max(totals, key=totals.__getitem__)
        for index, ballot in waiting:
            if winner in ballot:
                placed[index].add(winner)
        waiting = [(index, ballot) for index, ballot in waiting if winner not in ballot]
    return placed


def _moved_with_groups(
    fits: Sequence[LevelFit],
    groups: Sequence[Sequence[int]],
    pooled: Sequence[LevelFit],
    events: Sequence[int],
) -> Iterator[tuple[int, int]]:
    """Each series and event at which the series' group stepped."""
    own, shared = (np.array([_chances(fit, events) for fit in some]) for some in (fits, pooled))
    for column, event in enumerate(events if groups else ()):
        for group in compress(groups, discoveries(shared[:, column].tolist(), CONFIRMATION_RATE)):
            # One member's step moves the group's mean too, so most members must show some sign of it.
            if np.median(own[list(group), column]) < MEMBER_SIGN:
                yield from ((member, event) for member in group)


def _chances(fit: LevelFit, events: Sequence[int]) -> list[float]:
    """The p-value of a step at each event, in place of any change that the series has there."""
    free = Thresholds(np.zeros(len(fit.weights)), np.inf, 0.0)
    elsewhere = step_scores(fit, free)
    chances = []
    for run in events:
        rest = [c for c in fit.changes if not c.first - MIN_RUNS < run < c.last + MIN_RUNS]
        scores = step_scores(fit.with_changes(rest), free) if len(rest) < len(fit.changes) else elsewhere
        chances.append(float(2 * ndtr(-np.sqrt(max(scores[run], 0.0)))))
    return chances


def _confirm(fit: LevelFit, suspected: set[int], at_events: Thresholds) -> LevelFit:
    thresholds = replace(at_events, steps=at_events.steps.copy())
    thresholds.steps[list(suspected)] = threshold(MEMBER_SIGN)
    fit = fit.with_changes([change for change in fit.changes if not change.is_step])
    for run in sorted(suspected):
        if has_room(fit)[run]:
            fit = fit.with_changes([*fit.changes, Move(run, run)])
    return search(prune(fit.reweighted(), thresholds), thresholds)
