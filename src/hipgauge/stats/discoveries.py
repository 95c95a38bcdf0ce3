"""Which of many tests to believe."""

from collections.abc import Sequence


def discoveries(p_values: Sequence[float], false_share: float) -> list[bool]:
    """Benjamini and Hochberg's rule: on average, at most `false_share` of those chosen are chance."""
    step = false_share / max(len(p_values), 1)
    bar = max((p for rank, p in enumerate(sorted(p_values), start=1) if p <= rank * step), default=-1.0)
    return [p <= bar for p in p_values]
