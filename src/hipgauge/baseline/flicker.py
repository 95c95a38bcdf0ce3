"""What the included baselines know of steady metrics that flicker, which a few runs of a user's cannot show.

A count may take one of a few values in each process. That comes from the driver's code, so it is the same
on every GPU of an architecture.
"""

import math
from dataclasses import replace
from functools import cache

from hipgauge.baseline.find import included_for
from hipgauge.baseline.load import load_baseline
from hipgauge.baseline.model import Baseline
from hipgauge.fingerprint import Context, device_of
from hipgauge.judge.options import Options
from hipgauge.metric import Metric

_load = cache(load_baseline)


def with_known_flicker(options: Options, context: Context, at_hand: Baseline | None = None) -> Options:
    """For judging runs with this context. `at_hand` is a baseline whose file need not be read again."""
    device = device_of(context)
    paths = [] if device.stand_in else included_for(device.arch)
    own = at_hand.path.resolve() if at_hand and at_hand.path else None

    def flicker(name: str, metric: Metric) -> float:
        seen = max((_load(path).unsteadiness(name, metric) for path in paths if path != own), default=0)
        # Less than the default tolerance is no flicker, and leaves the user free to ask for a smaller one.
        return seen if seen > math.log1p(metric.tolerance or 0) else 0

    return replace(options, flicker=flicker)
